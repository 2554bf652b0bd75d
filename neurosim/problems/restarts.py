"""Random restarts: start again when a run cycles, or settles on a state that is no answer."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim.discrete import seeds
from neurosim.model.clocks import Clock
from neurosim.model.network import Network, check_network
from neurosim.problems.problem import Problem, check_problem, network_of
from neurosim.simulation.simulate import simulate
from neurosim.studies.annealing.best_states import SWEEP

_COLUMNS = ["outcome", "period", "valid", "cost", "time", "seed", "answer"]


def restart(
    problem: Problem,
    network: Network | None = None,
    *,
    attempts: int = 20,
    seed: int | None = None,
    clock: Clock = SWEEP,
    **options: Any,
) -> pd.DataFrame:
    """Run from random starts until one run settles on a valid answer (random restarts).

    A run that enters a cycle ends at once, and the next attempt starts. Cycles are detected only
    with a clock that has nothing random in it, such as the default.

    Parameters
    ----------
    problem : Problem
        `Rooks`, `Assignment`, `TSP`, `MaxCut`, `QUBO`, or your own subclass of `Problem`.
    network : Network, optional
        By default `problem.network()`.
    attempts : int
        The largest number of runs to make.
    seed : int, optional
    clock : Clock
        By default `Sweep()`.
    **options
        Other options of `simulate`, except `start` and `clamp`.

    Returns
    -------
    DataFrame
        A row per attempt, with the columns outcome, period, valid, cost, time, seed and answer.
        `valid` says whether the run settled on an answer. `cost` and `answer` describe the last
        valid state of the run, even if the run only passed through it.

    Examples
    --------
    >>> attempts = ns.problems.restart(ns.problems.Rooks(4), seed=0)
    >>> attempts[["outcome", "valid"]].to_numpy().tolist()
    [['fixed_point', True]]
    """
    check_problem(problem)
    if "start" in options or np.size(options.get("clamp", ())):
        raise ValueError(
            "restart gives every neuron a random start, so it takes no start and no clamp. "
            "To keep some neurons at given values, use ns.anneal or ns.simulate"
        )
    network = network_of(problem) if network is None else check_network(network)
    count, rows = checks.whole_number("attempts", attempts, least=1), []
    for run_seed in seeds.derive(seeds.resolve_seed(seed), count).tolist():
        run = simulate(network, "random", clock=clock, seed=run_seed, **options)
        valid = (
            run.outcome in ("fixed_point", "stale") and problem.decode(run.state.copy()) is not None
        )
        states = [run.state] if valid else run.states(run.trajectory["time"]).to_numpy()[::-1]
        answer = next(
            (found for found in map(problem.decode, map(np.array, states)) if found is not None),
            None,
        )
        cost = np.nan if answer is None else problem.cost(answer)
        rows.append((run.outcome, run.period or np.nan, valid, cost, run.time, run_seed, answer))
        if valid:
            break
    return pd.DataFrame(rows, columns=_COLUMNS).rename_axis("attempt")
