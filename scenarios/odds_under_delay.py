"""How do the odds of each end change as news gets later?

Three neurons store one pattern, and start one flip away from it. Each message takes a random time.
"""

from pathlib import Path

import pandas as pd

import neurosim as ns

OUT = Path("results/odds_under_delay")
STORED, START = "-+-", "---"
DELAYS = [0, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4]
RUNS = 2000

network = ns.hebb([STORED])
ends, times = {}, {}
for seed, delay in enumerate(DELAYS):
    links = ns.Links(delay=ns.Exponential(delay))
    exact = ns.exact(network, links=links)
    many = ns.ensemble(network, START, links=links, runs=RUNS, seed=seed)
    ends[delay] = many.summary()[["share", "low", "high"]].assign(exact=exact.absorption(START))
    times[delay] = {
        "exact": exact.mean_time(START),
        "sampled": many.runs["time"].mean(),
        "error": many.runs["time"].sem(),
        "left out": exact.left_out(START),
    }
odds = pd.concat(ends, names=["delay"]).swaplevel().sort_index()
settling = pd.DataFrame(times).T.rename_axis("delay")

print(f"Probability of recalling {STORED} from {START}, and its share of {RUNS:,} runs")
print(odds.loc[STORED].to_string(float_format="{:.4f}".format))
print("\nMean time of the last flip")
print(settling.to_string(float_format="{:.4g}".format))

figure, (left, right) = ns.plot.figure(columns=2)
for end, name in [(STORED, "the memory"), ("+-+", "its inverse")]:
    rows = odds.loc[end]
    left.plot(rows["exact"], label=f"{name}, exact")
    reach = [rows["share"] - rows["low"], rows["high"] - rows["share"]]
    bars = left.errorbar(rows.index, rows["share"], reach, fmt="k.")
bars.set_label(f"{RUNS:,} runs")
left.set(xlabel="mean delay", ylabel="probability of the end", ylim=(0, 1))
left.legend(frameon=False, loc="center right")
right.plot(settling["exact"], label="exact")
right.errorbar(DELAYS, settling["sampled"], 2 * settling["error"], fmt="k.", label=f"{RUNS:,} runs")
right.set(xlabel="mean delay", ylabel="mean time of the last flip", ylim=(0, None))
right.legend(frameon=False)
ns.plot.save(figure, OUT / "odds_under_delay.png")
print(f"The figure is in {OUT}")
