"""`exact`: attractors, their probabilities and basins, and the stationary distribution."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support import checks, display
from neurosim._support.arrays import Bits
from neurosim.model.clocks import POISSON, Clock, Poisson
from neurosim.model.links import INSTANT, Links, check_links, is_perfect
from neurosim.model.network import Network, check_network
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature
from neurosim.studies.ends import end_name
from neurosim.studies.exact import limits
from neurosim.studies.exact.absorbing import AbsorbingChain
from neurosim.studies.exact.graph import StateGraph, every_state, explore
from neurosim.studies.exact.loops import AbsorptionTable
from neurosim.studies.exact.moves import Dynamics, dynamics_of
from neurosim.studies.exact.visits import stationary_distribution

if TYPE_CHECKING:
    import networkx

_MOST_NEURONS_SOLVED_FOR_DISPLAY = 8


class Exact:
    """The Markov chain of a network's states under one clock. Make it with `exact`.

    An *end* is an attractor: a set of states that a run never leaves. Ends have the same names as
    in `ensemble`.

    A question about one start explores only the states that this start can reach. `attractors`,
    `basins` and `starts` cover all 2^N states. Above temperature 0 a run never ends, so ask for
    `stationary` or `to_networkx` there.

    Attributes
    ----------
    network, clock, temperature
        As given to `exact`.

    Examples
    --------
    >>> answers = ns.exact(ns.hebb(["-+-"]))
    >>> answers.attractors.index.tolist()
    ['+-+', '-+-']
    >>> answers.mean_time("---")
    1.0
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
        """The probability that a run from `start` reaches each end (its absorption probability).

        Parameters
        ----------
        start : state

        Returns
        -------
        Series
            Indexed by end, with the most probable first. Ends that cannot be reached are left out.
        """
        chain = self._chain_from(start)
        probabilities = pd.Series(chain.absorption(0), self._end_names(chain), name="probability")
        return probabilities.sort_index().sort_values(ascending=False, kind="stable")

    def mean_time(self, start: StateLike) -> float:
        """The mean time that a run from `start` takes to reach an end (its absorption time).

        Parameters
        ----------
        start : state

        Returns
        -------
        float
            The mean time until the run is at a fixed point, or first enters a cycle or closed set.
        """
        return float(self._chain_from(start).mean_times[0])

    @cached_property
    def attractors(self) -> pd.DataFrame:
        """A row per end, lowest energy first: kind, size, energy, states.

        `kind` is "fixed_point", "cycle" or "closed_set". A closed set is a group of states among
        which a random run moves for ever. `size` is the number of states, which for a cycle is its
        period. `energy` is the lowest energy among those states.
        """
        chain = self._whole_chain
        ends = chain.end_of[chain.closed]
        sizes, energies = np.bincount(ends), np.full(chain.end_count, np.inf)
        np.minimum.at(energies, ends, self.network.energy(chain.graph.bits(chain.closed) == 1))
        larger_kind = "closed_set" if self._dynamics.is_random else "cycle"
        columns = {
            "kind": np.where(sizes == 1, "fixed_point", larger_kind),
            "size": sizes,
            "energy": energies,
            "states": [tuple(sorted(states)) for states in self._end_states(chain)],
        }
        return pd.DataFrame(columns, self._all_end_names).sort_values(["energy", "end"])

    @cached_property
    def basins(self) -> pd.DataFrame:
        """The size of each end's basin of attraction: share, certain, possible.

        `share` is the probability that a run from a random start reaches the end. `certain` counts
        the starts that always reach it, and `possible` counts the starts that can reach it.
        """
        table, chain = self._absorption_table, self._whole_chain
        certain = np.bincount(table.likeliest[table.ends == 1], minlength=chain.end_count)
        columns = {"share": table.shares, "certain": certain, "possible": table.possible}
        return pd.DataFrame(columns, self._all_end_names).loc[self.attractors.index]

    @cached_property
    def starts(self) -> pd.DataFrame:
        """A row per state: order_dependent, ends, entropy, likeliest, probability, mean_time.

        `ends` counts the ends that a run from this state can reach, and `order_dependent` is true
        if there are several. `entropy` is that of the distribution over ends, in bits. `likeliest`
        names the most probable end, and `probability` is its probability.
        """
        table, chain = self._absorption_table, self._whole_chain
        columns = {
            "order_dependent": table.ends > 1,
            "ends": table.ends,
            "entropy": np.where(table.ends > 1, table.entropies, 0.0),
            "likeliest": self._all_end_names.take(table.likeliest),
            "probability": np.where(table.ends > 1, table.probabilities, 1.0),
            "mean_time": chain.mean_times,
        }
        return pd.DataFrame(columns, pd.Index(self._strings(chain.graph.bits()), name="start"))

    def stationary(self, start: StateLike | None = None) -> "pd.Series[float]":
        """The stationary distribution: the share of time spent in each state in the long run.

        Under the `Sweep` clock, only the states at whole times count.

        Parameters
        ----------
        start : state, optional
            Needed only if the answer depends on it. That is so if some neurons are clamped, or if
            the temperature is 0 and the network has several ends.

        Returns
        -------
        Series
            Probabilities, indexed by state.
        """
        if self.temperature:
            states, graph = self._thermal_graph(start, limits.MAX_MOVES)
            distribution = stationary_distribution(graph.weights.toarray())
        else:
            chain = self._whole_chain if start is None else self._chain_from(start)
            if start is None and chain.end_count > 1:
                raise ValueError(
                    f"at temperature 0 this network has {chain.end_count:,} ends, so the long run "
                    "depends on the start. Pass a start, or use a temperature above 0"
                )
            ends, states = chain.end_of[chain.closed], chain.graph.bits(chain.closed)
            distribution = chain.absorption(0)[ends]
            for end in np.flatnonzero(np.bincount(ends) > 1):
                members = chain.closed[ends == end]
                limits.check(len(members), limits.MAX_COMPONENT_SIZE, "states in one closed set")
                distribution[ends == end] *= stationary_distribution(
                    chain.graph.weights[members][:, members].toarray()
                )
        return pd.Series(
            distribution, pd.Index(self._strings(states), name="state"), name="probability"
        )

    def to_networkx(self, start: StateLike | None = None) -> "networkx.DiGraph":
        """The graph of the transitions between states, for NetworkX.

        Parameters
        ----------
        start : state, optional
            Include only the states that this one can reach. By default, include all states.

        Returns
        -------
        networkx.DiGraph
            Each node is a state string, and has an `energy`. Each edge has the `neurons` that flip,
            and the `probability` that this is the next change. No state has an edge to itself.
        """
        import networkx

        if self.temperature:
            states, graph = self._thermal_graph(start, limits.MAX_EXPORTED_MOVES)
        else:
            starts = (
                self._all_states() if start is None else self.network._bits("start", start)[None]
            )
            graph = explore(self._dynamics, starts, limits.MAX_EXPORTED_MOVES)
            states = graph.bits()
        edges = graph.weights.tocoo()
        names, result = self._strings(states), networkx.DiGraph()
        for name, energy in zip(names, self.network.energy(states == 1).tolist(), strict=True):
            result.add_node(name, energy=energy)
        probabilities = edges.data / graph.weights.sum(axis=1)[edges.row]
        for origin, target, probability in zip(
            edges.row, edges.col, probabilities.tolist(), strict=True
        ):
            flipped = tuple(np.flatnonzero(states[origin] != states[target]).tolist())
            result.add_edge(names[origin], names[target], neurons=flipped, probability=probability)
        return result

    def reaches_at_most(self, start: StateLike, count: int) -> bool:
        """Whether `to_networkx(start)` would have at most `count` nodes.

        The search stops at that many states, so this is quick even if the graph is huge.

        Parameters
        ----------
        start : state
        count : int

        Returns
        -------
        bool
        """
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

    def _require_zero_temperature(self) -> None:
        if self.temperature:
            raise ValueError(
                f"above temperature 0 a run never ends; got temperature={self.temperature:g}. "
                "Ask for .stationary(), or use temperature 0"
            )

    def _chain_from(self, start: StateLike) -> AbsorbingChain:
        self._require_zero_temperature()
        bits = self.network._bits("start", start)
        if self._latest is None or self._latest[0] != bits.tobytes():
            self._latest = bits.tobytes(), AbsorbingChain(explore(self._dynamics, bits[None]))
        return self._latest[1]

    def _all_states(self) -> Bits:
        size = self.network.size
        _check_neurons(size, limits.MAX_STATES, "Ask about one start, as in absorption(start)")
        return every_state(size)

    @cached_property
    def _whole_chain(self) -> AbsorbingChain:
        self._require_zero_temperature()
        return AbsorbingChain(explore(self._dynamics, self._all_states()))

    @cached_property
    def _all_end_names(self) -> "pd.Index[str]":
        return self._end_names(self._whole_chain)

    @cached_property
    def _absorption_table(self) -> AbsorptionTable:
        return self._whole_chain.absorption_table()

    def _thermal_graph(self, start: StateLike | None, most_moves: int) -> tuple[Bits, StateGraph]:
        """Above temperature 0: all reachable states, and their graph over the free neurons only."""
        network, clock, free = self.network, self.clock, np.flatnonzero(self._dynamics.free)
        _check_neurons(len(free), limits.MAX_COMPONENT_SIZE, "Clamp some neurons")
        states = every_state(len(free))
        if len(free) == network.size:
            return states, explore(self._dynamics, states, most_moves)
        if start is None:
            raise ValueError(
                "neurons that are clamped or never wake take their values from a start; pass one"
            )
        whole = np.tile(network._bits("start", start), (len(states), 1))
        whole[:, free] = states
        if not len(free):
            return whole, explore(self._dynamics, whole)

        # A clamped neuron adds a constant to each field, so it can be folded into the thresholds.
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
    """Calculate where a network goes and with what probability, where `ensemble` would sample.

    With instant, lossless links, the states of the network form a Markov chain. This solves that
    chain: as an absorbing chain at temperature 0, and for its stationary distribution at any
    temperature. Under Poisson clocks, the chain is Glauber dynamics.

    Parameters
    ----------
    network : Network
    clock : Poisson, Synchronous or Sweep
        Says which neurons update when.
    temperature : float
        A constant. Schedules are refused.
    clamp : neurons
        These keep the values that they have in the start that you ask about.
    links : Links
        Links with delay or loss are refused.

    Returns
    -------
    Exact
        It calculates each answer when you ask for it. A question with too many states (from
        about 20 neurons that change) raises `TooLargeError`.

    Examples
    --------
    >>> three = ns.hebb(["-+-"])
    >>> ns.exact(three).absorption("---").to_dict()
    {'+-+': 0.5, '-+-': 0.5}
    >>> round(float(ns.exact(three, temperature=1).stationary()["-+-"]), 3)
    0.279
    """
    check_network(network)
    if not is_perfect(check_links(links, network)._channel(network._integers)):
        raise ValueError(
            "exact covers only links without delay or loss, because only then do the states form "
            f"a Markov chain; got {links}. Use ns.ensemble"
        )
    checked_temperature = check_temperature(temperature)
    if isinstance(checked_temperature, Schedule):
        raise ValueError(
            f"exact needs a constant temperature; got {checked_temperature}. Use ns.ensemble"
        )
    return Exact(dynamics_of(network, clock, checked_temperature, network._free_of(clamp)), clock)
