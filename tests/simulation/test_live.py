"""Users' own processes, and stepping."""

import numpy as np
import pytest
import simpy
import strategies
from hypothesis import given
from support import assert_same_run, end_of

import neurosim as ns


def at(time, action):
    def process(sim):
        yield sim.env.timeout(time)
        action(sim)

    return process


def test_a_process_keeps_a_settled_run_alive_and_its_flips_are_booked():
    network = ns.hebb(["+++++"])
    kick = at(5, lambda sim: sim.flip([3, 1]))
    run = ns.simulate(network, "+++++", clock=ns.Synchronous(), processes=[kick], record="wakes")
    assert (run.outcome, run.time, run.wakes, len(run.wake_log)) == ("fixed_point", 6, 30, 30)
    assert run.trajectory["state"].tolist() == ["+++++", "+-+-+", "+++++"]
    assert run.flips["field"].isna().tolist() == [True, True, False, False]
    assert run.interventions[["time", "neuron"]].to_numpy().tolist() == [[5, 1], [5, 3]]
    assert (run.engine, run.processes) == ("simpy", ("process",))


def test_a_process_acts_after_the_wakes_and_before_the_samples(pair):
    options = {"clock": ns.Order([0]), "record": ["flips", ns.Samples(1)]}
    run = ns.simulate(pair, "++", processes=at(1, lambda sim: sim.set([0, 1], "+-")), **options)
    assert run.flips[["neuron", "value"]].to_numpy().tolist() == [[0, -1], [0, 1], [1, -1]]
    assert run.samples["state"].tolist() == ["++", "+-"]
    assert (run.outcome, run.time, run.wakes) == ("fixed_point", 1, 1)


def test_a_flip_at_time_zero_follows_the_start(pair):
    run = ns.simulate(pair, "++", processes=at(0, lambda sim: sim.flip(0)), record="messages")
    assert run.trajectory[["time", "state"]].to_numpy().tolist() == [[0, "++"], [0, "-+"]]
    assert run.states().to_numpy().tolist() == [[1, 1], [-1, 1]]
    assert len(run.messages) == 1


@given(strategies.settings())
def test_a_recorder_of_ones_own_sees_what_samples_see_and_changes_nothing(options):
    def recorder(sim):
        while True:
            sim.note(energy=sim.energy, state=sim.network.format(sim.state))
            yield sim.env.timeout(0.3)

    options |= {"record": ["flips", ns.Samples(0.3)]}
    watched = ns.simulate(**options, processes=recorder)
    unwatched = ns.simulate(**options | {"stop_early": False})
    for frame in ("flips", "trajectory", "samples"):
        assert getattr(watched, frame).equals(getattr(unwatched, frame))
    assert (watched.outcome, watched.time) == ("limit", options["until"])
    assert watched.notes.equals(watched.samples)


def test_a_process_can_follow_the_wakes(pair):
    seen = []

    def follower(sim):
        for _ in range(2):
            seen.append([(wake.time, wake.neuron, wake.value) for wake in (yield sim.next_wakes())])

    ns.simulate(pair, "++", clock=ns.Synchronous(), processes=follower)
    assert seen == [[(1, 0, -1), (1, 1, -1)], [(2, 0, 1), (2, 1, 1)]]


@pytest.mark.parametrize("announce", ["change", "wake"])
@pytest.mark.parametrize("act", [lambda sim: sim.cut(0, 1), lambda sim: sim.silence([0, 1])])
def test_cutting_or_silencing_leaves_views_stale(pair, act, announce):
    options = {"clock": ns.Sweep(), "links": ns.Links(announce=announce), "record": "messages"}
    run = ns.simulate(pair, "++", processes=at(0, act), **options)
    assert (run.outcome, end_of(run)) == ("stale", "--")
    is_cut = run.interventions["action"][0] == "cut"
    assert run.messages["fate"].tolist() == ["lost", "lost"] * is_cut


def test_a_link_can_be_cut_one_way(pair):
    cut = at(0, lambda sim: sim.cut(0, 1, both_ways=False))
    run = ns.simulate(pair, "++", clock=ns.Sweep(), processes=cut)
    assert run.trajectory["state"].tolist() == ["++", "-+", "--", "+-"]


@pytest.mark.parametrize(("announce", "outcome"), [("change", "stale"), ("wake", "fixed_point")])
@pytest.mark.parametrize(
    ("harm", "repair", "whom"), [("cut", "mend", (0, 1)), ("silence", "unsilence", ([0, 1],))]
)
def test_only_new_messages_heal_a_repaired_link(pair, announce, outcome, harm, repair, whom):
    steps = [
        at(t, lambda sim, v=verb: getattr(sim, v)(*whom)) for t, verb in [(0, harm), (5, repair)]
    ]
    links = ns.Links(announce=announce)
    assert (
        ns.simulate(pair, "++", clock=ns.Sweep(), links=links, processes=steps).outcome == outcome
    )


def test_a_process_can_break_a_cycle_or_start_one(pair):
    options = {"clock": ns.Synchronous(), "links": ns.Links(0.5)}
    broken = ns.simulate(pair, "++", **options, processes=at(20, lambda sim: sim.clamp(0)))
    assert (broken.outcome, broken.time, end_of(broken)) == ("fixed_point", 21, "+-")
    started = ns.simulate(pair, "+-", **options, processes=at(20, lambda sim: sim.flip(0)))
    assert (started.outcome, started.period) == ("cycle", 2)
    freed = ns.simulate(pair, "++", clamp=[0, 1], processes=at(9, lambda sim: sim.release(1)))
    assert (end_of(freed), freed.clamp) == ("+-", (0, 1))


def test_the_run_waits_for_processes_that_processes_start(pair):
    spawn = at(1, lambda sim: sim.env.process(at(6, lambda sim: sim.set(0, -1))(sim)))
    run = ns.simulate(pair, "+-", clamp=0, clock=ns.Synchronous(), processes=spawn)
    assert run.flips["time"].tolist() == [7, 8]


def test_stepping_shows_stale_views(pair):
    sim = ns.Simulation(pair, "++", clock=ns.Order([0]), links=ns.Links(delay=0.5))
    assert sim.step()
    assert (sim.now, sim.state.tolist(), sim.energy) == (1, [-1, 1], -1)
    assert (sim.view(1).tolist(), sim.fields.tolist()) == ([1, 1], [-1, -1])
    assert sim.step()
    assert (sim.now, sim.view(1).tolist(), sim.fields.tolist()) == (1.5, [-1, 1], [-1, 1])
    assert not sim.step()
    assert sim.run().outcome == "fixed_point"


def test_steps_skip_stretches_in_which_nobody_wakes(pair):
    options = {"clock": ns.Synchronous(0.001), "record": "wakes", "seed": 0}
    sim = ns.Simulation(pair, "+-", **options)
    times = [sim.step() and sim.now for _ in range(5)]
    assert times == sim.run(sim.now, stop_early=False).wake_log["time"].unique().tolist()


def test_stepping_and_running_on_give_the_run_that_simulate_gives(three):
    options = {"temperature": 1, "links": ns.Links(ns.Exponential(1), 0.2), "seed": 4}
    options |= {"record": ["flips", ns.Samples(2)]}
    sim = ns.Simulation(three, "random", **options)
    for _ in range(7):
        sim.step()
    sim.env.run(until=8)
    sim.advance(12.5)
    assert sim.now == sim.env.now == 12.5
    assert 12.5 < sim.env.peek() <= 14
    first, second = sim.run(20), sim.run(90)
    assert_same_run(first, ns.simulate(three, "random", until=20, **options, engine="compiled"))
    assert_same_run(second, ns.simulate(three, "random", until=90, **options, engine="compiled"))


def test_notes_keep_what_was_noted(pair):
    sim, counts = ns.Simulation(pair, "+-"), np.zeros(2)
    sim.note(counts=counts)
    counts += 1
    assert sim.run().notes["counts"][0].tolist() == [0, 0]


def test_an_error_in_a_process_reaches_the_user_and_ends_the_simulation(pair):
    sim = ns.Simulation(pair, "++", processes=at(1, lambda sim: sim.flip(7)))
    with pytest.raises(ValueError, match="names neuron 7"):
        sim.run()
    with pytest.raises(RuntimeError, match="build a new one"):
        sim.step()


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda sim: sim.cut(0, 0), ValueError, "no link from 0 to 0"),
        (lambda sim: sim.set(0, 0), ValueError, "only -1 and 1"),
        (lambda sim: sim.set([0, 1], "+++"), ValueError, "each of the 2 neurons; got 3"),
        (lambda sim: sim.view([0, 1]), ValueError, "one neuron"),
        (lambda sim: sim.process(lambda sim: 3), TypeError, "generator function"),
        (lambda sim: sim.env.timeout(np.nan), ValueError, "timeout must be finite"),
        (lambda sim: (sim.advance(2), sim.run(1)), ValueError, "present time, 2"),
        (lambda sim: (sim.process(at(0, ns.Simulation.step)), sim.run()), RuntimeError, "drive"),
    ],
)
def test_misuse_is_explained(pair, misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(ns.Simulation(pair, "++"))


@pytest.mark.parametrize("record", ["flips", "wakes"])
def test_the_next_wakes_are_those_of_a_later_instant_whatever_is_recorded(pair, record):
    def waiter(sim):
        yield sim.env.timeout(2)
        sim.note(seen=(yield sim.next_wakes())[0].time)

    run = ns.simulate(pair, "+-", clock=ns.Synchronous(), processes=waiter, record=record)
    assert run.notes["seen"].tolist() == [3]


def test_the_default_limit_waits_for_a_late_process_and_counts_from_the_present(three):
    run = ns.simulate(three, "-+-", processes=at(1500, lambda sim: sim.flip(1)), seed=0)
    assert (run.outcome, run.flips["time"][0]) == ("fixed_point", 1500)
    sim = ns.Simulation(three, "-+-", seed=0)
    sim.advance(1000)
    sim.flip(1)
    assert sim.run().outcome == "fixed_point"


def test_a_process_that_outlives_the_default_limit_is_reported(pair, caplog):
    def endless(sim):
        while True:
            yield sim.env.timeout(10)

    assert ns.simulate(pair, "+-", processes=endless).outcome == "limit"
    assert "t = 1010, with a process still alive" in caplog.text


def test_an_act_between_steps_shows_at_once_and_in_the_logs(pair):
    options = {"clock": ns.Sweep(), "clamp": [0, 1], "record": ["wakes", ns.Samples(1)]}
    sim = ns.Simulation(pair, "+-", **options)
    sim.advance(2)
    assert len(sim.run().wake_log) == 4
    sim.flip(0)
    assert sim.view(1).tolist() == [-1, -1]
    assert sim.run().samples["state"].tolist() == ["+-", "+-", "--"]


@pytest.mark.parametrize(("clock", "times"), [(ns.Order([0], [2.5]), [2.5]), (ns.Poisson(0), [])])
def test_samples_are_no_steps(pair, clock, times):
    sim = ns.Simulation(pair, "++", clock=clock, record=ns.Samples(1))
    assert [sim.now for _ in range(9) if sim.step()] == times


def flip_all(sim):
    sim.flip(range(sim.network.size))


WAYS_TO_START_WORK = {
    "sim.process": lambda sim: sim.process(at(5, flip_all)),
    "env.process": lambda sim: sim.env.process(at(5, flip_all)(sim)),
    "simpy.Process": lambda sim: simpy.Process(sim.env, at(5, flip_all)(sim)),
    "timeout": lambda sim: sim.env.timeout(5).callbacks.append(lambda _: flip_all(sim)),
    "condition": lambda sim: (sim.env.timeout(1) & sim.env.timeout(5)).callbacks.append(
        lambda _: flip_all(sim)
    ),
}


@pytest.mark.parametrize("start_work", WAYS_TO_START_WORK.values(), ids=WAYS_TO_START_WORK)
def test_no_outcome_is_claimed_while_work_is_waiting(three, start_work):
    sim = ns.Simulation(three, "-+-", seed=0)
    start_work(sim)
    early = sim.run(3)
    assert (early.outcome, early.time) == ("limit", 3)
    with pytest.raises(ValueError, match="t = 10 is unknown"):
        early.overlaps("-+-", [10])
    run = sim.run()
    assert (run.outcome, run.time) == ("fixed_point", 5)
    assert run.overlaps("-+-", [3, 10])[0].tolist() == [1, -1]


def test_no_cycle_is_claimed_while_a_process_is_alive(pair):
    run = ns.simulate(pair, "++", clock=ns.Synchronous(), processes=at(50, flip_all), until=20)
    assert (run.outcome, run.period) == ("limit", None)


def test_a_callback_on_the_next_wakes_is_waited_for(three):
    sim = ns.Simulation(three, "-+-", clock=ns.Order([0], [40]), record="wakes")
    sim.next_wakes().callbacks.append(lambda _: flip_all(sim))
    assert end_of(sim.run()) == "+-+"


def test_a_timeout_that_nobody_waits_for_keeps_no_run_alive(three):
    def impatient(sim):
        yield sim.env.timeout(1) | sim.env.timeout(500)

    assert ns.simulate(three, "-+-", processes=impatient, until=3).outcome == "fixed_point"


@pytest.mark.parametrize("name", ["network", "temperature", "links", "state", "seed", "clamp"])
def test_settings_cannot_be_assigned_but_a_users_own_things_can(pair, name):
    sim = ns.Simulation(pair, "++")
    with pytest.raises(AttributeError, match=f"sim.{name} cannot be assigned"):
        setattr(sim, name, 50)
    sim.visits = 3
    assert sim.visits == 3


def test_the_environment_stops_before_a_time_as_in_simpy(pair):
    sim = ns.Simulation(pair, "++", clock=ns.Synchronous())
    sim.env.run(until=1)
    assert (sim.now, pair.format(sim.state)) == (1, "++")
    assert sim.step()
    assert (sim.now, pair.format(sim.state)) == (1, "--")
    sim.env.run(until=2)
    sim.set(0, -1)  # after the wakes of t = 2, which set both neurons high
    assert sim.run(2).flips.query("time == 2")["value"].tolist() == [1, 1, -1]
