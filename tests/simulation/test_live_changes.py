"""Changing the weights, the thresholds and the temperature of a live run."""

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_run, end_of

import neurosim as ns

FRIENDS = [[0, 3], [3, 0]]


def test_energies_use_the_weights_of_their_time(pair, tmp_path):
    sim = ns.Simulation(pair, "++", clock=ns.Order([0, 1], [1, 3]), record=["flips", ns.Samples()])
    sim.advance(2)
    sim.set_weights(FRIENDS)
    sim.run().save(tmp_path)
    run = ns.load(tmp_path)
    assert run.trajectory.to_numpy().tolist() == [
        [0, 1, 0, 0, "++"],
        [1, -1, -2, 1, "-+"],
        [2, 3, 4, 0, "-+"],
        [3, -3, -6, 1, "--"],
    ]
    assert run.samples["energy"].tolist() == [1, -1, 3, -3]
    assert run.states().index.tolist() == [0, 1, 2, 3]
    assert (run.outcome, run.energy, run.network.weights[0, 1]) == ("fixed_point", -3, -1)
    assert run.interventions[["time", "action"]].to_numpy().tolist() == [[2, "set_weights"]]


def test_views_and_messages_stay_on_a_link_that_stays(pair):
    sim = ns.Simulation(pair, "++", clock=ns.Order([0]), links=ns.Links(2))
    sim.advance(2)
    sim.set_weights(ns.Network(FRIENDS))
    assert sim.fields.tolist() == [3, 3]
    sim.advance(3)
    assert sim.fields.tolist() == [3, -3]


def test_a_removed_link_drops_its_messages_and_a_new_one_starts_true(pair):
    sim = ns.Simulation(pair, "++", clock=ns.Order([0]), links=ns.Links(2), record="messages")
    sim.advance(1.5)
    sim.set_weights(np.zeros((2, 2)))
    sim.flip(0)
    sim.set_weights(FRIENDS)
    sim.advance(9)
    assert sim.view(1).tolist() == [1, 1]
    assert sim.run().messages["fate"].tolist() == ["lost"]


SPLIT = strategies.split(strategies.links)


@given(strategies.with_pathways(strategies.settings(links=SPLIT), SPLIT), st.booleans())
def test_setting_what_is_set_already_changes_no_flip(options, is_graded):
    def idle(sim):
        while True:
            yield sim.env.timeout(2.5)
            sim.set_weights(sim.network.weights)
            sim.set_thresholds(sim.network.thresholds)

    options |= {"stop_early": False, "engine": "simpy", "until": 8}
    options |= {"neurons": ns.Graded(2), "temperature": 0} if is_graded else {}
    changed, plain = ns.simulate(**options, processes=idle), ns.simulate(**options)
    np.testing.assert_allclose(changed.flips, plain.flips, atol=1e-9)


@given(strategies.settings(), strategies.acts("set_weights", "set_thresholds", "set_temperature"))
def test_the_logged_energy_is_the_one_that_a_process_sees(options, acts):
    def watch(sim):
        yield sim.env.timeout(0.01)
        while True:
            sim.note(energy=sim.network.energy(sim.state))
            yield sim.env.timeout(0.5)

    processes = [strategies.meddler(options["network"], acts), watch]
    run = ns.simulate(**options, processes=processes)
    if run.has("notes"):
        steps = run.trajectory
        rows = steps["time"].searchsorted(run.notes["time"], "right") - 1
        np.testing.assert_allclose(steps["energy"][rows], run.notes["energy"], atol=1e-8)
        np.testing.assert_allclose(steps["energy"].diff()[1:], steps["delta"][1:], atol=1e-8)


@pytest.mark.parametrize("neurons", [ns.Neuron(), ns.Metropolis()])
def test_setting_the_temperature_gives_the_run_of_that_schedule(three, neurons):
    def thermostat(sim):
        for temperature in (2, 0.5, 0):
            yield sim.env.timeout(20)
            sim.set_temperature(temperature)

    options = {"neurons": neurons, "seed": 0, "until": 200}
    run = ns.simulate(three, "---", processes=thermostat, **options)
    schedule = ns.Steps([0, 20, 40, 60], [0, 2, 0.5, 0])
    assert_same_run(run, ns.simulate(three, "---", temperature=schedule, **options))
    assert (len(run.flips) > 10, run.outcome) == (True, "fixed_point")
    assert run.interventions["value"].tolist() == [2, 0.5, 0]


def test_a_frozen_run_that_is_warmed_claims_nothing_and_a_cooled_one_can_cycle(pair):
    sim = ns.Simulation(pair, "+-", seed=0)
    assert sim.run().outcome == "fixed_point"
    sim.set_temperature(0.01)
    assert sim.run(9).outcome == "limit"
    sim = ns.Simulation(pair, "++", clock=ns.Synchronous(), temperature=0.01, seed=0)
    sim.set_temperature(0)
    assert sim.run().period == 2


def test_bad_weights_are_refused_and_change_nothing(pair):
    sim = ns.Simulation(pair, "++", clock=ns.Sweep())
    for weights, message in (([[0, 1], [2, 0]], "symmetric"), (np.zeros((3, 3)), "2 x 2")):
        with pytest.raises(ValueError, match=message):
            sim.set_weights(weights)
    run = sim.run()
    assert (end_of(run), run.has("interventions")) == ("-+", False)


def test_a_process_may_warm_a_run_for_a_while_without_an_until(three):
    def pulse(sim):
        sim.set_temperature(2)
        yield sim.env.timeout(30)
        sim.set_temperature(0)

    run = ns.simulate(three, "-+-", processes=pulse, seed=0)
    assert (run.outcome, len(run.flips) > 5) == ("fixed_point", True)


def test_new_thresholds_keep_the_precision_of_the_weights():
    weights = np.zeros((4, 4), np.float32)
    weights[0, 1:] = weights[1:, 0] = 0.1, 0.2, -0.3
    sim = ns.Simulation(ns.Network(weights), "++++")
    sim.set_thresholds(0)
    assert sim.fields[0] == 0


@pytest.mark.parametrize("is_silenced", [False, True])
def test_held_news_is_the_latest_value_whatever_happened_meanwhile(is_silenced):
    network = ns.Network(np.array(FRIENDS) * is_silenced, tie="keep")
    sim = ns.Simulation(network, "++", clamp=0, clock=ns.Synchronous(), links=ns.Links(every=5))
    sim.advance(1)
    sim.flip(0)
    sim.silence(0) if is_silenced else sim.set_weights(FRIENDS)
    sim.advance(2)
    sim.flip(0)
    sim.unsilence(0)
    run = sim.run()
    assert (run.outcome, end_of(run)) == ("fixed_point", "++")
