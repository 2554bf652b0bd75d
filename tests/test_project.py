"""The manual's code runs, its links lead somewhere, and imports follow the architecture page."""

import ast
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import neurosim as ns

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}


@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if "```python" in text])
def test_the_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", TEXTS[name], re.DOTALL))
    assert "assert" in code
    exec(compile(code, name, "exec"), {})
    plt.close("all")


def test_links_lead_to_files():
    for name, text in TEXTS.items():
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (PAGES[name].parent / target).exists(), (name, target)


def test_every_public_name_exists_and_is_in_the_manual():
    for name in ns.__all__:
        assert getattr(ns, name).__doc__
        assert re.search(rf"\b{name}\b", " ".join(TEXTS.values())), name


def test_imports_point_down():
    cells = re.findall(r"^\| (`.*?) \|", TEXTS["architecture.md"], re.MULTILINE)
    floors = [name for cell in cells for name in re.findall(r"\w+", cell)]
    for file in ROOT.glob("neurosim/**/*.py"):
        own = file.relative_to(ROOT / "neurosim").with_suffix("").parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("neurosim"):
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                for name in used if not own.startswith("__") else ():
                    assert floors.index(name) >= floors.index(own), (file.name, name)
