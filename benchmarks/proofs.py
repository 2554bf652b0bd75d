"""The worst order, guarantees and fixed points, and their goals. Exits with 1 if one is missed.

The peer for fixed points is biodivine-aeon, which uses binary decision diagrams.
"""

import functools
import sys
import time

import timing  # isort: split

import biodivine_aeon as aeon
import numpy as np
from scipy import sparse

import neurosim as ns


def cpu_seconds(job, repeats=3):
    """The least CPU time of the job, and its result. A second try leaves compiling out."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = job()
        times.append(time.process_time() - began)
    return min(times), result


def random_signs(*shape, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], shape)


def spin_glass(size, seed=0):
    upper = np.triu(random_signs(size, size, seed=seed), 1)
    return ns.Network(upper + upper.T)


def worst_orders():
    print("worst_case, ten neurons, to delay 3: the slowest of 30 networks")
    questions = [(spin_glass(10, seed), random_signs(10, seed=seed)) for seed in range(14)]
    questions += [(ns.hebb(random_signs(3, 10, seed=k)), "+" * 10) for k in range(15)]
    questions += [(ns.Network(np.eye(10) - 1), "+" * 10)]
    slowest = max(
        cpu_seconds(lambda question=question: ns.worst_case(*question, max_delay=3), 2)[0]
        for question in questions
    )
    # worst_case stops at the first delay that is enough, so force a whole search at delay 3 too.
    whole, _ = cpu_seconds(lambda: ns.witnesses(*questions[-1], delay=3))
    return [
        timing.verdict(f"{slowest:.2f} s", slowest <= 5),
        timing.verdict(f"all that ten rivals can reach at delay 3: {whole:.2f} s", whole <= 5),
    ]


def lattice(side):
    """Each neuron agrees with its four neighbours, and leans towards high."""
    line = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    return ns.Network(sparse.kronsum(line, line), thresholds=-1)


def proofs(title, network, stable):
    print(f"guarantee, {title}")
    first, _ = cpu_seconds(lambda: network.field(stable), 1)
    print(f"  the network's integer form, built once for any call: {first:.2f} s")
    light, heavy = (ns.corrupt(stable, noise, seed=0) for noise in (0.05, 0.45))
    jobs = {
        "5% noise": lambda: ns.guarantee(network, light),
        "45% noise": lambda: ns.guarantee(network, heavy),
        "the radius": lambda: ns.guarantee(network, stable).radius,
    }
    results = {name: cpu_seconds(job) for name, job in jobs.items()}
    return [
        timing.verdict(f"{name}, {result}: {taken:.2f} s", taken <= 1)
        for name, (taken, result) in results.items()
    ]


def count_by_diagrams(network):
    """Build a diagram of the states in which each neuron is stable, and intersect them all."""
    weights = np.rint(network.weights * network.divisor).astype(int).tolist()
    context = aeon.BddVariableSet([f"x{i}" for i in range(network.size)])
    highs = [context.mk_literal(variable, True) for variable in context.variable_ids()]

    @functools.cache
    def goes_high(neuron, sender, total):
        rest = weights[neuron][sender:]
        if not -sum(map(abs, rest)) <= total < sum(map(abs, rest)):
            return context.mk_const(total >= 0)
        if_high, if_low = (goes_high(neuron, sender + 1, total + s * rest[0]) for s in (1, -1))
        return aeon.Bdd.if_then_else(highs[sender], if_high, if_low)

    stable = [high.l_iff(goes_high(neuron, 0, 0)) for neuron, high in enumerate(highs)]
    return functools.reduce(aeon.Bdd.l_and, stable).cardinality()


def stable_states(title, network):
    print(f"fixed_points, {title}")
    ours, table = cpu_seconds(lambda: ns.fixed_points(network))
    theirs, count = cpu_seconds(lambda: count_by_diagrams(network), 1)
    print(f"  {len(table)} states in {ours:.3f} s; biodivine-aeon counts {count} in {theirs:.2f} s")
    is_met = theirs >= 3 * ours and count == len(table)
    return timing.verdict(f"{theirs / ours:,.0f} times its speed", is_met)


if __name__ == "__main__":
    timing.print_machine()
    patterns = random_signs(100, 10_000)
    verdicts = [
        *worst_orders(),
        *proofs("100 Hebbian patterns of 10,000", ns.hebb(patterns), patterns[0]),
        *proofs("10,000 with real weights", ns.projection(patterns), patterns[0]),
        *proofs("a lattice of a million", lattice(1000), np.ones(10**6, int)),
        stable_states("32 neurons with random weights of -1 and 1", spin_glass(32)),
        stable_states("three Hebbian patterns of 64", ns.hebb(random_signs(3, 64))),
    ]
    sys.exit(not all(verdicts))
