"""The course's examples, by value, on both engines. Neurons count from 0."""

import itertools
from collections import Counter

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import assert_mean, assert_share, end_of

import neurosim as ns

TIES = ["high", "low", "keep"]


def all_states(size):
    return ["".join(signs) for signs in itertools.product("-+", repeat=size)]


def stable_states(network):
    return {state for state in all_states(network.size) if network.is_stable(state)}


class TestThreeUnits:
    @pytest.mark.parametrize("tie", TIES)
    def test_weights_energies_and_stable_states(self, tie):
        network = ns.hebb([[-1, 1, -1]], tie=tie)
        assert (network.weights == np.array([[0, -1, 1], [-1, 0, -1], [1, -1, 0]]) / 3).all()
        assert stable_states(network) == {"-+-", "+-+"}
        for state in all_states(3):
            assert network.energy(state) == (-1 if state in ("-+-", "+-+") else 1 / 3)

    @pytest.mark.parametrize("tie", TIES)
    def test_updating_the_middle_unit(self, simulate, tie):
        run = simulate(ns.hebb(["-+-"], tie=tie), "---", clock=ns.Order([1]))
        assert (run.outcome, end_of(run), run.time, run.wakes) == ("fixed_point", "-+-", 1, 1)
        assert run.flips["delta"].tolist() == [-4 / 3]

    @pytest.mark.parametrize(
        ("tie", "states", "fields"),
        [
            ("high", ["+--", "++-", "+++", "+-+"], [0, 0, 0, -2 / 3]),
            ("low", ["---", "-+-", "-+-", "-+-"], [0, 2 / 3, -2 / 3, 2 / 3]),
            ("keep", ["---", "-+-", "-+-", "-+-"], [0, 2 / 3, -2 / 3, 2 / 3]),
        ],
    )
    def test_the_longer_order(self, simulate, tie, states, fields):
        network, order = ns.hebb(["-+-"], tie=tie), [0, 1, 2, 1]
        run = simulate(network, "---", clock=ns.Order(order))
        assert [network.format(row) for row in run.states([1, 2, 3, 4]).to_numpy()] == states
        assert network.field(run.states([0, 1, 2, 3]))[range(4), order].tolist() == fields
        logged = ns.simulate(network, "---", clock=run.clock, record="wakes", stop_early=False)
        assert logged.wake_log["field"].tolist() == fields

    def test_ties_cost_no_energy(self, simulate, three):
        run = simulate(three, "---", clock=ns.Order([0, 1, 2, 1]))
        assert run.flips["delta"].tolist() == [0, 0, 0, -4 / 3]

    @pytest.mark.parametrize(("tie", "share"), [("high", 0.5), ("low", 1), ("keep", 1)])
    def test_random_updates(self, simulate, tie, share):
        network = ns.hebb(["-+-"], tie=tie)
        runs = [simulate(network, "---", seed=seed) for seed in range(1000)]
        ends = Counter(map(end_of, runs))
        assert ends["-+-"] + ends["+-+"] == len(runs)
        assert_share(ends["-+-"], len(runs), share)
        assert_mean([run.wakes for run in runs], 3)

    @pytest.mark.parametrize(
        ("tie", "orbit", "cycles"),
        [
            ("high", ["---", "+++", "+-+"], [{"-++", "++-"}]),
            ("low", ["---", "-+-"], [{"--+", "+--"}]),
            ("keep", ["---", "-+-"], []),
        ],
    )
    def test_synchronous_updates(self, simulate, tie, orbit, cycles):
        network = ns.hebb(["-+-"], tie=tie)
        runs = {s: simulate(network, s, clock=ns.Synchronous()) for s in all_states(3)}
        assert runs["---"].trajectory["state"].tolist() == orbit
        assert runs["---"].outcome == "fixed_point"
        cycling = [run for run in runs.values() if run.outcome != "fixed_point"]
        assert all((run.outcome, run.period) == ("cycle", 2) for run in cycling)
        found = {frozenset(run.trajectory["state"].tail(2)) for run in cycling}
        assert found == set(map(frozenset, cycles))


class TestTwoUnits:
    def test_energies(self, pair):
        assert stable_states(pair) == {"-+", "+-"}
        assert pair.energy(all_states(2)).tolist() == [1, -1, -1, 1]

    @pytest.mark.parametrize(("start", "neuron"), [("++", 0), ("++", 1), ("--", 0), ("--", 1)])
    def test_one_update_settles(self, simulate, pair, start, neuron):
        run = simulate(pair, start, clock=ns.Order([neuron]))
        assert (run.outcome, run.energy) == ("fixed_point", -1)

    def test_synchronous_updates_swap_forever(self, simulate, pair):
        run = simulate(pair, "++", clock=ns.Synchronous())
        assert (run.outcome, run.period) == ("cycle", 2)
        assert run.states([1000, 1001.5]).to_numpy().tolist() == [[1, 1], [-1, -1]]


class TestOr:
    WEIGHTS = np.array([[0, -1, 1], [-1, 0, 1], [1, 1, 0]]) / 3

    @staticmethod
    def table(simulate, network):
        """The output for inputs --, -+, +-, ++, with the output starting low and then high."""
        starts = [inputs + output for output in "-+" for inputs in all_states(2)]
        runs = [simulate(network, start, clamp=[0, 1], seed=0) for start in starts]
        assert [end_of(run)[:2] for run in runs] == [start[:2] for start in starts]
        assert {run.outcome for run in runs} == {"fixed_point"}
        return "".join(end_of(run)[2] for run in runs)

    @pytest.mark.parametrize(
        ("tie", "outputs"), [("high", "-+++-+++"), ("low", "---+---+"), ("keep", "---+-+++")]
    )
    def test_the_tie_rule_decides_mixed_inputs(self, simulate, tie, outputs):
        assert self.table(simulate, ns.Network(self.WEIGHTS, tie=tie)) == outputs

    @pytest.mark.parametrize("tie", TIES)
    def test_a_threshold_gives_or_under_every_rule(self, simulate, tie):
        assert self.table(simulate, ns.Network(self.WEIGHTS, [0, 0, -1 / 3], tie=tie)) == "-+++" * 2

    @pytest.mark.parametrize("negative", [(0, 2), (1, 2)])
    def test_the_other_placements_of_the_negative_edge_fail(self, simulate, negative):
        weights = (1 - np.eye(3)) / 3
        weights[negative] = weights[negative[::-1]] = -1 / 3
        assert self.table(simulate, ns.Network(weights)) != "-+++" * 2

    def test_without_clamps_everything_goes_high(self, simulate):
        network = ns.Network(self.WEIGHTS)
        assert stable_states(network) == {"+++"}
        assert {end_of(simulate(network, start, seed=0)) for start in all_states(3)} == {"+++"}


class TestConvergence:
    @given(st.data())
    def test_single_updates_descend_to_a_local_minimum(self, simulate, data):
        network = data.draw(strategies.networks(strict=True))
        clock = data.draw(st.sampled_from([ns.Poisson(), ns.Sweep(), ns.Sweep(shuffle=True)]))
        run = simulate(network, "random", clock=clock, seed=data.draw(st.integers(0, 99)))
        flips, step = run.flips, 2 if network.units == "spin" else 1
        assert run.outcome == "fixed_point"
        assert network.is_stable(run.state)
        assert (flips["delta"] <= 0).all()
        assert (flips["field"] == flips["true_field"]).all()
        assert (
            flips["delta"] == -np.where(flips["value"] == 1, step, -step) * flips["field"]
        ).all()

    @given(st.data())
    def test_synchronous_periods_are_one_or_two(self, simulate, data):
        network = data.draw(strategies.networks(strict=True))
        run = simulate(network, data.draw(strategies.states(network)), clock=ns.Synchronous())
        assert (run.outcome, run.period) in [("fixed_point", None), ("cycle", 2)]

    @pytest.mark.parametrize("seed", range(10))
    def test_antisymmetric_weights_give_period_four(self, simulate, seed):
        noise = np.random.default_rng(seed).normal(size=(7, 7))
        network = ns.Network(noise - noise.T, strict=False)
        assert simulate(network, "random", clock=ns.Synchronous(), seed=seed).period == 4


class TestFourPixels:
    STORED = ("++--", "+-+-", "+--+")

    def test_weights_and_stable_states(self):
        network = ns.hebb(self.STORED)
        assert (network.weights == (np.eye(4) - 1) / 4).all()
        assert stable_states(network) == {*self.STORED, "--++", "-+-+", "-++-"}
        assert network.energy(self.STORED).tolist() == [-0.5] * 3
        assert network.energy("+++-") == 0

    @pytest.mark.parametrize(("first", "end"), [(0, "-++-"), (1, "+-+-"), (2, "++--")])
    def test_the_first_update_decides(self, simulate, first, end):
        run = simulate(ns.hebb(self.STORED), "+++-", clock=ns.Order([first, 0, 1, 2, 3]))
        assert (run.outcome, end_of(run)) == ("fixed_point", end)
        assert run.trajectory["energy"].tolist() == [0, -0.5]

    def test_the_last_unit_changes_nothing_and_proves_nothing(self, simulate):
        run = simulate(ns.hebb(self.STORED), "+++-", clock=ns.Order([3]))
        assert (run.outcome, end_of(run), run.time) == ("limit", "+++-", 1)

    def test_few_sets_of_three_patterns_are_all_stable(self):
        sets = list(itertools.combinations(all_states(4), 3))
        assert (sum(ns.hebb(s).is_stable(s).all() for s in sets), len(sets)) == (112, 560)
