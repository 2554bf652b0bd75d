"""A tiny network whose messages wait until the user delivers or loses them.

This module keeps only the record of who has been told what. The engine plays each wake, on the
neuron's own view, and `worst_case` finds the order that never settles.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

import neurosim as ns
from neurosim.lab.presets import PRESETS, clamp_argument, diagram, network_of, script_opening
from neurosim.lab.words import counted, fraction, signed, step_in_words

Action = Literal["wake", "deliver", "lose"]

_WAKE_FUNCTION = """

def wake(neuron):
    run = ns.simulate(network, "".join(views[neuron]), clock=ns.Order([neuron]), seed=0)
    views[neuron][neuron] = network.format(run.state)[neuron]


"""


class Message(NamedTuple):
    number: int  # messages are counted in the order of sending
    sender: int
    receiver: int
    symbol: str

    @property
    def link(self) -> tuple[int, int]:
        return self.sender, self.receiver


class Step(NamedTuple):
    action: Action
    neuron: int  # who woke, or whom the message was for
    message: Message | None = None
    overtaken: int = 0  # older messages on its link, which a delivery discards


@dataclass(frozen=True, eq=False)
class Position:
    """What each neuron believes, the messages that are held, and the steps that led here."""

    preset: str
    tie: str
    views: tuple[str, ...]
    held: tuple[Message, ...] = ()
    sent: int = 0
    steps: tuple[Step, ...] = ()
    before: "Position | None" = None

    @classmethod
    def opening(cls, preset: str, tie: str, start: str) -> Self:
        return cls(preset, tie, (start,) * len(start))

    @property
    def network(self) -> ns.Network:
        return network_of(self.preset, self.tie)

    @property
    def state(self) -> str:
        return "".join(view[neuron] for neuron, view in enumerate(self.views))

    def history(self) -> list["Position"]:
        """The opening, and the position after each step."""
        positions = [self]
        while earlier := positions[-1].before:
            positions.append(earlier)
        return positions[::-1]

    def after(self, action: Action, target: int) -> "Position":
        """Wake a neuron, or deliver or lose the message that has this number."""
        if action == "wake":
            return self if target in PRESETS[self.preset].clamp else self._after_wake(target)
        message = next((each for each in self.held if each.number == target), None)
        if message is None:  # a double click has sent the same step again
            return self
        others = tuple(each for each in self.held if each != message)
        if action == "lose":
            return self._then(Step(action, message.receiver, message), held=others)
        held = tuple(each for each in others if each.link != message.link or each.number > target)
        step = Step(action, message.receiver, message, len(others) - len(held))
        return self._then(step, held=held, views=self._told(*message[1:]))

    def _after_wake(self, neuron: int) -> "Position":
        network, step = self.network, Step("wake", neuron)
        run = ns.simulate(network, self.views[neuron], clock=ns.Order([neuron]), seed=0)
        if (symbol := network.format(run.state)[neuron]) == self.state[neuron]:
            return self._then(step)
        listeners = np.flatnonzero(np.asarray(network.weights)[:, neuron]).tolist()
        news = [Message(k, neuron, to, symbol) for k, to in enumerate(listeners, self.sent)]
        views = self._told(neuron, neuron, symbol)
        return self._then(step, views=views, held=(*self.held, *news), sent=self.sent + len(news))

    def _told(self, sender: int, receiver: int, symbol: str) -> tuple[str, ...]:
        views = list(map(list, self.views))
        views[receiver][sender] = symbol
        return tuple(map("".join, views))

    def _then(self, step: Step, **changes: Any) -> "Position":
        return replace(self, steps=(*self.steps, step), before=self, **changes)

    def loop_start(self) -> int | None:
        """After how many steps a fair loop began that ends here, if there is one.

        In a fair loop some neuron flips, every free neuron wakes, and no message is held for ever.
        """
        asleep = set(range(self.network.size)) - set(PRESETS[self.preset].clamp)
        for earlier in self.history()[-2::-1]:
            count = len(earlier.steps)
            if self.steps[count].action == "wake":
                asleep.discard(self.steps[count].neuron)
            if not asleep and earlier.sent < self.sent and earlier._situation == self._situation:
                oldest = {message.link: message for message in earlier.held[::-1]}
                if set(oldest.values()).isdisjoint(self.held):
                    return count
        return None

    @functools.cached_property
    def _situation(self) -> object:
        """All that matters for what can happen next."""
        by_link = sorted(self.held, key=lambda message: message.link)
        return self.views, [message[1:] for message in by_link]

    def verdict(self) -> str:
        if (start := self.loop_start()) is not None:
            return (
                f"It never settles: steps {start + 1} to {len(self.steps)} can be repeated for "
                "ever. They wake every free neuron, and hold no message for ever."
            )
        if self.held or any(neuron["wouldFlip"] for neuron in self.diagram()["neurons"]):
            return ""
        if self.network.is_stable(self.state, PRESETS[self.preset].clamp):
            return "It has settled in a stable state. No neuron will flip again."
        return "It has frozen in a state that is not stable, because a message was lost."

    def headline(self) -> str:
        return f"State {signed(self.state)}, energy {fraction(self.network.energy(self.state))}"

    def diagram(self) -> dict[str, Any]:
        return diagram(self.preset, self.tie, self.views)

    def view_rows(self) -> list[list[dict[str, str]]]:
        weights, state = np.asarray(self.network.weights), self.state

        def kind(neuron: int, other: int, symbol: str) -> str:
            if not weights[neuron, other]:
                return "own" if neuron == other else "unheard"
            return "fresh" if symbol == state[other] else "stale"

        return [
            [{"symbol": mark, "kind": kind(neuron, other, mark)} for other, mark in enumerate(view)]
            for neuron, view in enumerate(self.views)
        ]

    def sentences(self) -> list[str]:
        path, sentences = [position.state for position in self.history()], []
        changes = np.diff(self.network.energy(path))
        for k, (action, neuron, message, overtaken) in enumerate(self.steps):
            if message is None:
                words = f"Neuron {neuron}: {step_in_words(path[k], path[k + 1], changes[k])}"
            else:
                verb = "hears" if action == "deliver" else "never hears"
                words = f"{neuron} {verb} that {message.sender} is {signed(message.symbol)}"
            sentences.append(
                words + f", which discards {counted(overtaken, 'older one')}" * bool(overtaken)
            )
        return sentences

    def frame(self) -> pd.DataFrame:
        """A row for the start, and one for each step."""
        path = [position.state for position in self.history()]
        rows: list[tuple[Any, ...]] = [("start", None, None)]
        rows += [(action, to, news and news.sender) for action, to, news, _ in self.steps]
        frame = pd.DataFrame(rows, columns=["action", "neuron", "sender"]).convert_dtypes()
        return frame.assign(state=path, energy=self.network.energy(path)).reset_index(names="step")

    def python(self) -> str:
        start = self.history()[0].state
        return (
            f"{script_opening(self.preset, self.tie)}"
            f"views = [list({start!r}) for _ in range(network.size)]  # of each neuron\n"
            f"{_WAKE_FUNCTION}{''.join(self._script_lines())}"
            f"worst = ns.worst_case(network, {start!r}{clamp_argument(self.preset)})\n\n"
            "print(*views, worst, sep='\\n')\n"
        ).replace("'", '"')

    def _script_lines(self) -> Iterator[str]:
        for action, neuron, message, _ in self.steps:
            if message is None:
                yield f"wake({neuron})\n"
            elif action == "deliver":
                yield f"views[{neuron}][{message.sender}] = {message.symbol!r}  # delivered\n"
            else:
                yield f"# a message from {message.sender} to {neuron} is lost\n"


class Adversary:
    """The worst case from an opening, as steps that the user can follow."""

    def __init__(self, opening: Position) -> None:
        self._opening, clamp = opening, PRESETS[opening.preset].clamp
        self.worst = ns.worst_case(opening.network, opening.state, clamp=clamp)

    def finding(self) -> str:
        if self.worst.delay is None:
            return (
                "From this start, every order settles if each message takes the same number of "
                f"turns, from 1 to {self.worst.max_delay}. In a turn, one neuron or none wakes."
            )
        return (
            f"One order never settles if each message takes {self.worst.delay} turns. With fewer, "
            "all settle. In a turn, one neuron or none wakes."
        )

    @functools.cached_property
    def positions(self) -> list[Position]:
        """From the opening until the loop closes. Without a worst case, only the opening."""
        position = self._opening
        if self.worst.delay is not None:
            for action, target in moves_of(self.worst.run(record=["wakes", "messages"])):
                if position.loop_start() is None:
                    position = position.after(action, target)
        return position.history()


def moves_of(run: ns.Run) -> list[tuple[Action, int]]:
    """A run's wakes and arrivals, for `Position.after`. In one instant, arrivals come first."""
    arrivals = run.messages.sort_values(["sent", "receiver"], ignore_index=True)["arrived"].dropna()
    wakes = run.wake_log[["time", "neuron"]].itertuples(index=False)
    moves: list[tuple[float, Action, Any]] = [(time, "deliver", k) for k, time in arrivals.items()]
    moves += [(time, "wake", neuron) for time, neuron in wakes]
    return [(action, target) for _, action, target in sorted(moves)]
