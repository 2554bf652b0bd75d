"""The examples in docstrings run, and print what they show."""

import doctest
import importlib

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import ROOT

import neurosim as ns

WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(ROOT.glob("neurosim/**/*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"ns": ns, "np": np, "pd": pd}  # and not the module's own, which a user lacks
    options = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    results = doctest.testmod(importlib.import_module(name), globs=names, optionflags=options)
    plt.close("all")
    assert results.attempted
    assert not results.failed
