"""The dimod sampler keeps dimod's contract, and obeys or refuses every option."""

import unittest

import dimod
import dimod.testing
import numpy as np
import pytest
from support import SIGMAS

import neurosim as ns
from neurosim.dimod_sampler import Sampler, network_of

PAIR = dimod.BQM({"b": 1, "a": 0}, {("b", "a"): 1}, 0, "SPIN")
CUSTOM = {"beta_schedule_type": "custom", "beta_schedule": [1, 2]}


def reads(found):
    return [(sample["a"], sample["b"]) for sample in found.samples(sorted_by=None)]


@dimod.testing.load_sampler_bqm_tests(Sampler)
class TestDimodsOwn(unittest.TestCase):
    def test_interface(self):
        dimod.testing.assert_sampler_api(Sampler())


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_sampler_finds_dimods_lowest_state(vartype):
    bqm = dimod.generators.gnp_random_bqm(list("lkjihgfedcba"), 0.7, vartype, random_state=1)
    bqm.scale(-1)
    bqm.add_quadratic_from((u, v, 1.0) for u, v in list(bqm.quadratic)[::2])
    everything = dimod.ExactSolver().sample(bqm)
    states = everything.record.sample[:, list(map(everything.variables.index, bqm.variables))]
    assert network_of(bqm).energy(states) + bqm.offset == pytest.approx(everything.record.energy)

    found = Sampler().sample(bqm, num_reads=5, seed=0)
    assert (len(found), found.info["seed"]) == (5, 0)
    assert found.first.energy == pytest.approx(everything.first.energy)


@pytest.mark.parametrize("options", [{}, {"beta_range": (1, 2)}])
@pytest.mark.parametrize("low", [0, -1])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_no_sweeps_return_the_initial_states_by_name(vartype, low, options):
    bqm, starts = PAIR.change_vartype(vartype, inplace=False), ([[1, low], [1, 1]], ["a", "b"])
    found = Sampler().sample(bqm, initial_states=starts, num_sweeps=0, **options)
    assert reads(found) == [(1, min(bqm.vartype.value)), (1, 1)]


def test_too_few_initial_states_are_repeated_or_filled_at_random():
    options = {"initial_states": {"a": 1, "b": -1}, "num_sweeps": 0, "num_reads": 60}
    tiled = Sampler().sample(PAIR, initial_states_generator="tile", **options)
    assert reads(tiled) == [(1, -1)] * 60
    filled = Sampler().sample(PAIR, seed=2**40, **options)
    assert reads(filled)[0] == (1, -1)
    assert len(set(reads(filled))) == 4
    assert reads(Sampler().sample(PAIR, seed=filled.info["seed"], **options)) == reads(filled)


def test_none_means_the_default():
    names = "num_reads num_sweeps beta_range beta_schedule initial_states interrupt_function"
    found = Sampler().sample(PAIR, seed=0, randomize_order=None, **dict.fromkeys(names.split()))
    assert reads(found) == [(1, -1)] * 32


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize(
    ("options", "beta"),
    [
        ({"beta_range": (0.5, 0.5), "num_sweeps": 30}, 0.5),
        ({"beta_range": (0.5, 0.5), "num_sweeps": 30, "randomize_order": True}, 0.5),
        ({"beta_range": (0.1, 0.7), "num_sweeps": 30, "num_sweeps_per_beta": 30}, 0.7),
        ({"beta_range": (3, 0), "num_sweeps": 2, "beta_schedule_type": "linear"}, 0),
        (CUSTOM | {"beta_schedule": [np.inf, 0, 0.3], "num_sweeps_per_beta": 20}, 0.3),
    ],
)
def test_with_betas_the_reads_follow_the_boltzmann_law_at_the_last(vartype, options, beta):
    bqm, count = PAIR.change_vartype(vartype, inplace=False), 2000
    found = Sampler().sample(bqm, num_reads=count, seed=0, **options).record.energy
    law = np.exp(-beta * np.array([-2, 0, 2])) * [1, 2, 1]
    expected = count * law / law.sum()
    counts = (found[:, None] == [-2, 0, 2]).sum(axis=0)
    assert (np.abs(counts - expected) < SIGMAS * np.sqrt(expected)).all()


@pytest.mark.parametrize(("kind", "middle"), [("linear", 0.5), ("geometric", 0.3), (None, 0.3)])
def test_betas_are_spaced_as_asked(kind, middle):
    bqm = dimod.generators.ran_r(1, 20, seed=0)
    spaced = {"beta_range": (0.1, 0.9), "beta_schedule_type": kind, "num_sweeps": 3}
    listed = CUSTOM | {"beta_schedule": [0.1, middle, 0.9]}
    first, second = (Sampler().sample(bqm, seed=0, **options) for options in (spaced, listed))
    assert (first.record.sample == second.record.sample).all()
    assert first.info["beta_range"] == second.info["beta_range"] == [0.1, 0.9]


def test_the_last_neuron_of_a_sweep_has_that_sweeps_beta():
    """The first neuron copies what the last one chose in the sweep before, which was hot."""
    bqm = dimod.BQM({"a": 0, "b": -1e6}, {("a", "b"): -1e3}, 0, "SPIN")
    found = Sampler().sample(bqm, seed=0, **CUSTOM | {"beta_schedule": [0, np.inf]})
    assert len(set(reads(found))) == 2


def test_a_schedule_type_alone_spans_the_default_range():
    found = Sampler().sample(PAIR, beta_schedule_type="linear", seed=0)
    temperatures = ns.annealing_schedule(network_of(PAIR)).temperatures
    assert found.info["beta_range"] == pytest.approx(1 / temperatures[[0, -2]])


def test_a_temperature_schedule_is_played_to_its_end():
    bqm = dimod.BQM(dict.fromkeys(range(40), 1), {}, 0, "SPIN")
    found = Sampler().sample(bqm, temperature=ns.Steps([0, 1500], [100, 0]), seed=0)
    assert (found.record.energy == -40).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_sweep": 5}, "num_sweep"),
        ({"num_reads": 0}, "num_reads must be at least 1"),
        ({"num_sweeps": -1}, "num_sweeps must be at least 0"),
        ({"initial_states": {"a": 1}}, "mismatch between variables"),
        ({"initial_states_generator": "none"}, "insufficient number"),
        ({"beta_range": (0, 1)}, "above 0 unless"),
        ({"beta_range": (-1, 1)}, "each 0 or more"),
        ({"beta_range": (1, 2, 3)}, "a first and a last"),
        ({"beta_range": (1, 2), "temperature": 1}, "both set the schedule"),
        ({"beta_schedule": [1, 2]}, "together"),
        ({"beta_schedule_type": "custom"}, "together"),
        ({"beta_schedule_type": "cubic"}, "beta_schedule_type must be"),
        ({"num_sweeps_per_beta": 3}, "times a whole number"),
        (CUSTOM | {"num_sweeps": 3}, "make 2 sweeps"),
        (CUSTOM | {"beta_range": (1, 3)}, "goes from 1 to 2"),
        ({"randomize_order": True, "clock": ns.Sweep()}, "sets the clock"),
        ({"proposal_acceptance_criteria": "Wolff"}, "one of 'Gibbs', 'Metropolis'"),
        ({"interrupt_function": lambda: False}, "interrupt_function is not supported"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Sampler().sample(PAIR, **options)


def test_the_metropolis_rule_always_makes_a_flip_that_costs_nothing():
    free = dimod.BQM.from_ising({"a": 0}, {})
    options = {"initial_states": [{"a": 1}] * 40, "beta_range": (1, 1), "num_sweeps": 3, "seed": 0}
    for rule, ends in [("metropolis", {-1}), ("Gibbs", {-1, 1})]:
        found = Sampler().sample(free, proposal_acceptance_criteria=rule, **options)
        assert set(found.record.sample.flat) == ends
