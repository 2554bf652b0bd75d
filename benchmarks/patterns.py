"""Networks that are held as their patterns, and the goals for them. Exits with 1 on a miss."""

import sys
import time

import timing  # isort: split

import numpy as np

import neurosim as ns

RANDOM = np.random.default_rng(0)
PICTURES = """
import numpy as np, neurosim as ns
pictures = np.random.default_rng(0).integers(2, size=(20, 1024, 1024), dtype=bool)
cue = ns.corrupt(pictures[0], 0.2, seed=0)
def recall():
    run = ns.simulate(ns.{rule}(pictures), cue, seed=0)
    assert run.outcome == "fixed_point" and ((run.state == 1) == pictures[0].ravel()).all()
"""


def cpu_seconds(job, repeats=3):
    return timing.best_seconds({"job": job}, repeats, time.process_time)["job"]


def pictures(rule):
    code, scope = PICTURES.format(rule=rule), {}
    exec(code, scope)
    seconds, peak = cpu_seconds(scope["recall"], 2), timing.peak_megabytes(f"{code}recall()")
    finding = f"{rule}: {seconds:.2f} s, {peak:,.0f} MB"
    return timing.verdict(finding, seconds <= 2 and peak <= 1000)


def wakes(power):
    """All the time of a recall counts, including its flips and the overlaps of its start."""
    patterns = RANDOM.choice([-1, 1], (10_000, 1000))
    network, cue = ns.dense_memory(patterns, power), ns.corrupt(patterns[0], 0.2, seed=0)

    def recall():
        run = ns.simulate(network, cue, clock=ns.Sweep(), until=10, stop_early=False, seed=0)
        assert (run.state == patterns[0]).all()

    cost = cpu_seconds(recall) / (10 * network.size) / len(patterns) * 1e9
    return timing.verdict(f"power {power}: {cost:.3f} ns a pattern", cost <= 0.2)


def softmax_step(cues, patterns):
    weights = cues @ patterns.T
    weights -= weights.max(axis=1, keepdims=True)
    np.exp(weights, out=weights)
    return np.sign(weights @ patterns)  # dividing by the total would not change the sign


def synchronous(noise):
    patterns = RANDOM.choice([-1, 1], (10_000, 100))
    cues = np.array([ns.corrupt(patterns[k], noise, seed=k) for k in range(1000)])
    network = ns.dense_memory(patterns, "exp")

    def step():
        return ns.ensemble(network, cues, clock=ns.Synchronous(), until=1, seed=0).states

    ours, theirs = cpu_seconds(step), {}
    for precision in (np.float64, np.float32):
        arrays = cues.astype(precision), patterns.astype(precision)
        theirs[precision.__name__] = cpu_seconds(lambda arrays=arrays: softmax_step(*arrays))
    agreement = (step() == softmax_step(*arrays)).mean()
    others = ", ".join(f"{name} {taken * 1000:.0f} ms" for name, taken in theirs.items())
    print(f"  {noise:.0%} noise: neurosim {ours * 1000:.0f} ms; NumPy {others}")
    speed = min(theirs.values()) / ours
    print(f"    {speed:.1f} times the faster of those, and {agreement:.2%} of bits the same")
    return speed


if __name__ == "__main__":
    timing.print_machine()
    print("20 pictures of 1,024 x 1,024 stored, and one recalled from 20% noise")
    results = [pictures("hebb"), pictures("projection")]
    print("A wake of a dense memory with 10,000 patterns of 1,000 bits")
    results += [wakes(3), wakes("exp")]
    print("A synchronous step of 1,000 cues, with 10,000 patterns of 100 bits")
    # More noise leaves more patterns close enough to count.
    speeds = {noise: synchronous(noise) for noise in (0.1, 0.2, 0.3)}
    results.append(timing.verdict("twice its speed at 10% noise", speeds[0.1] >= 2))
    sys.exit(not all(results))
