"""How many patterns does a dense memory hold, and what has it to do with attention?"""

from pathlib import Path

import numpy as np
from scipy.special import softmax

import neurosim as ns

OUT = Path("results/dense_memories")
SIZE = 100
TESTED = 400  # patterns, for each point

random = np.random.default_rng(0)


def stable_share(power, count):
    sets = random.choice([-1, 1], (-(-TESTED // count), count, SIZE))
    return np.mean([ns.dense_memory(each, power).is_stable(each[:TESTED]) for each in sets])


figure, (left, right) = ns.plot.figure(columns=2)
shares = {}
for power in (2, 3, 4):
    formula = ns.theory.dense_capacity(SIZE, power)
    counts = np.rint(formula * 2 ** np.linspace(-1, 2, 7)).astype(int)
    shares[power] = [stable_share(power, count) for count in counts]
    found = ", ".join(f"{shares[power][k]:.0%} of {counts[k]:,}" for k in (0, 2, 4))
    print(f"Power {power}: the formula gives {formula:,.0f} patterns. Stable: {found}")
    (line,) = left.semilogx(counts, shares[power], "o-", label=f"power {power}")
    left.axvline(formula, color=line.get_color(), linestyle=":")
counts = [5, 50, 500, 5000, 30_000]
shares["exp"] = [stable_share("exp", count) for count in counts]
print(f"Exponential: {shares['exp'][-1]:.0%} of {counts[-1]:,} patterns are stable")
left.semilogx(counts, shares["exp"], "o-", label="exponential")
left.set(xlabel="patterns stored", ylabel="share that is stable", title="dotted: the formula")
left.set(ylim=(-0.35, 1.05), yticks=[0, 0.5, 1])
left.legend(loc="lower center", ncols=2, framealpha=1)

# Attention: the cue is the query, and the patterns are both the keys and the values.
patterns = random.choice([-1, 1], (1000, SIZE))
memory = ns.dense_memory(patterns, "exp")
agreements = {}
for noise in (0.4, 0.2):
    cues = np.array([ns.corrupt(patterns[k], noise, seed=k) for k in range(100)])
    attention = softmax(cues @ patterns.T, axis=1) @ patterns
    stepped = ns.ensemble(memory, cues, clock=ns.Synchronous(), until=1, seed=0).states
    agreements[noise] = np.mean(stepped == np.where(attention >= 0, 1, -1))
    print(f"At {noise:.0%} noise, {agreements[noise]:.1%} of bits get the sign of attention")
    right.plot(
        attention[:20].ravel(), memory.field(cues[:20]).ravel(), ".", label=f"{noise:.0%} noise"
    )
right.set(xlabel="output of attention", ylabel="local field", title="exponential memory")
right.legend(loc="center")

ns.plot.save(figure, OUT / "dense_memories.png")
print(f"The figure is in {OUT}")
