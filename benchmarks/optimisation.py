"""`solve` and `anneal` on public instances, beside their peers. Exits with 1 if a goal is missed.

The argument is a folder with tsplib/ (and its optima.csv), assignment/assign100.txt and gset/.
Any of the words tsplib, maps, assignment and gset after it choose those parts.
"""

import itertools
import sys
import time
from pathlib import Path

import timing  # isort: split

import dimod
import numpy as np
import openjij
import pandas as pd
import simulated_bifurcation
import torch
from dwave.samplers import SimulatedAnnealingSampler
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp

import neurosim as ns

RUNS, SWEEPS, TURNS = 32, 1000, 8
LADDER = [round(250 * 2 ** (step / 3)) for step in range(16)]


def tour_verdict(name, gaps, cities):
    goal = 1e-9 if cities <= 30 else 5 if cities <= 76 else 8 if cities <= 100 else 4
    return timing.verdict(f"{name}: {np.abs(gaps).round(2)}", max(gaps) <= goal)


def tours(folder):
    print("TSPLIB, 10 s an instance: % over the optimum, for each of three seeds")
    for name, optimum in pd.read_csv(folder / "optima.csv").to_numpy():
        problem = ns.problems.TSP.read(next(folder.glob(f"{name}.*tsp")))
        lengths = [ns.solve(problem, seconds=10, seed=seed).cost for seed in range(3)]
        yield tour_verdict(name, 100 * (np.array(lengths) / optimum - 1), len(problem.names))


def shortest_length(distances):
    """By integer programming, forbidding each loop that comes up until one tour is left."""
    cities = np.arange(len(distances))[:, None]
    one, other = np.triu_indices(len(distances), 1)
    rules = [LinearConstraint((one == cities) | (other == cities), 2, 2)]
    while True:
        best = milp(
            distances[one, other],
            constraints=rules,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0},
        )
        taken = best.x > 0.5
        legs = sparse.coo_array((taken[taken], (one[taken], other[taken])), shape=distances.shape)
        count, loops = sparse.csgraph.connected_components(legs, directed=False)
        if count == 1:
            return distances[one, other][taken].sum()
        for inside in loops == np.arange(count)[:, None]:
            rules.append(LinearConstraint(inside[one] & inside[other], 0, inside.sum() - 1))


def maps(_):
    print("Random maps, 10 s each: % over the optimum, for each of two")

    def clusters(count, spread):
        return lambda rng, n: (
            rng.random((count, 2))[rng.integers(count, size=n)] + rng.normal(0, spread, (n, 2))
        )

    def dense_rows(rng, n):
        """A drilling board: ten rows of close holes, with some gaps, and far apart."""
        steps = np.where(rng.random((10, n // 10)) < 0.15, rng.uniform(6, 18, (10, n // 10)), 1)
        across = rng.uniform(9, 20, 10).cumsum().repeat(n // 10)
        return np.column_stack([across, steps.cumsum(axis=1).ravel()])

    kinds = {
        "even": lambda rng, n: rng.random((n, 2)),
        "clustered": clusters(6, 0.04),
        "tightly clustered": clusters(8, 0.008),
        "with outliers": lambda rng, n: rng.normal(size=(n, 2)) * rng.lognormal(0, 0.5, (n, 1)),
    }

    def gap(problem):
        return 100 * (
            ns.solve(problem, seconds=10, seed=0).cost / shortest_length(problem.distances) - 1
        )

    large = {"even": kinds["even"], "in dense rows": dense_rows}
    for (name, points), cities in [
        *itertools.product(kinds.items(), (30, 76, 100)),
        *itertools.product(large.items(), (150, 200)),
    ]:
        drawn = (points(np.random.default_rng(seed), cities) for seed in (70, 71))
        gaps = [gap(ns.problems.TSP.from_coordinates(each)) for each in drawn]
        yield tour_verdict(f"{cities} cities, {name}", gaps, cities)
    for cities in (30, 76):
        upper = np.triu(np.random.default_rng(70).random((cities, cities)), 1)
        print(f"  {cities} cities, random distances: {gap(ns.problems.TSP(upper + upper.T)):.2f}")


def assignments(folder):
    print("Assignment")
    rng, optimal = np.random.default_rng(0), 0
    tables = [rng.random((n, n)) for n in range(6, 21)]
    tables += [rng.integers(1, 100, (n, n)) for n in range(6, 21)]
    for costs in tables:
        cost = ns.solve(ns.problems.Assignment(costs), seconds=1, seed=0).cost
        optimal += np.isclose(cost, costs[linear_sum_assignment(costs)].sum(), rtol=1e-12)
    yield timing.verdict(f"{optimal} of {len(tables)} optimal in 1 s", optimal == len(tables))
    problem = ns.problems.Assignment.read(folder / "assign100.txt")
    optimum = problem.costs[linear_sum_assignment(problem.costs)].sum()
    brief, cost = (ns.solve(problem, seconds=seconds, seed=0).cost for seconds in (0.1, 10))
    finding = f"assign100: {brief:g} in 0.1 s and {cost:g} in 10 s, against {optimum:g}"
    yield timing.verdict(finding, cost <= 1.05 * optimum)


def measure(energies_of):
    """The least time of several turns, and the mean energy of all their runs."""
    times, energies = [], []
    for seed in range(TURNS):
        began = time.perf_counter()
        energies.append(energies_of(seed))
        times.append(time.perf_counter() - began)
    return min(times), np.mean(energies)


def bifurcate(network):
    """Its default settings. It takes a dense matrix, and is so slow here that it gets one turn."""
    couplings = torch.tensor(-sparse.csr_array(network.weights).toarray() / 2, dtype=torch.float32)
    began = time.perf_counter()
    options = {"agents": RUNS, "max_steps": SWEEPS, "best_only": False, "verbose": False}
    spins = simulated_bifurcation.minimize(couplings, domain="spin", **options)[0]
    return time.perf_counter() - began, network.energy(spins.numpy()).mean()


def glass(name, weights):
    upper = sparse.triu(sparse.coo_array(weights), 1)
    couplings = (upper.row, upper.col, -upper.data.astype(float))
    bqm = dimod.BQM.from_numpy_vectors(np.zeros(upper.shape[0]), couplings, 0, "SPIN")
    work = {"num_reads": RUNS, "num_sweeps": SWEEPS}
    samplers = {"dwave-samplers": SimulatedAnnealingSampler(), "OpenJij": openjij.SASampler()}
    peers = {
        name: measure(lambda seed, peer=peer: peer.sample(bqm, seed=seed, **work).record.energy)
        for name, peer in samplers.items()
    }
    peer_seconds, target = min(peers.values(), key=lambda result: result[1])
    for sweeps in LADDER:
        options = {"runs": RUNS, "sweeps": sweeps}
        seconds, energy = measure(
            lambda seed, options=options: (
                ns.anneal(ns.Network(weights), seed=seed, **options).energies
            )
        )
        if energy <= target:
            break
    peers["simulated-bifurcation"] = bifurcate(ns.Network(weights))
    print(name, *(f"| {peer} {e:.1f} in {s:.3f} s" for peer, (s, e) in peers.items()))
    ratio = peer_seconds / seconds
    finding = f"{energy:.1f} in {seconds:.4f} s ({sweeps} sweeps): {ratio:.1f} times as fast"
    return timing.verdict(finding, energy <= target and ratio >= 10)


def glasses(folder):
    print(f"Mean energy of {TURNS} x {RUNS} runs, and the time of {RUNS}")
    torch.set_num_threads(1)
    for file in sorted(folder.glob("G*.txt")):
        yield glass(file.stem, -ns.problems.MaxCut.read(file).weights)
    rng = np.random.default_rng(1)
    for size in (200, 1000):
        for kind, values in {
            "+/-1": rng.choice([-1, 1], (size, size)),
            "normal": rng.normal(size=(size, size)),
        }.items():
            yield glass(f"dense {size}, {kind}", np.triu(values, 1) + np.triu(values, 1).T)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    timing.print_machine()
    parts = {"tsplib": tours, "maps": maps, "assignment": assignments, "gset": glasses}
    chosen = sys.argv[2:] or parts
    verdicts = [met for name in chosen for met in parts[name](Path(sys.argv[1], name))]
    sys.exit(not all(verdicts))
