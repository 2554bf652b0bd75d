"""Do graded neurons keep the memories of two-state neurons, and from which gain?

Both kinds of neuron get the same Hebb weights, and start at the stored patterns. A graded run keeps
a memory if its signs end within 2% of where the two-state run ends.
"""

import numpy as np

import neurosim as ns

SIZE = 200
COUNTS = [1, 10, 20]
GAINS = [0.5, 0.7, 0.9, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 6, 10]

every_pattern = np.random.default_rng(0).choice([-1, 1], (max(COUNTS), SIZE))
networks = {count: ns.hebb(every_pattern[:count]) for count in COUNTS}


def measure(count, gain, seed):
    network, patterns = networks[count], every_pattern[:count]
    two_state = ns.ensemble(network, patterns, seed=seed).states
    neurons = ns.Graded(gain=gain, tolerance=1e-4)
    graded = ns.ensemble(network, 0.9 * patterns, neurons=neurons, until=300, seed=seed).states
    is_active = np.abs(graded).mean(axis=1) > 0.01
    same_signs = (np.sign(graded) == two_state).mean(axis=1) >= 0.98
    return {
        "overlap": (graded * patterns).mean(),
        "active": is_active.mean(),
        "kept": (is_active & same_signs).mean(),
    }


table = ns.sweep(measure, {"count": COUNTS, "gain": GAINS}, seed=0)
# The state 0 is stable up to the gain 1 / (the largest eigenvalue of the weights).
onsets = {count: 1 / np.linalg.eigvalsh(each.weights)[-1] for count, each in networks.items()}
for count, rows in table.groupby("count"):
    active, kept = (rows["gain"][rows[name] >= 0.9].min() for name in ("active", "kept"))
    print(f"{count:2} stored: 0 is unstable above a gain of {onsets[count]:.2f};", end=" ")
    print(f"runs stay active from {active:g}, and keep 90% of the memories from {kept:g}")

figure, (sizes, shares) = ns.plot.figure(columns=2)
for count, rows in table.groupby("count"):
    sizes.plot(rows["gain"], rows["overlap"], marker="o", label=f"{count} stored")
    shares.plot(rows["gain"], rows["kept"], marker="o")
gains = np.geomspace(0.5, 10, 200)
sizes.plot(gains, ns.theory.retrieval_overlap(0, 1 / gains), "k-", lw=1, label="m = tanh(gain m)")
sizes.legend(frameon=False)
for ax, name in [(sizes, "mean overlap at the end"), (shares, "share of memories kept")]:
    ax.set(xscale="log", xlabel="gain", ylabel=name)
    ax.set_xticks([0.5, 1, 2, 4, 10], ["0.5", "1", "2", "4", "10"])
ns.plot.save(figure, "results/graded_memories/graded_memories.png")
