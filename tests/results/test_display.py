from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import neurosim as ns
from neurosim._support import display


def rows(markup):
    return [
        ["".join(cell.itertext()) for cell in row]
        for row in ElementTree.fromstring(markup).iter("tr")
    ]


def test_text_stays_text_everywhere():
    text = "<b>a</b> & $x$"
    table = pd.DataFrame({text: [text]}, pd.Index([text], name=text))
    root = ElementTree.fromstring(display.card(text, {text: text}, table, text))
    assert list(root.itertext()) == [text] * 8
    assert "mathjax_ignore" in root.get("class")


def test_a_card_is_bounded_and_says_what_it_left_out():
    table = pd.DataFrame(np.full((2000, 30), np.nan))
    markup = display.card("big", {"long": "x" * 10**6, "absent": None}, table)
    assert len(markup) < 3000
    assert "first 10 of 2,000 rows; first 10 of 30 columns" in markup
    assert "absent" not in markup


def test_a_network_shows_its_true_weights_under_its_labels():
    network = ns.Network([[0, 1], [1, 0]], [0, 2], labels=["<i>", "b"], divisor=4)
    shown = rows(network._repr_html_())
    assert shown[-3:] == [["", "<i>", "b"], ["<i>", "0", "0.25"], ["b", "0.25", "0"]]
    assert ["thresholds", "from 0 to 2"] in shown


def test_large_results_show_without_heavy_work():
    chain = sparse.eye_array(20_000, k=1)
    network = ns.Network(chain + chain.T)
    run = ns.simulate(network, "random", until=1, seed=0)
    assert "first 10 of 20,000 rows" in network._repr_html_()
    assert len(run._repr_html_()) < 3000
    assert "trajectory" not in vars(run)
    assert "absorption(start)" in ns.exact(network)._repr_html_()


def test_runs_and_studies_show_their_findings(pair):
    clock = ns.Synchronous()
    run = ns.simulate(pair, "++", clock=clock)
    assert "cycle of period 2" in run._repr_html_()
    assert ["1", "1", "1", "0", "2", "--"] in rows(run._repr_html_())
    many = ns.ensemble(pair, "++", clock=clock, runs=5)
    assert rows(many._repr_html_())[-1][:4] == ["++|--", "cycle", "5", "1"]
    assert ["++|--", "cycle", "2", "1", "0.5", "2", "2"] in rows(
        ns.exact(pair, clock=clock)._repr_html_()
    )
    assert "stationary()" in ns.exact(pair, temperature=1)._repr_html_()
    assert "trajectory" not in ns.simulate(pair, "++", record=ns.Samples(1))._repr_html_()


@pytest.mark.parametrize("kind", [ns.Willshaw, ns.LinearMemory, ns.OLAM])
def test_matrix_memories_show_their_weights(kind):
    assert rows(kind(["100"], ["01"])._repr_html_())[-1] == ["1", "1", "0", "0"]


def test_signs_are_code_on_one_line_and_numbers_are_not():
    facts = {"city": "10", "seed": "0", "state": "+-" * 32, "cycle": "01|10", "long": "+" * 144}
    codes = ElementTree.fromstring(display.card("", facts)).iter("code")
    assert [code.text for code in codes] == ["+-" * 32, "01|10", "+" * 32 + "…"]
