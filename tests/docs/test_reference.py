"""The API reference is current, and the tutorial's commands work."""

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
