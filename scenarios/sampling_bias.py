"""Does a Boltzmann machine still follow Boltzmann's law when news is late, or neurons act together?

Noise keeps any finite sample at some distance from the law. The floor is that distance without
delay or synchrony. Only a distance well above the floor shows bias.
"""

import numpy as np

import neurosim as ns
from neurosim import boltzmann

UNTIL = 5000
BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#777777"

# Four neurons in a ring: three pairs want to agree, and the last to differ.
weights = np.diag([1, 1, 1], 1) + np.diag([-1], 3)
ring = ns.Network(0.8 * (weights + weights.T), [0.2, 0, 0, 0])
options = {"until": UNTIL, "seed": 0}

tables = {
    "delay": boltzmann.bias(ring, delay=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10], **options),
    "synchrony": boltzmann.bias(ring, synchrony=[0.01, 0.03, 0.1, 0.2, 0.5, 0.8, 1], **options),
}
for name, table in tables.items():
    shown = table[[name, "distance", "floor", "noise", "biased"]]
    print(shown.to_string(index=False, float_format="{:.3g}".format))
    print(f"Bias stands out from a {name} of {table.loc[table['biased'], name].min():g}.\n")

figure, panels = ns.plot.figure(columns=3, panel=(4.6, 4.2))
axes = dict(zip([*tables, "states"], panels, strict=True))
for name, table in tables.items():
    ax, floor = axes[name], table["floor"][0]
    limit = floor + 3 * table["noise"]
    ax.fill_between(table[name], 0, limit, color="#EEEEEE", label="within reach of noise")
    ax.axhline(floor, color=GREY, ls="--", label="floor: no delay or synchrony")
    ax.plot(table[name], table["distance"], "o-", color=BLUE, label="sampled")
    ax.set(xscale="log", yscale="log", ylim=(floor / 4, 1), ylabel="distance from Boltzmann's law")
shares = tables["synchrony"]["synchrony"]
laws = [ns.exact(ring, clock=ns.Synchronous(p), temperature=1).stationary() for p in shares]
exact = [(each - boltzmann.law(ring)).abs().sum() / 2 for each in laws]
axes["synchrony"].plot(shares, exact, "kx", label="exact")
axes["delay"].set_xlabel("delay, in mean waits between wakes")
axes["synchrony"].set_xlabel("chance of waking at each step")
axes["synchrony"].legend(frameon=False, loc="upper left")

ax, chances = axes["states"], boltzmann.law(ring).sort_values(ascending=False, kind="stable")
ax.bar(chances.index, chances, color="#CCCCCC", label="Boltzmann's law")
for delay, colour in {0: BLUE, 1: ORANGE}.items():
    found = ns.sample(ring, links=ns.Links(delay), **options).frequencies[chances.index]
    ax.plot(found, "o", color=colour, label=f"sampled with a delay of {delay}")
ax.set(xlabel="state, from low energy to high", ylabel="share of time")
ax.set_xticks(range(len(chances)), ["\n".join(state) for state in chances.index])
ax.legend(frameon=False)

ns.plot.save(figure, "results/sampling_bias/sampling_bias.png")
