"""How much noise is safe under every timing, and how much is usually survived?

A proof must cover the worst order and the worst delays, so it promises less than runs show.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import neurosim as ns

OUT = Path("results/safe_noise")
SIZE = 1000
CUES = 40
NOISES = np.arange(0, 0.501, 0.0125)

figure, axes = ns.plot.figure(columns=2, sharey=True)
tables, radii = {}, {}
for ax, count in zip(axes, (10, 50), strict=True):
    patterns = np.random.default_rng(0).choice([-1, 1], (count, SIZE))
    network, pattern = ns.hebb(patterns), patterns[0]
    radii[count] = ns.guarantee(network, pattern).radius / SIZE

    shares = {}
    for noise in NOISES:
        cues = [ns.corrupt(pattern, noise, seed=k) for k in range(CUES)]
        proved = [(ns.guarantee(network, cue).state == pattern).all() for cue in cues]
        recalled = (ns.ensemble(network, cues, seed=0).states == pattern).all(axis=1)
        shares[noise] = {"proved": np.mean(proved), "recalled": recalled.mean()}
    table = tables[count] = pd.DataFrame(shares).T

    proved, recalled = (table.index[table[column] >= 0.5].max() for column in table)
    print(
        f"{count} patterns: every cue is safe up to {radii[count]:.1%} noise. Half of the random "
        f"cues are proved safe at {proved:.1%}, and half are recalled at {recalled:.1%}"
    )
    ax.axvspan(0, radii[count], color="0.88", label="every cue, every timing")
    ax.plot(table["proved"], label="this cue, every timing")
    ax.plot(table["recalled"], label="this cue, one random order")
    ax.set(title=f"{count} patterns of {SIZE:,}", xlabel="noise in the cue", xlim=(0, 0.5))
axes[0].set(ylabel="share of cues recalled")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
ns.plot.save(figure, OUT / "safe_noise.png")
print(f"The figure is in {OUT}")
