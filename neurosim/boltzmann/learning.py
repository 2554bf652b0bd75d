"""Learning from the difference between a clamped and a free phase."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks, limits
from neurosim._support.arrays import Bits, Flags, Floats, Ints
from neurosim.boltzmann.cycle import Phases, Update
from neurosim.boltzmann.fit import Fit, check_inputs, visible_rows
from neurosim.discrete import seeds
from neurosim.discrete.matrices import LARGEST, square_matrix
from neurosim.discrete.ticks import SHORTEST_TIME, duration, to_tick, to_time
from neurosim.model.clocks import POISSON, Clock, check_clock
from neurosim.model.links import INSTANT, AnyLinks, check_links
from neurosim.model.network import Network
from neurosim.model.population import ORDINARY, Neurons, Population
from neurosim.model.selections import NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature, levels_of
from neurosim.studies.sampling import time_averages
from neurosim.studies.sampling.averaging import check_window

MAX_CYCLES, MAX_VALUES = 1_000_000, 20_000_000  # the second counts the starts of one cycle
RULES, FREE_STARTS = ("gradient", "sign"), ("patterns", "random")

# The first weights and the rate. Binary units need four times the weights for the same effect.
_USUAL = {"spin": (0.5, 0.5), "binary": (2.0, 4.0)}
_RUNS_PER_PHASE = 32
_MOST_SCORED = 14  # neurons for which the history has the exact divergence


@dataclass(frozen=True, eq=False, repr=False)
class Learning:
    """A Boltzmann machine that has learnt, and the history of its learning.

    `learn` returns it. `network` is the machine, with its visible neurons first.

    Examples
    --------
    >>> learning = ns.boltzmann.learn(["++", "--"], cycles=20, seed=0)
    >>> learning.cycles, list(learning.history)
    (20, ['cycle', 'mismatch', 'largest_weight', 'divergence'])
    """

    network: Network
    seed: int
    _rows: list[dict[str, Any]]
    _fit: Fit | None  # if the machine is small enough to score
    _matrices: list[Floats]  # after each cycle, if there is a fit

    @property
    def cycles(self) -> int:
        """The number of learning cycles that were played."""
        return len(self._rows)

    @property
    def solved(self) -> bool | None:
        """The last value that `watch` gave for "solved", or None if it gave none."""
        verdict = self._rows[-1].get("solved")
        return None if verdict is None else bool(verdict)

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row per cycle: cycle, mismatch, largest_weight, the columns of `watch`, and divergence.

        `mismatch` is the mean size of the differences between the two phases. The other columns
        describe the machine after the cycle. `divergence` is exact, so it is there only for a
        machine of up to 14 neurons.
        """
        frame = pd.DataFrame(self._rows)
        if self._fit and "divergence" not in frame:
            machines = (_machine(matrix, self.network) for matrix in self._matrices)
            frame["divergence"] = list(map(self._fit.divergence, machines))
        return frame

    def __repr__(self) -> str:
        verdict = {None: "", True: "solved, ", False: "not solved, "}[self.solved]
        score = f"divergence {self._fit.divergence(self.network):.3g} bits, " if self._fit else ""
        return (
            f"<Learning of {self.network.size:,} neurons for {self.cycles:,} cycles: {verdict}"
            f"{score}mismatch {self._rows[-1]['mismatch']:.2g}, seed={self.seed}>"
        )


def _machine(matrix: Floats, like: Network) -> Network:
    """Weights and biases are learnt as one symmetric matrix, with the biases on its diagonal."""
    biases = matrix.diagonal()
    return Network(matrix - np.diag(biases), 0.0 - biases, units=like.units, labels=like.labels)


def _learnable(connections: ArrayLike | None, biases: bool, size: int) -> Flags:
    given = np.ones((size, size)) if connections is None else connections
    matrix = square_matrix("connections", given, -LARGEST, LARGEST)
    allowed = (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()) != 0
    if allowed.shape != (size, size):
        raise ValueError(
            f"connections must be {size} x {size}, for the visible and then the hidden neurons; "
            f"got shape {allowed.shape}"
        )
    if (allowed != allowed.T).any():
        i, j = np.argwhere(allowed & ~allowed.T)[0]
        raise ValueError(
            f"connections must be symmetric; got [{i}, {j}] without [{j}, {i}]. Use c | c.T"
        )
    np.fill_diagonal(allowed, checks.flag("biases", biases))
    if not allowed.any():
        raise ValueError("there is nothing to learn; got no connections and biases=False")
    return allowed


def _first_matrix(initial: float | Network, learnable: Flags, blank: Network, seed: int) -> Floats:
    size = blank.size
    if not isinstance(initial, Network):
        reach = checks.number("initial, unless it is a Network,", initial, least=0)
        draws = seeds.uniforms(seeds.streams([seed]).start, size * size).reshape(size, size)
        upper = np.triu(reach * (2 * draws - 1), 1) * learnable
        return upper + upper.T
    if (initial.size, initial.units, initial.strict) != (size, blank.units, True):
        raise ValueError(
            f"initial must be a strict network of {size} {blank.units} neurons, as patterns, "
            f"hidden and units say; got {initial}"
        )
    return initial.weights - np.diag(initial.thresholds)


def _check_noise(noise: ArrayLike) -> Floats:
    """The probability that noise changes a low bit, and that it changes a high one."""
    chances = np.asarray(checks.number_or_list("noise", noise, least=0, most=1))
    if chances.shape not in ((), (2,)):
        raise ValueError(
            "noise must be one probability, or two: of clearing a high bit and of setting a low "
            f"one; got {checks.show(noise)}"
        )
    return np.broadcast_to(chances, 2)[::-1]


def _window(burn_in: float | None, until: float, every: float | None) -> time_averages.Window:
    begin, end = map(to_tick, check_window(burn_in, until))
    if every is None:
        return time_averages.Window(begin, end)
    step = to_tick(duration("every", every, least=SHORTEST_TIME))
    if step > end - begin:
        raise ValueError(
            f"every must be at most until - burn_in, which is {to_time(end - begin):g}; got {every}"
        )
    return time_averages.Window(begin, end, step)


def _blank_machine(
    rows: Bits, hidden: int, units: str, labels: Iterable[str] | None, initial: object
) -> Network:
    """A network with the machine's neurons and no weights."""
    size = rows.shape[1] + checks.whole_number("hidden", hidden, least=0)
    checks.number("the number of visible and hidden neurons", size, most=limits.CORRELATED.most)
    if labels is None and isinstance(initial, Network) and initial.size == size:
        labels = initial.labels
    return Network(np.zeros((size, size)), units=units, labels=labels)


def _repeated(rows: Bits, repeats: int | None, size: int) -> Ints:
    """The pattern for each run of the clamped phase."""
    repeats = -(-_RUNS_PER_PHASE // len(rows)) if repeats is None else repeats
    runs = len(rows) * checks.whole_number("repeats", repeats, least=1)
    checks.number("patterns times repeats times neurons", runs * size, most=MAX_VALUES)
    return rows.repeat(repeats, axis=0).astype(np.int64)


def _two_state_neurons(blank: Network, neurons: Neurons) -> Neurons:
    population = Population(blank, neurons)
    if population.is_graded:
        raise ValueError(
            "learn takes no graded neurons, because its rule comes from Boltzmann's law for "
            f"neurons with two states; got neurons={checks.show(neurons)}"
        )
    return population.given


def _fit_if_small(blank: Network, rows: Bits, unclamped: Flags, phases: Phases) -> Fit | None:
    """What scores the machine, at the temperature with which a run ends."""
    last_heat = float(levels_of(phases.temperature).at(np.array(phases.window.end)))
    is_scored = blank.size <= _MOST_SCORED and last_heat > 0
    return Fit(blank, rows, unclamped, last_heat) if is_scored else None


def learn(
    patterns: StateLike,
    *,
    hidden: int = 0,
    inputs: NeuronsLike = (),
    connections: ArrayLike | None = None,
    biases: bool = True,
    units: str = "spin",
    labels: Iterable[str] | None = None,
    initial: float | Network | None = None,
    cycles: int = 500,
    rule: str = "gradient",
    rate: float | None = None,
    halving: float | None = 200,
    decay: float = 0.0005,
    repeats: int | None = None,
    noise: ArrayLike = 0,
    free_start: str = "patterns",
    temperature: float | Schedule = 1,
    burn_in: float | None = 5,
    until: float = 15,
    every: float | None = None,
    neurons: Neurons = ORDINARY,
    clock: Clock = POISSON,
    links: AnyLinks = INSTANT,
    watch: Callable[[Network], Mapping[str, Any]] | None = None,
    stop_early: bool = True,
    seed: int | None = None,
) -> Learning:
    """Teach a Boltzmann machine to show some patterns on its visible neurons.

    This is the Boltzmann learning rule of Ackley, Hinton and Sejnowski. A cycle has two phases. In
    the clamped (positive) phase, the visible neurons are held at each pattern. In the free
    (negative) phase, they are not. Each weight then changes by the clamped <s_i s_j> minus the free
    one, and each bias by the same difference of <s_i>. By default the free runs are short and start
    at the patterns, as in contrastive divergence.

    Parameters
    ----------
    patterns : a row per pattern, of -1/+1, 0/1 or bools
        A pattern that is listed twice is learnt as twice as likely.
    hidden : int
        The number of hidden neurons. They come after the visible ones.
    inputs : visible neurons, by number or label
        They are clamped in both phases, so the machine learns the other visible neurons as
        their outputs.
    connections : symmetric (N, N) array or sparse matrix, optional
        The weights that may be learnt; by default all. The diagonal is ignored.
    biases : bool
        Whether thresholds are learnt.
    units, labels
        As for `Network`. Spins learn more reliably than binary units.
    initial : number or Network, optional
        The first weights are drawn uniformly between minus and plus this number, or are copied from
        this network. By default 0.5 for spins, and 2 for binary units.
    cycles : int
        The number of learning cycles, unless `watch` stops the learning earlier.
    rule, rate
        "gradient" changes a weight by `rate` times the difference between the phases. "sign"
        changes it by `rate`, in the direction of that difference. The default rate is 0.5 for
        spins, and 4 for binary units.
    halving : number or None
        The rate falls as 1 / (1 + cycles played / `halving`). None keeps it constant.
    decay : number from 0 to 1
        Weight decay: each learnt weight and bias shrinks by this share in every cycle.
    repeats : int, optional
        Runs for each pattern in each phase. By default enough for 32 runs in a phase.
    noise : number, or a pair
        The probability that a clamped bit is wrong. A pair gives the probability that a high bit is
        made low, and then the probability that a low bit is made high.
    free_start : "patterns" or "random"
        Where the free runs begin. A short run from a random state ends in the minimum with the
        largest basin, which may not be the lowest. Once the minima are deep, this can undo the
        learning.
    temperature, burn_in, until, clock, links
        Each run is averaged from `burn_in` to `until`, as by `sample` with its own `until`. A
        schedule anneals each run.
    neurons : Neuron or dict
        As for `simulate`, but not graded. The rule assumes that they follow Boltzmann's law, as
        `Metropolis` neurons do.
    every : number, optional
        Look at the states only at this interval after `burn_in`. By default all time counts.
    watch : function, optional
        Given the network after each cycle, it returns a dict of columns for the history.
    stop_early : bool
        Stop once `watch` gives a true "solved".
    seed : int, optional
        With the same seed, more cycles continue the same learning.

    Returns
    -------
    Learning
        The machine and its history.

    Examples
    --------
    >>> learning = ns.boltzmann.learn(["++", "--"], cycles=20, seed=0)
    >>> bool(learning.network.weights[0, 1] > 1)
    True
    """
    rows = visible_rows(patterns)
    blank = _blank_machine(rows, hidden, units, labels, initial)
    checks.whole_number("cycles", cycles, least=1, most=MAX_CYCLES)
    unclamped = check_inputs(blank, inputs, rows.shape[1])
    phases = Phases(
        shown=_repeated(rows, repeats, blank.size),
        inputs=np.flatnonzero(~unclamped),
        noise=_check_noise(noise),
        starts_from_patterns=checks.choice("free_start", free_start, FREE_STARTS) == "patterns",
        window=_window(burn_in, until, every),
        neurons=_two_state_neurons(blank, neurons),
        clock=check_clock(clock, blank),
        links=check_links(links, blank),
        temperature=check_temperature(temperature),
    )
    usual_initial, usual_rate = _USUAL[units]
    update = Update(
        learnable=_learnable(connections, biases, blank.size),
        is_signed=checks.choice("rule", rule, RULES) == "sign",
        rate=usual_rate if rate is None else checks.number("rate", rate, positive=True),
        halving=np.inf if halving is None else checks.number("halving", halving, positive=True),
        decay=checks.number("decay", decay, least=0, most=1),
    )
    stop_early = checks.flag("stop_early", stop_early)
    if watch is not None and not callable(watch):
        raise TypeError(f"watch must be a function of a network; got {checks.show(watch)}")
    fit, root = _fit_if_small(blank, rows, unclamped, phases), seeds.resolve_seed(seed)

    matrix = _first_matrix(
        usual_initial if initial is None else initial, update.learnable, blank, root
    )
    network, history, matrices = _machine(matrix, blank), [], []
    for cycle, cycle_seed in enumerate(map(int, seeds.derive(root, cycles)), start=1):
        gaps = phases.gaps(network, cycle_seed)
        matrix = update.apply(matrix, gaps, cycle)
        network = _machine(matrix, blank)
        history.append(_progress(cycle, matrix, gaps, update.learnable) | _watched(watch, network))
        if fit:
            matrices.append(matrix)
        if stop_early and history[-1].get("solved"):
            break
    return Learning(network, root, history, fit, matrices)


def _progress(cycle: int, matrix: Floats, gaps: Floats, learnable: Flags) -> dict[str, Any]:
    return {
        "cycle": cycle,
        "mismatch": np.abs(gaps[np.triu(learnable)]).mean(),
        "largest_weight": np.abs(np.triu(matrix, 1)).max(),
    }


def _watched(watch: Callable[[Network], Any] | None, network: Network) -> dict[str, Any]:
    columns = {} if watch is None else watch(network)
    if not isinstance(columns, Mapping):
        raise TypeError(
            f"watch must return a dict, such as {{'solved': False}}; got {checks.show(columns)}"
        )
    return dict(columns)
