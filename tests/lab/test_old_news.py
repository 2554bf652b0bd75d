"""Messages that are delivered by hand, checked against the engine's own delayed messages."""

import itertools

import numpy as np
import pytest

import neurosim as ns
from neurosim.lab.old_news import Adversary, Position, moves_of
from neurosim.lab.presets import PRESETS, TIES

THREE, RIVALS, PIXELS, OR, ROOKS = PRESETS
ACTIONS = {"w": "wake", "d": "deliver", "l": "lose"}


def played(moves, preset=RIVALS):
    """`moves` is such as "w0 d0": wake neuron 0, and then deliver message 0."""
    position = Position.opening(preset, "high", PRESETS[preset].start)
    for move in moves.split():
        position = position.after(ACTIONS[move[0]], int(move[1:]))
    return position


@pytest.mark.parametrize("tie", TIES.values())
@pytest.mark.parametrize("preset", PRESETS)
def test_delivering_on_time_gives_the_engine_s_states_and_views(preset, tie):
    position = Position.opening(preset, tie, PRESETS[preset].start)
    network, random = position.network, np.random.default_rng(0)
    simulation = ns.Simulation(
        network,
        position.state,
        clock=ns.Order(random.integers(network.size, size=20)),
        links=ns.Links(random.integers(1, 6, (network.size, network.size))),
        clamp=PRESETS[preset].clamp,
        record=["flips", "wakes", "messages"],
    )
    run = simulation.run(until=20, stop_early=False)
    for move in moves_of(run):
        position = position.after(*move)
    path = [state for state, _ in itertools.groupby(position.frame()["state"])]
    assert path == run.trajectory["state"].tolist()
    assert len(position.held) == (run.messages["fate"] == "in_flight").sum()
    for neuron, row in enumerate(position.view_rows()):
        view = network.format(simulation.view(neuron))
        stale = [believed != true for believed, true in zip(view, position.state, strict=True)]
        assert [cell["kind"] == "stale" for cell in row] == stale

    names = {}
    exec(position.python(), names)
    assert tuple(map("".join, names["views"])) == position.views


@pytest.mark.parametrize(
    ("moves", "state", "verdict"),
    [
        ("w0", "-+", ""),
        ("w0 d0", "-+", "It has settled"),
        ("w0 d0 w0 w1 w0 w1", "-+", "It has settled"),
        ("w0 l0", "-+", ""),
        ("w0 l0 w1 l1", "--", "It has frozen"),
        ("w0 w1 w0 w1", "--", ""),  # nothing changes only because two messages are held
        ("w0 w1 d0 d1 w0 w1 d2 d3", "++", "It never settles: steps 1 to 8"),
    ],
)
def test_two_rivals_as_worked_by_hand(moves, state, verdict):
    position = played(moves)
    assert position.state == state
    assert position.verdict().startswith(verdict) and bool(position.verdict()) == bool(verdict)


def test_a_loop_must_wake_everyone_and_hold_no_message_for_ever():
    def rivalry(first_message):
        """Rooks 0 and 1 chase each other. What they tell 2 and 3 is lost."""
        numbers = iter(range(first_message, first_message + 8))
        moves = ""
        for _ in range(2):
            to_1, to_2, to_0, to_3 = itertools.islice(numbers, 4)
            moves += f" w0 w1 d{to_1} d{to_0} l{to_2} l{to_3}"
        return moves

    assert played(rivalry(0), ROOKS).views == played("", ROOKS).views
    assert played(rivalry(0), ROOKS).loop_start() is None  # 2 and 3 never woke
    held_for_ever = played("w2 w3" + rivalry(4) + " w2 w3", ROOKS)
    assert held_for_ever.loop_start() is None
    assert played("w2 w3 l0 l1 l2 l3" + rivalry(4) + " w2 w3", ROOKS).loop_start() == 6


def test_a_delivery_discards_the_older_messages_on_its_link():
    position = played("w0 w1 d1 w0 d2")
    assert not position.held
    assert position.sentences()[-1] == "1 hears that 0 is +, which discards 1 older one"
    assert position.after("deliver", 0) is position


@pytest.mark.parametrize("preset", PRESETS)
def test_the_worst_case_is_shown_until_its_loop_closes(preset):
    size = len(PRESETS[preset].start)
    for symbols in itertools.product("01" if preset == ROOKS else "-+", repeat=size):
        adversary = Adversary(Position.opening(preset, "high", "".join(symbols)))
        *others, last = adversary.positions
        assert all(position.loop_start() is None for position in others)
        if adversary.worst.delay is None:
            assert not others and "every order settles" in adversary.finding()
        else:
            assert last.verdict().startswith("It never settles")
            woken = [step.neuron for step in last.steps if step.action == "wake"]
            log = adversary.worst.run(record="wakes").wake_log
            assert woken == log["neuron"].tolist()[: len(woken)]
