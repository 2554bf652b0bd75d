"""`exact`: every end, its probability and its basin; and the stationary law."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support import checks, display
from neurosim._support.arrays import Bits
from neurosim.model.clocks import POISSON, Clock, Poisson
from neurosim.model.links import INSTANT, Links, check_links, is_perfect
from neurosim.model.network import Network, NeuronsLike, check_network
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature
from neurosim.studies.ends import end_name
from neurosim.studies.exact import limits
from neurosim.studies.exact.absorbing import AbsorbingChain
from neurosim.studies.exact.graph import StateGraph, every_state, explore
from neurosim.studies.exact.loops import Fates
from neurosim.studies.exact.moves import Dynamics, dynamics_of
from neurosim.studies.exact.visits import stationary_law

if TYPE_CHECKING:
    import networkx

_MOST_NEURONS_SOLVED_FOR_DISPLAY = 8


class Exact:
    """The Markov chain of a network under one clock. Make it with `exact`.

    A question about one start explores only the states that it can reach. `attractors`, `basins`
    and `starts` cover all 2^N states. Ends have the names that `ensemble` gives them.
    """

    def __init__(self, dynamics: Dynamics, clock: Clock) -> None:
        self.network, self.clock, self.temperature = dynamics.network, clock, dynamics.temperature
        self._dynamics = dynamics
        self._latest: tuple[bytes, AbsorbingChain] | None = None

    def __repr__(self) -> str:
        return f"<Exact for {self.network.size:,} neurons, {self.clock}, T = {self.temperature:g}>"

    def _repr_html_(self) -> str:
        facts = {"neurons": self.network.size, "clock": self.clock, "temperature": self.temperature}
        if self.temperature or self.network.size > _MOST_NEURONS_SOLVED_FOR_DISPLAY:
            questions = "stationary()" if self.temperature else "absorption(start), attractors"
            return display.card("Exact", facts | {"ask for": questions})
        ends = self.attractors.drop(columns="states").join(self.basins)
        return display.card("Exact", facts, ends, "attractors and their basins")

    def __reduce__(self) -> tuple[Any, ...]:
        return Exact, (self._dynamics, self.clock)  # without the graphs explored so far

    def absorption(self, start: StateLike) -> "pd.Series[float]":
        """The probability of each end that `start` can reach, likeliest first."""
        chain = self._chain_from(start)
        chances = pd.Series(chain.absorption(0), self._end_names(chain), name="probability")
        return chances.sort_index().sort_values(ascending=False, kind="stable")

    def mean_time(self, start: StateLike) -> float:
        """The mean time from `start` to a fixed point, or to the first state of another end."""
        return float(self._chain_from(start).mean_times[0])

    @cached_property
    def attractors(self) -> pd.DataFrame:
        """A row per end, lowest energy first: kind, size, energy, states.

        `kind` is "fixed_point", "cycle" (whose period is its size), or "closed_set": states among
        which a random run wanders for ever. `energy` is the least of its states'.
        """
        chain = self._whole_chain
        ends = chain.end_of[chain.closed]
        sizes, energies = np.bincount(ends), np.full(chain.end_count, np.inf)
        np.minimum.at(
            energies,
            ends,
            self.network._symmetric_integers.energies(chain.graph.bits(chain.closed)),
        )
        wandering = "closed_set" if self._dynamics.is_random else "cycle"
        columns = {
            "kind": np.where(sizes == 1, "fixed_point", wandering),
            "size": sizes,
            "energy": energies,
            "states": [tuple(sorted(states)) for states in self._end_states(chain)],
        }
        return pd.DataFrame(columns, self._all_end_names).sort_values(["energy", "end"])

    @cached_property
    def basins(self) -> pd.DataFrame:
        """A row per end: its `share` of runs from a random start, and the number of starts from
        which it is `certain` and from which it is `possible`."""
        fates, chain = self._fates, self._whole_chain
        certain = np.bincount(fates.likeliest[fates.ends == 1], minlength=chain.end_count)
        columns = {"share": fates.shares, "certain": certain, "possible": fates.possible}
        return pd.DataFrame(columns, self._all_end_names).loc[self.attractors.index]

    @cached_property
    def starts(self) -> pd.DataFrame:
        """A row per state: order_dependent, ends, entropy, likeliest, probability, mean_time.

        `ends` counts those within reach, and `entropy` is that of the end, in bits.
        """
        fates, chain = self._fates, self._whole_chain
        columns = {
            "order_dependent": fates.ends > 1,
            "ends": fates.ends,
            "entropy": np.where(fates.ends > 1, fates.entropies, 0.0),
            "likeliest": self._all_end_names.take(fates.likeliest),
            "probability": np.where(fates.ends > 1, fates.chances, 1.0),
            "mean_time": chain.mean_times,
        }
        return pd.DataFrame(columns, pd.Index(self._strings(chain.graph.bits()), name="start"))

    def stationary(self, start: StateLike | None = None) -> "pd.Series[float]":
        """The share of time spent in each state in the long run; under `Sweep`, at whole times.

        `start` is needed only where it matters: to give clamped neurons their values, and at
        temperature 0 if there are several ends.
        """
        if self.temperature:
            states, graph = self._warm_graph(start, limits.MAX_MOVES)
            law = stationary_law(graph.weights.toarray())
        else:
            chain = self._whole_chain if start is None else self._chain_from(start)
            if start is None and chain.end_count > 1:
                raise ValueError(
                    f"at temperature 0 this network has {chain.end_count:,} ends, so the long run "
                    "depends on the start. Pass one, or a temperature above 0"
                )
            ends, states = chain.end_of[chain.closed], chain.graph.bits(chain.closed)
            law = chain.absorption(0)[ends]
            for end in np.flatnonzero(np.bincount(ends) > 1):
                members = chain.closed[ends == end]
                limits.check(len(members), limits.MAX_COMPONENT_SIZE, "states in one closed set")
                law[ends == end] *= stationary_law(
                    chain.graph.weights[members][:, members].toarray()
                )
        return pd.Series(law, pd.Index(self._strings(states), name="state"), name="probability")

    def to_networkx(self, start: StateLike | None = None) -> "networkx.DiGraph":
        """The state graph: all of it, or what `start` can reach.

        Nodes are state strings with their `energy`. An edge has the `neurons` that flip, and the
        `probability` that it is the next change. States do not have edges to themselves.
        """
        import networkx

        if self.temperature:
            states, graph = self._warm_graph(start, limits.MAX_EXPORTED_MOVES)
        else:
            starts = (
                self._all_states() if start is None else self.network._bits("start", start)[None]
            )
            graph = explore(self._dynamics, starts, limits.MAX_EXPORTED_MOVES)
            states = graph.bits()
        edges = graph.weights.tocoo()
        names, result = self._strings(states), networkx.DiGraph()
        for name, energy in zip(
            names, self.network._symmetric_integers.energies(states).tolist(), strict=True
        ):
            result.add_node(name, energy=energy)
        chances = edges.data / graph.weights.sum(axis=1)[edges.row]
        for origin, target, chance in zip(edges.row, edges.col, chances.tolist(), strict=True):
            flipped = tuple(np.flatnonzero(states[origin] != states[target]).tolist())
            result.add_edge(names[origin], names[target], neurons=flipped, probability=chance)
        return result

    def reaches_at_most(self, start: StateLike, count: int) -> bool:
        """Whether `to_networkx(start)` has at most so many nodes. It explores no more of them."""
        if self.temperature:
            return 1 << int(self._dynamics.free.sum()) <= count
        bits = self.network._bits("start", start)[None]
        try:
            explore(self._dynamics, bits, limits.MAX_EXPORTED_MOVES, count)
        except limits.TooLargeError:
            return False
        return True

    def _strings(self, states: Bits) -> list[str]:
        return self.network._coding.strings(states)

    def _end_states(self, chain: AbsorbingChain) -> list[list[str]]:
        groups: list[list[str]] = [[] for _ in range(chain.end_count)]
        names = self._strings(chain.graph.bits(chain.closed))
        for end, name in zip(chain.end_of[chain.closed].tolist(), names, strict=True):
            groups[end].append(name)
        return groups

    def _end_names(self, chain: AbsorbingChain) -> "pd.Index[str]":
        return pd.Index([end_name(states) for states in self._end_states(chain)], name="end")

    def _check_cold(self) -> None:
        if self.temperature:
            raise ValueError(
                f"above temperature 0 a run never ends; got temperature={self.temperature:g}. "
                "Ask for .stationary(), or use temperature 0"
            )

    def _chain_from(self, start: StateLike) -> AbsorbingChain:
        self._check_cold()
        bits = self.network._bits("start", start)
        if self._latest is None or self._latest[0] != bits.tobytes():
            self._latest = bits.tobytes(), AbsorbingChain(explore(self._dynamics, bits[None]))
        return self._latest[1]

    def _all_states(self) -> Bits:
        size = self.network.size
        _check_neurons(size, limits.MAX_STATES, "Ask about one start, to explore only its reach")
        return every_state(size)

    @cached_property
    def _whole_chain(self) -> AbsorbingChain:
        self._check_cold()
        return AbsorbingChain(explore(self._dynamics, self._all_states()))

    @cached_property
    def _all_end_names(self) -> "pd.Index[str]":
        return self._end_names(self._whole_chain)

    @cached_property
    def _fates(self) -> Fates:
        return self._whole_chain.fates()

    def _warm_graph(self, start: StateLike | None, most_moves: int) -> tuple[Bits, StateGraph]:
        """All states within reach, and their graph in terms of the free neurons alone."""
        network, clock, free = self.network, self.clock, np.flatnonzero(self._dynamics.free)
        _check_neurons(len(free), limits.MAX_COMPONENT_SIZE, "Clamp some")
        states = every_state(len(free))
        if len(free) == network.size:
            return states, explore(self._dynamics, states, most_moves)
        if start is None:
            raise ValueError(
                "neurons that are clamped or never wake take their values from a start"
            )
        whole = np.tile(network._bits("start", start), (len(states), 1))
        whole[:, free] = states
        if not len(free):
            return whole, explore(self._dynamics, whole)

        # To the free neurons, the others are only a change of threshold.
        weights = sparse.csr_array(network._numerators[free][:, free]).toarray() / network.divisor
        thresholds = weights.sum(axis=1) * network._coding.low - network.field(whole[0] == 1)[free]
        part = Network(weights, thresholds, units=network.units, strict=False)
        if isinstance(clock, Poisson):
            clock = Poisson(checks.per_neuron("rate", clock.rate, network.size)[free])
        return whole, explore(
            dynamics_of(part, clock, self.temperature, part._free_of(())), states, most_moves
        )


def _check_neurons(count: int, most_states: int, remedy: str) -> None:
    if count > (most := most_states.bit_length() - 1):
        reason = f"{count:,} neurons have 2^{count} states, and the limit is 2^{most}"
        raise limits.refuse(reason, remedy)


def exact(
    network: Network,
    *,
    clock: Clock = POISSON,
    temperature: float = 0,
    clamp: NeuronsLike = (),
    links: Links = INSTANT,
) -> Exact:
    """Answer questions about a network by calculation, where `ensemble` would sample.

    It covers `Poisson`, `Synchronous` and `Sweep` clocks, a constant temperature, and links without
    delay or loss. Clamped neurons take their values from the start that you ask about.
    """
    check_network(network)
    if not is_perfect(check_links(links)._channel(network._integers)):
        raise ValueError(
            "exact covers only links without delay or loss, where the state is all there is; "
            f"got {links}. Use ns.ensemble"
        )
    heat = check_temperature(temperature)
    if isinstance(heat, Schedule):
        raise ValueError(f"exact needs a constant temperature; got {heat}. Use ns.ensemble")
    return Exact(dynamics_of(network, clock, heat, network._free_of(clamp)), clock)
