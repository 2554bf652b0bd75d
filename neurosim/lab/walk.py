"""A tiny network whose neurons wake in an order of the user's choosing."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

import neurosim as ns
from neurosim.lab.drawings import state_art
from neurosim.lab.words import OddsRow, fraction, listed, signed
from neurosim.plot.graph_layout import layout

TIES = {"Goes high": "high", "Goes low": "low", "Keeps its state": "keep"}
_COLOURS = ("blue", "orange", "green", "purple", "sky", "vermilion", "yellow", "grey")


class Preset(NamedTuple):
    challenge: str
    start: str
    arguments: dict[str, Any]  # of `Network`
    clamp: tuple[int, ...] = ()


PRESETS = {
    "Three neurons, one memory": Preset(
        "It stores -+-. From ---, find one order that recalls it, and one that does not.",
        "---",
        {"weights": [[0, -1, 1], [-1, 0, -1], [1, -1, 0]], "divisor": 3},
    ),
    "Two rivals": Preset(
        "Each neuron wants to differ from the other. Wake one. Then reset, and wake both at once.",
        "++",
        {"weights": [[0, -1], [-1, 0]]},
    ),
    "Four pixels, three memories": Preset(
        "It stores ++--, +-+- and +--+. From +++-, the first neuron to flip decides the end.",
        "+++-",
        {"weights": (np.eye(4, dtype=int) - 1).tolist(), "divisor": 4, "shape": (2, 2)},
    ),
    "OR gate": Preset(
        "Neurons 0 and 1 are clamped inputs. Under which rule for ties is neuron 2 their OR?",
        "+--",
        {"weights": [[0, -1, 1], [-1, 0, 1], [1, 1, 0]], "divisor": 3},
        clamp=(0, 1),
    ),
    "Two rooks": Preset(
        "Place two rooks on four squares so that neither attacks. Does waking all at once work?",
        "0000",
        {
            "weights": [[0, -2, -2, 0], [-2, 0, 0, -2], [-2, 0, 0, -2], [0, -2, -2, 0]],
            "thresholds": -1,
            "units": "binary",
            "shape": (2, 2),
        },
    ),
}


class _StateGraph(NamedTuple):
    network: ns.Network
    odds: dict[str, dict[str, float]]  # from each state, of each end
    colours: dict[str, str]  # of each end
    drawing: dict[str, Any]


@functools.cache
def _state_graph(name: str, tie: str) -> _StateGraph:
    preset = PRESETS[name]
    network = ns.Network(**preset.arguments, tie=tie)
    exact = ns.exact(network, clamp=preset.clamp)
    places = layout(exact)
    odds: dict[str, Any] = {state: exact.absorption(state).to_dict() for state in places.index}
    ends = places.loc[exact.attractors.index].sort_values("x").index
    colours = dict(zip(ends, _COLOURS, strict=False))
    nodes = [
        {
            "state": state,
            "picture": state_art(network, state),
            "x": x,
            "energy": round(energy, 9),
            "level": fraction(energy),
            "isEnd": state in colours,
            "endOdds": [(colours[end], odds[state][end]) for end in colours if end in odds[state]],
        }
        for state, x, energy in zip(places.index, places["x"], places["energy"], strict=True)
    ]
    return _StateGraph(
        network, odds, colours, {"nodes": nodes, "edges": list(exact.to_networkx().edges)}
    )


@dataclass(frozen=True)
class Walk:
    """A start, and the groups of neurons that woke at t = 1, 2, ..."""

    preset: str
    start: str
    tie: str = "high"
    wakes: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, preset: str, tie: str = "high") -> Self:
        return cls(preset, PRESETS[preset].start, tie)

    def then(self, *neurons: int) -> Self:
        return replace(self, wakes=(*self.wakes, tuple(sorted(neurons))))

    @property
    def network(self) -> ns.Network:
        return self._graph.network

    @property
    def clamp(self) -> tuple[int, ...]:
        return PRESETS[self.preset].clamp

    @property
    def _graph(self) -> _StateGraph:
        return _state_graph(self.preset, self.tie)

    @property
    def _order(self) -> tuple[list[int], list[int]]:
        """Who wakes, and when."""
        times = [time for time, group in enumerate(self.wakes, 1) for _ in group]
        return [neuron for group in self.wakes for neuron in group], times

    @functools.cached_property
    def run(self) -> ns.Run:
        order = ns.Order(*self._order)
        return ns.simulate(
            self.network,
            self.start,
            clock=order,
            clamp=self.clamp,
            stop_early=False,
            record="wakes",
            seed=0,
        )

    @functools.cached_property
    def path(self) -> list[str]:
        """The start, and the state after each step."""
        states = self.run.states(range(len(self.wakes) + 1)).to_numpy()
        return [self.network.format(state) for state in states]

    def python(self) -> str:
        arguments = PRESETS[self.preset].arguments | {"tie": self.tie}
        lines = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
        clamp = f", clamp={list(self.clamp)}" if self.clamp else ""
        neurons, times = self._order
        return (
            "import neurosim as ns\n\n"
            f"network = ns.Network(\n{lines})\n"
            f"order = ns.Order({neurons}, times={times})\n"
            f"run = ns.simulate(network, {self.start!r}, clock=order{clamp}, "
            "stop_early=False, record='wakes', seed=0)\n"
            f"odds = ns.exact(network{clamp}).absorption(run.state)\n\n"
            "print(run.wake_log, run.trajectory, odds, sep='\\n\\n')\n"
        ).replace("'", '"')

    def diagram(self) -> dict[str, Any]:
        """The neurons as they are now, and their links."""
        network, state = self.network, self.path[-1]
        everyone, weights = range(network.size), np.asarray(network.weights)
        neurons = [
            {
                "symbol": state[neuron],
                "isHigh": state[neuron] in "+1",
                "field": fraction(field),
                "threshold": fraction(network.thresholds[neuron])
                if network.thresholds.any()
                else "",
                "isClamped": neuron in self.clamp,
                "wouldFlip": neuron not in self.clamp
                and not network.is_stable(state, clamp=[k for k in everyone if k != neuron]),
            }
            for neuron, field in enumerate(network.field(state))
        ]
        links = [
            {
                "ends": [i, j],
                "weight": fraction(weights[i, j]),
                "isNegative": bool(weights[i, j] < 0),
            }
            for i, j in np.argwhere(np.triu(weights)).tolist()
        ]
        return {"neurons": neurons, "links": links}

    def graph(self) -> dict[str, Any]:
        return self._graph.drawing | {"path": self.path}

    def headline(self) -> str:
        state = self.path[-1]
        stable = ": an end" if state in self._graph.colours else ""
        return f"State {signed(state)}, energy {fraction(self.run.energy)}{stable}"

    def odds_rows(self) -> list[OddsRow]:
        """The exact odds of each end, if neurons woke at random from here on."""
        return [
            OddsRow(
                label=signed(end),
                note=f"E = {fraction(self.network.energy(end))}",
                pictures=[state_art(self.network, end)],
                share=share,
                colour=self._graph.colours[end],
            )
            for end, share in self._graph.odds[self.path[-1]].items()
        ]

    def steps(self) -> list[str]:
        """A sentence for each step."""
        sentences, energies = [], self.network.energy(self.path)
        for step, group in enumerate(self.wakes):
            before, after = self.path[step : step + 2]
            who = f"Neuron{'s' * (len(group) > 1)} {listed(group)}"
            change = round(energies[step + 1] - energies[step], 9)
            trend = f"{'rises' if change > 0 else 'falls'} by {fraction(abs(change))}"
            news = (
                f"energy {trend if change else 'stays level'}\n{signed(before)} → {signed(after)}"
            )
            sentences.append(f"{who}: {'no change' if before == after else news}")
        return sentences
