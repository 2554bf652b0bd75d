"""Learning from the difference between a clamped and a free phase."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neurosim._support import checks
from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.boltzmann.fit import Fit, check_inputs, visible_rows
from neurosim.discrete import seeds
from neurosim.discrete.matrices import LARGEST, square_matrix
from neurosim.discrete.ticks import SHORTEST_TIME, duration, to_tick, to_time
from neurosim.model.clocks import POISSON, Clock, check_clock
from neurosim.model.links import INSTANT, Links, check_links
from neurosim.model.network import Network, NeuronsLike
from neurosim.model.states import StateLike
from neurosim.model.temperature import Schedule, check_temperature, levels_of
from neurosim.studies.plan import Plan
from neurosim.studies.sampling import time_averages
from neurosim.studies.sampling.sample import MAX_CORRELATED, check_window

MAX_CYCLES, MAX_VALUES = 1_000_000, 20_000_000  # the second counts the starts of one cycle
RULES, FREE_STARTS = ("gradient", "sign"), ("patterns", "random")

# The first weights and the rate. Binary units need four times the weights for the same effect.
_USUAL = {"spin": (0.5, 0.5), "binary": (2.0, 4.0)}
_RUNS_PER_PHASE = 32
_MOST_SCORED = 14  # neurons for which the history has the exact divergence


@dataclass(frozen=True, eq=False, repr=False)
class Learning:
    """A machine that has learnt, and how it went. Its visible neurons come first."""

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
        """What `watch` last gave as "solved", or None if it gave no such thing."""
        verdict = self._rows[-1].get("solved")
        return None if verdict is None else bool(verdict)

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row per cycle: cycle, mismatch, largest_weight, what `watch` gave, and divergence.

        `mismatch` is the mean size of the differences between the phases. The other columns are of
        the machine after the cycle. Only one of up to 14 neurons has its exact `divergence`.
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
    """The chance of a change for a low bit, and for a high one."""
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


def _statistics(plan: Plan, window: time_averages.Window) -> Floats:
    """<s_i s_j> over the runs of a phase, with <s_i> on the diagonal."""
    size, runs = plan.network.size, len(plan.seeds)
    totals = np.zeros((size, size))
    for engine in map(plan.engine, plan.batches(np.arange(runs))):
        average = time_averages.PooledProducts(engine)
        time_averages.follow(plan, engine, [average], window)
        totals += average.totals(window.length)
    return (totals + totals.T) / (2 * runs * window.length)


def _starts(shown: Ints, chances: Floats, size: int, seed: int) -> Flags:
    """For each phase and run. They are random, but for the clamped phase's noisy patterns."""
    streams, (runs, visible) = seeds.streams([seed]), shown.shape
    starts = seeds.tosses(streams.start, 2 * runs * size).reshape(2, runs, size) == 1
    changes = seeds.uniforms(streams.corruption, shown.size).reshape(shown.shape) < chances[shown]
    starts[0, :, :visible] = shown != changes
    return starts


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
    clock: Clock = POISSON,
    links: Links = INSTANT,
    watch: Callable[[Network], Mapping[str, Any]] | None = None,
    stop_early: bool = True,
    seed: int | None = None,
) -> Learning:
    """Teach a Boltzmann machine to show some patterns on its visible neurons.

    A cycle runs the machine with each pattern clamped, and as often free. Every weight then moves
    towards the clamped phase's <s_i s_j>, and every bias towards its <s_i>.

    Parameters
    ----------
    patterns : a row per pattern, of -1/+1, 0/1 or bools
        One that is listed twice should be twice as likely.
    hidden : int
        The number of neurons that follow the visible ones.
    inputs : visible neurons, by number or label
        They are clamped in both phases, so that the machine learns the rest given them.
    connections : symmetric (N, N) array or sparse matrix, optional
        The weights that may be learnt; by default all. The diagonal is ignored.
    biases : bool
        Whether thresholds are learnt.
    units, labels
        As for `Network`. Spins learn more reliably than binary units.
    initial : number or Network, optional
        The first weights are uniform within this distance of 0, or are this network's. By default
        0.5 for spins, and 2 for binary units.
    rule, rate
        "gradient" moves by `rate` times the difference; "sign" by `rate` in its direction. The
        default rate is 0.5 for spins, and 4 for binary units.
    halving : number or None
        The rate falls as 1 / (1 + cycles played / `halving`). None keeps it constant.
    decay : number from 0 to 1
        The share of itself that each learnt weight and bias loses in a cycle.
    repeats : int, optional
        Runs for each pattern in each phase. By default enough for 32 in all.
    noise : number, or a pair
        The probability that a clamped bit is wrong; or of clearing a high, and setting a low one.
    free_start : "patterns" or "random"
        Where the free runs begin. Once a machine's wells are deep, short runs from random values
        fill them by their width and not their depth, which can undo the learning.
    temperature, burn_in, until, clock, links
        As for `sample`. A schedule anneals each run.
    every : number, optional
        Look at the states only at this interval after `burn_in`. By default all time counts.
    watch : function, optional
        Given the network after each cycle, it returns a dict of columns for the history.
    stop_early : bool
        Stop once `watch` gives a true "solved".
    seed : int, optional
        More cycles only extend the same learning.
    """
    rows = visible_rows(patterns)
    visible = rows.shape[1]
    size = visible + checks.whole_number("hidden", hidden, least=0)
    checks.number("the number of visible and hidden neurons", size, most=MAX_CORRELATED)
    checks.whole_number("cycles", cycles, least=1, most=MAX_CYCLES)
    repeats = -(-_RUNS_PER_PHASE // len(rows)) if repeats is None else repeats
    runs = len(rows) * checks.whole_number("repeats", repeats, least=1)
    checks.number("patterns times repeats times neurons", runs * size, most=MAX_VALUES)
    if labels is None and isinstance(initial, Network) and initial.size == size:
        labels = initial.labels
    blank = Network(np.zeros((size, size)), units=units, labels=labels)
    unclamped = check_inputs(blank, inputs, visible)
    given = np.flatnonzero(~unclamped)
    learnable, chances = _learnable(connections, biases, size), _check_noise(noise)
    kept = 1 - checks.number("decay", decay, least=0, most=1) * learnable
    is_signed = checks.choice("rule", rule, RULES) == "sign"
    usual_initial, usual_rate = _USUAL[units]
    rate = usual_rate if rate is None else checks.number("rate", rate, positive=True)
    halving = np.inf if halving is None else checks.number("halving", halving, positive=True)
    stop_early = checks.flag("stop_early", stop_early)
    is_from_patterns = checks.choice("free_start", free_start, FREE_STARTS) == "patterns"
    if watch is not None and not callable(watch):
        raise TypeError(f"watch must be a function of a network; got {checks.show(watch)}")
    window = _window(burn_in, until, every)
    heat = check_temperature(temperature)
    last_heat = float(levels_of(heat).at(np.array(window.end)))
    fit = Fit(blank, rows, unclamped, last_heat) if size <= _MOST_SCORED and last_heat else None
    model = {"clock": check_clock(clock), "links": check_links(links), "temperature": heat}
    phases = model | {"clamp": np.arange(visible)}, model | {"clamp": given}

    root, shown = seeds.resolve_seed(seed), rows.repeat(repeats, axis=0).astype(np.int64)
    copied = np.arange(size) if is_from_patterns else given
    above, counted = np.triu_indices(size, 1), np.triu(learnable)
    matrix = _first_matrix(usual_initial if initial is None else initial, learnable, blank, root)
    network, history, matrices = _machine(matrix, blank), [], []
    for cycle, cycle_seed in enumerate(map(int, seeds.derive(root, cycles)), start=1):
        starts = _starts(shown, chances, size, cycle_seed)
        starts[1][:, copied] = starts[0][:, copied]
        run_seeds = seeds.derive(cycle_seed, 2 * runs).reshape(2, runs)
        clamped, free = (
            _statistics(Plan(network, *phase), window)
            for phase in zip(starts, phases, run_seeds, strict=True)
        )
        gaps = (clamped - free) * learnable
        pace = rate / (1 + (cycle - 1) / halving)
        matrix = kept * matrix + pace * (np.sign(gaps) if is_signed else gaps)
        network = _machine(matrix, blank)

        row = {
            "cycle": cycle,
            "mismatch": np.abs(gaps[counted]).mean(),
            "largest_weight": np.abs(matrix[above]).max(initial=0),
        }
        history.append(row | _watched(watch, network))
        if fit:
            matrices.append(matrix)
        if stop_early and history[-1].get("solved"):
            break
    return Learning(network, root, history, fit, matrices)


def _watched(watch: Callable[[Network], Any] | None, network: Network) -> dict[str, Any]:
    columns = {} if watch is None else watch(network)
    if not isinstance(columns, Mapping):
        raise TypeError(
            f"watch must return a dict, such as {{'solved': False}}; got {checks.show(columns)}"
        )
    return dict(columns)
