"""`exact`: attractors, their probabilities and basins, and the stationary distribution."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from neurosim._support import checks, display
from neurosim._support.arrays import Bits
from neurosim._support.limits import TooLargeError
from neurosim.model.clocks import POISSON, Clock, Poisson, Synchronous, check_clock
from neurosim.model.links import INSTANT, AnyLinks, Links, check_links
from neurosim.model.network import Network, check_network
from neurosim.model.pathways import Pathways, check_pathways
from neurosim.model.population import ORDINARY, Neurons, Population
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature
from neurosim.studies.exact import limits
from neurosim.studies.exact.absorbing import AbsorbingChain
from neurosim.studies.exact.graph import StateGraph, every_state, explore
from neurosim.studies.exact.link_chains import Law, absorbing_chain, thermal_law
from neurosim.studies.exact.link_moves import LinkDynamics, StagedSynchronousDynamics, with_links
from neurosim.studies.exact.loops import AbsorptionTable
from neurosim.studies.exact.moves import Dynamics, dynamics_of
from neurosim.studies.exact.visits import stationary_distribution

if TYPE_CHECKING:
    import networkx

_MOST_NEURONS_SOLVED_FOR_DISPLAY = 8
_LEAST_TOLERANCE = 1e-12
_OTHER_CALLS = (
    "With delay or loss, these states include the views and the messages in flight. "
    "ns.guarantee may still prove that timing cannot matter, and ns.fixed_points lists the "
    "stable states"
)


class Exact:
    """The Markov chain of a network under one clock and one kind of link. Make it with `exact`.

    An *end* is an attractor: a set of states that a run never leaves. Ends have the same names as
    in `ensemble`.

    A question about one start explores only the states that this start can reach. `attractors`,
    `basins` and `starts` cover all 2^N states. Above temperature 0 a run never ends, so ask for
    `stationary` or `to_networkx` there.

    With delay or loss, the chain's state also has the views and the messages in flight. A start
    has true views and no messages, as in a simulation. Answers name only the neurons' states.

    Attributes
    ----------
    network, clock, links, temperature, tolerance
        As given to `exact`.

    Examples
    --------
    >>> answers = ns.exact(ns.hebb(["-+-"]))
    >>> answers.attractors.index.tolist()
    ['+-+', '-+-']
    >>> answers.mean_time("---")
    1.0
    """

    def __init__(self, dynamics: Dynamics, clock: Clock, links: Links, tolerance: float) -> None:
        self.network, self.clock, self.temperature = dynamics.network, clock, dynamics.temperature
        self.links, self.tolerance, self._dynamics = links, tolerance, dynamics
        self._link_dynamics = dynamics if isinstance(dynamics, LinkDynamics) else None
        self._latest: tuple[bytes, AbsorbingChain] | None = None
        self._latest_law: tuple[bytes, Law] | None = None

    def __repr__(self) -> str:
        model = f"{self.clock}" if self.links == INSTANT else f"{self.clock}, {self.links}"
        return f"<Exact for {self.network.size:,} neurons, {model}, T = {self.temperature:g}>"

    def _repr_html_(self) -> str:
        facts = {"neurons": self.network.size, "clock": self.clock, "temperature": self.temperature}
        if self.links != INSTANT:
            facts["links"] = self.links
        is_large = self._link_dynamics or self.network.size > _MOST_NEURONS_SOLVED_FOR_DISPLAY
        if self.temperature or is_large:
            questions = "stationary()" if self.temperature else "absorption(start), attractors"
            return display.card("Exact", facts | {"ask for": questions})
        ends = self.attractors.drop(columns="states").join(self.basins)
        return display.card("Exact", facts, ends, "attractors and their basins")

    def __reduce__(self) -> tuple[Any, ...]:
        # The graphs explored so far are left out.
        return Exact, (self._dynamics, self.clock, self.links, self.tolerance)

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
        probabilities = pd.Series(chain.absorption(), self._end_names(chain), name="probability")
        return probabilities.sort_index().sort_values(ascending=False, kind="stable")

    def mean_time(self, start: StateLike) -> float:
        """The mean time that a run from `start` takes to reach an end (its absorption time).

        Parameters
        ----------
        start : state

        Returns
        -------
        float
            The mean time of the run's last flip, which is `Run.time`. Messages that arrive later
            do not count. A run that flips for ever counts until it enters its cycle or closed set.
        """
        return float(self._chain_from(start).mean_times[0])

    def left_out(self, start: StateLike | None = None) -> float:
        """How much probability the answers leave out. It is 0 unless delays are exponential.

        Exponential delays put no bound on the messages in flight, so the chain has to be cut.

        Parameters
        ----------
        start : state, optional
            The start of the question. Without it, the result covers every start.

        Returns
        -------
        float
            At most `tolerance`. At temperature 0, it is the probability that a run passes the cut,
            so no probability of an end is too low by more than this. Above 0, it is the share of
            time for which the cut can disturb a run, which limits the error of `stationary`.

        Examples
        --------
        >>> answers = ns.exact(ns.hebb(["-+-"]), links=ns.Links(delay=ns.Exponential(1)))
        >>> 0 < answers.left_out("---") <= 1e-6
        True
        """
        if not (self._link_dynamics and self._link_dynamics.is_unbounded):
            if start is not None:
                self.network._bits("start", start)
            return 0.0
        if self.temperature:
            return self._thermal_law(self._link_dynamics, start).left_out
        chain = self._whole_chain if start is None else self._chain_from(start)
        return chain.left_out * chain.graph.start_count

    @cached_property
    def attractors(self) -> pd.DataFrame:
        """A row per end, lowest energy first: kind, size, energy, states.

        `kind` is "fixed_point", "stale", "cycle" or "closed_set". A stale end is a state that is
        not stable, but where lost messages can leave a run for good. A closed set is a group of
        states among which a random run moves for ever. `size` is the number of different states.
        For a cycle without delay, that is its period. `energy` is the lowest among those states.
        """
        chain, integers = self._whole_chain, self.network._arithmetic
        ends, states = chain.end_states()
        sizes, energies = np.bincount(ends), np.full(chain.end_count, np.inf)
        np.minimum.at(energies, ends, self.network.energy(states == 1))
        is_stale = np.zeros(chain.end_count, bool)
        if self.links.loss:
            free = self._dynamics.free
            is_stale[ends] = integers.has_unstable_neuron(states, integers.sums(states), free)
        larger_kind = "closed_set" if self._dynamics.is_random else "cycle"
        columns = {
            "kind": np.select([sizes > 1, is_stale], [larger_kind, "stale"], "fixed_point"),
            "size": sizes,
            "energy": energies,
            "states": [tuple(sorted(states)) for states in chain.end_strings(self._strings)],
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
            "mean_time": chain.mean_times[: len(table.ends)],
        }
        return pd.DataFrame(columns, pd.Index(self._strings(self._all_states()), name="start"))

    def stationary(self, start: StateLike | None = None) -> "pd.Series[float]":
        """The stationary distribution: the share of time spent in each state in the long run.

        Under the `Sweep` clock, only the states at whole times count.

        Parameters
        ----------
        start : state, optional
            Needed only if the answer depends on it. That is so if some neurons are clamped, if
            every message is lost, or if the temperature is 0 and the network has several ends.

        Returns
        -------
        Series
            Probabilities, indexed by state.
        """
        if self.temperature and self._link_dynamics:
            states, distribution, _ = self._thermal_law(self._link_dynamics, start)
        elif self.temperature:
            states, graph = self._thermal_graph(start, limits.MAX_MOVES)
            distribution = stationary_distribution(graph.weights.toarray())
        else:
            chain = self._whole_chain if start is None else self._chain_from(start)
            if start is None and chain.long_run_count > 1:
                raise ValueError(
                    f"at temperature 0 this network has {chain.long_run_count:,} ends, so the long "
                    "run depends on the start. Pass a start, or use a temperature above 0"
                )
            states, distribution = chain.long_run()
        return pd.Series(
            distribution, pd.Index(self._strings(states), name="state"), name="probability"
        )

    def to_networkx(self, start: StateLike | None = None) -> "networkx.DiGraph":
        """The graph of the transitions between states, for NetworkX.

        It is refused if delay or loss makes the next move depend on more than the state.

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

        self._require_true_views()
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
        self._require_true_views()
        if self.temperature:
            return 1 << int(self._dynamics.free.sum()) <= count
        bits = self.network._bits("start", start)[None]
        try:
            explore(self._dynamics, bits, limits.MAX_EXPORTED_MOVES, count)
        except TooLargeError:
            return False
        return True

    def _strings(self, states: Bits) -> list[str]:
        return self.network._coding.strings(states)

    def _end_names(self, chain: AbsorbingChain) -> "pd.Index[str]":
        return pd.Index(chain.end_names(self._strings), name="end")

    def _require_true_views(self) -> None:
        if self._link_dynamics:
            raise ValueError(
                f"there is no state graph under {self.links}, because the next flip depends on "
                "views and messages as well as on the state. Leave out links=, or show the odds "
                "of each end with ns.plot.outcomes"
            )

    def _explore(self, starts: Bits) -> AbsorbingChain:
        if self._link_dynamics:
            with limits.advising(_OTHER_CALLS):
                return absorbing_chain(self._link_dynamics, starts, self.tolerance)
        try:
            return AbsorbingChain(explore(self._dynamics, starts))
        except TooLargeError:
            share = self.clock.probability if isinstance(self.clock, Synchronous) else 1
            if share == 1 or self._dynamics.free.sum() > limits.MAX_STAGED_NEURONS:
                raise
        return absorbing_chain(StagedSynchronousDynamics(self._dynamics, share), starts, 0)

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
            self._latest = bits.tobytes(), self._explore(bits[None])
        return self._latest[1]

    def _all_states(self) -> Bits:
        size = self.network.size
        _check_neurons(size, limits.MAX_STATES, "Ask about one start, as in absorption(start)")
        return every_state(size)

    @cached_property
    def _whole_chain(self) -> AbsorbingChain:
        self._require_zero_temperature()
        return self._explore(self._all_states())

    @cached_property
    def _all_end_names(self) -> "pd.Index[str]":
        return self._end_names(self._whole_chain)

    @cached_property
    def _absorption_table(self) -> AbsorptionTable:
        return self._whole_chain.absorption_table()

    def _thermal_states(self, start: StateLike | None) -> Bits:
        """Every state of the free neurons. The others have their values in the start."""
        network, free = self.network, np.flatnonzero(self._dynamics.free)
        _check_neurons(len(free), limits.MAX_COMPONENT_SIZE, "Clamp some neurons")
        if start is None and len(free) < network.size:
            raise ValueError(
                "neurons that are clamped or never wake take their values from a start; pass one"
            )
        bits = np.zeros(network.size, np.int8) if start is None else network._bits("start", start)
        states = np.tile(bits, (1 << len(free), 1))
        states[:, free] = every_state(len(free))
        return states

    def _thermal_law(self, dynamics: LinkDynamics, start: StateLike | None) -> Law:
        starts = self._thermal_states(start)
        if self.links.loss == 1:
            if start is None:
                raise ValueError(
                    "if every message is lost, the views stay those of the start; pass one"
                )
            starts = self.network._bits("start", start)[None]
        if self._latest_law is None or self._latest_law[0] != starts.tobytes():
            self._latest_law = starts.tobytes(), thermal_law(dynamics, starts, self.tolerance)
        return self._latest_law[1]

    def _thermal_graph(self, start: StateLike | None, most_moves: int) -> tuple[Bits, StateGraph]:
        """Above temperature 0: all reachable states, and their graph over the free neurons only."""
        network, clock, free = self.network, self.clock, np.flatnonzero(self._dynamics.free)
        whole = self._thermal_states(start)
        states = every_state(len(free))
        if len(free) in (0, network.size) or not network._has_matrix:
            return whole, explore(self._dynamics, whole, most_moves)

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


def _modelled(network: Network, neurons: Neurons, links: AnyLinks, pathways: Pathways) -> Links:
    """The links, once all that the Markov chain has no place for is refused."""
    if not Population(network, neurons).is_ordinary:
        obstacle = f"neurons={checks.show(neurons)}"
    elif check_pathways(pathways, network):
        obstacle = "pathways"
    elif not isinstance(links, Links):
        obstacle = "Groups"
    elif links.every:
        obstacle = "Links(every=...)"
    else:
        return links
    raise ValueError(f"exact cannot model {obstacle}. Use ns.ensemble or ns.sample")


def exact(
    network: Network,
    *,
    clock: Clock = POISSON,
    temperature: float = 0,
    clamp: NeuronsLike = (),
    links: AnyLinks = INSTANT,
    tolerance: float = 1e-6,
    neurons: Neurons = ORDINARY,
    pathways: Pathways = (),
) -> Exact:
    """Calculate where a network goes and with what probability, where `ensemble` would sample.

    The states of the network, with its views and messages in flight, form a Markov chain. This
    solves that chain: as an absorbing chain at temperature 0, and for its stationary distribution
    at any temperature. Under Poisson clocks on instant links, the chain is Glauber dynamics.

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
        Any loss, and either way to announce. Delays must be `Exponential` under Poisson clocks,
        and fixed under `Synchronous` and `Sweep`.
    tolerance : float
        The most probability that an answer may leave out. Only exponential delays leave out any:
        their chain is infinite, and is cut (finite state projection). See `Exact.left_out`.
    neurons, pathways
        Anything but ordinary neurons without pathways is refused, as are `Groups` and `every`.

    Returns
    -------
    Exact
        It calculates each answer when you ask for it. A question with too many states raises
        `TooLargeError`. That happens from about 20 neurons that change, or 5 with lossy links.

    Examples
    --------
    >>> three = ns.hebb(["-+-"])
    >>> ns.exact(three).absorption("---").to_dict()
    {'+-+': 0.5, '-+-': 0.5}
    >>> round(float(ns.exact(three, temperature=1).stationary()["-+-"]), 3)
    0.279
    >>> lossy = ns.exact(ns.hebb(["+-"]), links=ns.Links(loss=0.3))
    >>> lossy.absorption("++").round(3).to_dict()
    {'+-': 0.455, '-+': 0.455, '--': 0.09}
    """
    check_network(network)
    clock, links = check_clock(clock, network), check_links(links, network)
    links = _modelled(network, neurons, links, pathways)
    if links != INSTANT:
        network._require_matrix("exact with delay or loss")
    tolerance = checks.number("tolerance", tolerance, least=_LEAST_TOLERANCE, most=0.1)
    checked_temperature = check_temperature(temperature)
    if isinstance(checked_temperature, Schedule):
        raise ValueError(
            f"exact needs a constant temperature; got {checked_temperature}. Use ns.ensemble"
        )
    instant = dynamics_of(network, clock, checked_temperature, network._free_of(clamp))
    with limits.advising(_OTHER_CALLS):
        return Exact(with_links(instant, clock, links), clock, links, tolerance)
