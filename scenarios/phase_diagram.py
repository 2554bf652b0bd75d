"""How much delay and loss can recall stand?

A hundred neurons store seven random patterns. Every combination of delay and loss gets the same
noisy cues and the same wake times. Unless many messages are lost, delay even helps: a neuron with a
delayed view still sees the cue, and not the mistakes that other neurons have made since.
"""

from pathlib import Path

import numpy as np

import neurosim as ns

OUT = Path("results/phase_diagram")
CUES = 280

patterns = np.random.default_rng(0).choice([-1, 1], (7, 100))
network = ns.hebb(patterns)
wanted = patterns[np.arange(CUES) % len(patterns)]
cues = [ns.corrupt(pattern, 0.3, seed=k) for k, pattern in enumerate(wanted)]


def recall(announce, delay, loss, seed):
    many = ns.ensemble(network, cues, links=ns.Links(delay, loss, announce), seed=seed)
    return {"recalled": (many.states == wanted).all(axis=1).mean()}


grid = {"delay": [0, 0.25, 0.5, 1, 2, 4, 8], "loss": [0, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9]}
table = ns.sweep(recall, {"announce": ["change", "wake"], **grid}, seed=0)

figure, axes = ns.plot.figure(columns=2, panel=(5.6, 4.2))
for ax, (announce, part) in zip(axes, table.groupby("announce"), strict=True):
    shares = part.set_index(["delay", "loss"])["recalled"]
    delay, loss = shares.index.max()
    print(
        f"Announcing at each {announce}: {shares[0, 0]:.0%} recalled on perfect links, "
        f"{shares[delay, 0]:.0%} at delay {delay:g}, {shares[0, loss]:.0%} at loss {loss:g}."
    )
    ns.plot.phase_diagram(part, "delay", "loss", "recalled", limits=(0, 1), ax=ax)
    ax.set_title(f"announcing at each {announce}")
ns.plot.save(figure, OUT / "phase_diagram.png")
table.to_csv(OUT / "recall.csv", index=False)
print(f"The table and the figure are in {OUT}")
