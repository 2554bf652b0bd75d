"""The classic answer to a run that cycles or settles on nonsense: start again."""

from typing import Any

import numpy as np
import pandas as pd

from neurosim._support import checks
from neurosim.discrete import seeds
from neurosim.model.clocks import Clock
from neurosim.model.network import Network, check_network
from neurosim.problems.problem import Problem, check_problem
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
    """Run from random starts until a run settles on a valid answer, or `attempts` have failed.

    A cycle is detected, and ends its attempt at once; that needs a clock with nothing random in it.
    `network` is by default `problem.network()`, and `options` go to `simulate`.

    Returns a row per attempt: outcome, period, valid, cost, time, seed and answer. `valid` says
    whether it settled on an answer. `cost` and `answer` are of the last valid state that it had, if
    only in passing.
    """
    check_problem(problem)
    network = problem.network() if network is None else check_network(network)
    count, rows = checks.whole_number("attempts", attempts, least=1), []
    for run_seed in seeds.derive(seeds.resolve_seed(seed), count).tolist():
        run = simulate(network, "random", clock=clock, seed=run_seed, **options)
        valid = run.outcome in ("fixed_point", "stale") and problem.decode(run.state) is not None
        states = [run.state] if valid else run.states(run.trajectory["time"]).to_numpy()[::-1]
        answer = next((found for found in map(problem.decode, states) if found is not None), None)
        cost = np.nan if answer is None else problem.cost(answer)
        rows.append((run.outcome, run.period or np.nan, valid, cost, run.time, run_seed, answer))
        if valid:
            break
    return pd.DataFrame(rows, columns=_COLUMNS).rename_axis("attempt")
