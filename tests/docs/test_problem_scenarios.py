"""The scenarios on optimisation find what they set out to show."""

import numpy as np
import pytest
from support import SIGMAS, assert_share

SHORTEST_TOUR = 2.690671


def test_rooks(play):
    _, printed = play("rooks", RUNS=50)
    assert "one at a time: 0 cycle and 50 place the rooks" in printed
    assert "all together: 50 cycle and 0 place the rooks\n" in printed
    assert "one at a time: 65536 reach one of the 24 placements" in printed
    assert "all together: 120 reach one of the 24 placements" in printed


def test_assignment(play):
    scope, printed = play("assignment", RUNS=500)
    costs = scope["costs"]
    assert "costs 13." in printed
    assert costs.notna().all(axis=None)
    assert_share((costs["descent"] == 13).sum(), 500, 1 / 24)
    gains = -costs.diff(axis=1).iloc[:, 1:]
    assert (gains.mean() > SIGMAS * gains.sem()).all()


def test_ten_cities(play):
    scope, printed = play("ten_cities", RUNS=20)
    assert "self-connection: attempts 20, cycles 20, settled on a tour 0" in printed
    assert "corrected: attempts 1, cycles 0, settled on a tour 1" in printed

    cities, table = scope["cities"], scope["table"]
    shortest = cities.length([0, 2, 1, 9, 8, 7, 6, 5, 4, 3])
    assert shortest == pytest.approx(SHORTEST_TOUR, abs=5e-7)
    assert (table.query("A == B == C == 8 and D == 0.5")["valid"] == 1).all()
    assert (table.query("C == 1 and D == 2")["valid"] == 0).all()
    rare, *_, sure = scope["summary"]["length"]
    assert shortest - 1e-9 < scope["solution"].cost < rare < sure


def test_quality_under_delay(play):
    scope, printed = play("quality_under_delay", RUNS=32)
    table = scope["table"].set_index(["sweeps", "delay"])

    def is_better(first, second):
        cuts, errors = table.loc[[first, second], ["cut", "error"]].to_numpy().T
        return cuts[0] - cuts[1] > SIGMAS * np.hypot(*errors)

    assert is_better((30, 0), (30, 1.5))
    assert is_better((300, 1.5), (30, 0))  # patience makes up for a short delay
    assert is_better((30, 1.5), (300, 4))  # and not for a long one
    assert table.loc[(300, 1), "cut"] > 0.99 * table.loc[(300, 0), "cut"]
    assert "nan" not in printed
