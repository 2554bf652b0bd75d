"""A tiny network whose neurons wake in an order of the user's choosing."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import neurosim as ns
from neurosim.lab.drawings import state_art
from neurosim.lab.presets import PRESETS, clamp_argument, diagram, network_of, script_opening
from neurosim.lab.words import OddsRow, fraction, listed, signed, step_in_words
from neurosim.plot.graph_layout import layout

_COLOURS = ("blue", "orange", "green", "purple", "sky", "vermilion", "yellow", "grey")


class _StateGraph(NamedTuple):
    odds: dict[str, dict[str, float]]  # from each state, of each end
    colours: dict[str, str]  # of each end
    drawing: dict[str, Any]


@functools.cache
def _state_graph(name: str, tie: str) -> _StateGraph:
    network = network_of(name, tie)
    exact = ns.exact(network, clamp=PRESETS[name].clamp)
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
    return _StateGraph(odds, colours, {"nodes": nodes, "edges": list(exact.to_networkx().edges)})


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
        return network_of(self.preset, self.tie)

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
        clamp = clamp_argument(self.preset)
        neurons, times = self._order
        return (
            f"{script_opening(self.preset, self.tie)}"
            f"order = ns.Order({neurons}, times={times})\n"
            f"run = ns.simulate(network, {self.start!r}, clock=order{clamp}, "
            "stop_early=False, record='wakes', seed=0)\n"
            f"odds = ns.exact(network{clamp}).absorption(run.state)\n\n"
            "print(run.wake_log, run.trajectory, odds, sep='\\n\\n')\n"
        ).replace("'", '"')

    def diagram(self) -> dict[str, Any]:
        """The neurons as they are now, and their links."""
        return diagram(self.preset, self.tie, [self.path[-1]] * self.network.size)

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
            change = energies[step + 1] - energies[step]
            sentences.append(f"{who}: {step_in_words(before, after, change)}")
        return sentences
