"""The API reference is current, and the tutorial's commands work."""

import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest
from manual import TEXTS, check_examples
from support import ROOT

from neurosim.cli import main


@pytest.fixture(scope="module")
def script():
    pytest.importorskip("dimod")
    return runpy.run_path(str(ROOT / "docs/write_api.py"))


@pytest.fixture(scope="module")
def public(script):
    """Each public name, its value and its page."""
    return [
        (name, value, script["page_of"](module, name))
        for module in script["modules"]()
        for name, value in script["public_names"](module).items()
    ]


def test_the_reference_is_current(script):
    assert TEXTS["api.md"] == script["reference"](), "run: python docs/write_api.py"


def test_the_reference_has_summaries_and_nothing_that_varies():
    assert not re.findall(r".*\|  \|.*", TEXTS["api.md"]), "these need docstrings"
    assert not re.findall(r" at 0x|np\.\w+\(|<(?:function|class|factory)", TEXTS["api.md"])


def test_each_public_name_is_on_the_page_that_the_reference_gives(public):
    missing = [
        (page, name) for name, _, page in public if not re.search(rf"\b{name}\b", TEXTS[page])
    ]
    assert not missing


def test_the_tutorial_ends_in_the_pages_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = TEXTS["tutorial.md"]
    check_examples(text)
    (command,) = re.findall(r"^neurosim (.*)", text, re.MULTILINE)
    assert main(shlex.split(command)) == 0
    for name in ("late", "again"):
        page = Path(f"results/tutorial/{name}.html").read_text(encoding="utf-8")
        assert "was still on its way" in page
    assert all(Path(path).exists() for path in re.findall(r"results/[\w/.]+", text))


def sections_lacking(name, value, script):
    """Those of a numpydoc docstring."""
    text, is_class = inspect.getdoc(value) or "", inspect.isclass(value)
    is_built = not is_class or "(" in script["call"](name, value)
    takes_arguments = is_built and set(inspect.signature(value).parameters) - {"self"}
    wanted = {"Parameters"} if takes_arguments else set()
    if not is_class and inspect.signature(value).return_annotation not in (None, "None"):
        wanted |= {"Returns"} if takes_arguments else set()
    if "." not in name and not (is_class and issubclass(value, Exception)):
        wanted |= {"Examples"}
    return [(name, section) for section in wanted if f"\n{section}\n-" not in text]


def test_public_docstrings_have_their_sections(script, public):
    documented = [(name, value) for name, value, _ in public if callable(value)]
    for owner, cls in list(documented):
        for name in dir(cls) if inspect.isclass(cls) and not issubclass(cls, Exception) else ():
            method = getattr(cls, name)
            is_ours = str(getattr(method, "__module__", "")).startswith("neurosim")
            if (
                not name.startswith("_")
                and inspect.isroutine(method)
                and callable(method)
                and is_ours
            ):
                documented.append((f"{owner}.{name}", method))
    assert len(documented) > 150
    assert not [gap for name, value in documented for gap in sections_lacking(name, value, script)]
