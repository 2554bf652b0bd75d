"""From which strength does a network play a sequence, and at which pace?

Hebb's weights hold each pattern. A second, delayed set of synapses pushes from each pattern to the
next. This is the model of Sompolinsky and Kanter (1986), and of Kleinfeld (1986).
"""

import numpy as np

import neurosim as ns

SIZE = 500
COUNT = 5

patterns = np.random.default_rng(0).choice([-1, 1], (COUNT, SIZE))
network = ns.hebb(patterns)


def play(strength, delay, seed):
    onward = ns.sequence(patterns, strength=strength, delay=delay)
    options = {"until": 12 * delay, "stop_early": False, "seed": seed}
    return ns.simulate(network, patterns[0], pathways=[onward], **options)


def measure(strength, delay, seed):
    """A step is a change of the nearest pattern. The pace is the mean time between steps."""
    times = np.arange(0, 12 * delay, delay / 50)
    nearest = play(strength, delay, seed).overlaps(patterns, times).idxmax(axis=1)
    steps = nearest.diff().dropna() % COUNT
    steps = steps[steps != 0]
    pace = np.diff(steps.index).mean() if len(steps) > 1 else np.nan
    return {"steps": len(steps), "forward": (steps == 1).sum(), "pace": pace}


STRENGTHS = [0.5, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.5, 2, 3]
by_strength = ns.sweep(measure, {"strength": STRENGTHS, "delay": [40]}, seed=0)
by_delay = ns.sweep(measure, {"strength": [2], "delay": [5, 10, 20, 30, 40]}, seed=0)
for table in (by_strength, by_delay):
    columns = ["strength", "delay", "steps", "forward", "pace"]
    print(table[columns].round(1).to_string(index=False, na_rep="none"), end="\n\n")

figure, (trace, onset, pace) = ns.plot.figure(columns=3, panel=(4.2, 3.4))
ns.plot.overlaps(play(2, 40, seed=0), patterns, until=240, ax=trace)
onset.plot(by_strength["strength"], (40 / by_strength["pace"]).fillna(0), "o-")
onset.set(xlabel="strength", ylabel="steps in one delay")
pace.plot([0, 42], [0, 42], label="one delay")
pace.plot(by_delay["delay"], by_delay["pace"], "ko", label="strength 2")
pace.set(xlabel="delay", ylabel="time between steps")
pace.legend(frameon=False)
ns.plot.save(figure, "results/sequence_recall/sequence_recall.png")
