"""How much delay and loss can recall stand?

A hundred neurons hold seven random patterns. The same noisy cues and the same wake times meet each
combination of delay and loss. Unless much is lost for good, delay even helps: a neuron that acts
on old news acts on the cue, and not on the mistakes that others have made since.
"""

from pathlib import Path

import matplotlib.pyplot as plt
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
shares = table.pivot(index=["announce", "loss"], columns="delay", values="recalled")

figure, axes = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
for ax, announce in zip(axes, ["change", "wake"], strict=True):
    panel = shares.loc[announce]
    print(
        f"Announcing at each {announce}: {panel.iloc[0, 0]:.0%} recalled on perfect links, "
        f"{panel.iloc[0, -1]:.0%} at delay {panel.columns[-1]:g}, "
        f"{panel.iloc[-1, 0]:.0%} at loss {panel.index[-1]:g}."
    )
    image = ax.imshow(panel, origin="lower", vmin=0, vmax=1, cmap="cividis", aspect="auto")
    for (row, column), share in np.ndenumerate(panel):
        ax.text(
            column, row, f"{share:.0%}", ha="center", va="center", c="k" if share > 0.5 else "w"
        )
    ax.set_xticks(range(len(grid["delay"])), grid["delay"])
    ax.set_yticks(range(len(grid["loss"])), grid["loss"])
    ax.set(title=f"announcing at each {announce}", xlabel="delay", ylabel="loss")
figure.colorbar(image, ax=axes, label="share of cues recalled exactly")
OUT.mkdir(parents=True, exist_ok=True)
figure.savefig(OUT / "phase_diagram.png", dpi=120)
table.to_csv(OUT / "recall.csv", index=False)
print(f"The table and the figure are in {OUT}")
