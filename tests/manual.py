"""The pages of the manual, and a runner for their examples."""

import contextlib
import io
import re

import matplotlib.pyplot as plt
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLE = re.compile(r"```python\n(.*?)```(?:\s*```output\n(.*?)```)?", re.DOTALL)


def check_examples(text):
    """Runs a page's Python. An `output` block must be what the Python just above it prints."""
    examples, scope = EXAMPLE.findall(text), {}
    assert any("assert" in code or shown for code, shown in examples), "nothing is checked"
    assert text.count("```output") == sum(bool(shown) for _, shown in examples), "a stray output"
    for code, shown in examples:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, f"the example that starts {code[:40]!r}", "exec"), scope)
        if shown:
            assert [line.rstrip() for line in printed.getvalue().splitlines()] == shown.splitlines()
    plt.close("all")
