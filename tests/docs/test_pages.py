"""The manual's code runs, and its links lead somewhere."""

import ast
import inspect
import re
from collections import Counter

import pytest
from manual import EXAMPLE, TEXTS, check_examples
from support import ROOT

import neurosim as ns


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings, with a number after each repeat."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {f"{slug}-{k}" if k else slug for slug, count in slugs.items() for k in range(count)}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if "```python" in text])
def test_the_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_examples(TEXTS[name])


@pytest.mark.parametrize("rest", ["", "```output\n3\n```", "```output\n2\n```\n```output\n2\n```"])
def test_a_missing_false_or_stray_output_is_noticed(rest):
    with pytest.raises(AssertionError):
        check_examples(f"```python\nprint(1 + 1)\n```\n\n{rest}")


def test_links_lead_to_files_and_headings():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("scenarios/*.md")]
    assert not [(page, link) for page in pages for link in broken_links(page)]


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    good, bad = ["#its-run", "a.md#its-run-1"], ["b.md", "a.md#its-run-2", "#comment"]
    links = " ".join(f"[`x`]({link})" for link in good + bad)
    page.write_text(f"# It's `run`\n## Its run\n```sh\n# comment\n```\n`f[0](1)` {links}")
    assert list(broken_links(page)) == bad


@pytest.mark.parametrize("page", ["README.md", "neurons.md"])
def test_the_neuron_that_is_shown_is_the_built_in_one(page):
    def bodies(source):
        cls = next(node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
        methods = (node for node in cls.body if isinstance(node, ast.FunctionDef))
        return {m.name: list(map(ast.dump, m.body[bool(ast.get_docstring(m)) :])) for m in methods}

    shown = bodies(next(code for code, _ in EXAMPLE.findall(TEXTS[page]) if "class " in code))
    assert {"life", "wake"} <= shown.keys()
    assert shown == {name: bodies(inspect.getsource(ns.Neuron))[name] for name in shown}
