"""Descent finds an assignment of people to tasks, but what does it take to find the cheapest?

The network has the textbook weights, -2 mx, and annealing multiplies the temperature by 0.97.
"""

from itertools import permutations

import pandas as pd

import neurosim as ns

RUNS = 2000
SEED = 0

problem = ns.problems.Assignment(
    [[9, 2, 7, 8], [6, 4, 3, 7], [5, 8, 1, 8], [7, 6, 9, 4]], people="ABCD", tasks="1234"
)
network = problem.course_network()
cheapest = min(permutations(range(4)), key=problem.cost)
least = problem.cost(cheapest)
print(f"The cheapest of the 24 assignments costs {least:g}. Of {RUNS} runs from random boards:")

temperatures = {"descent": 0}
for updates in (1, 16, 256):  # a unit of time holds 16 updates, on average
    temperatures[f"cool every {updates}"] = problem.course_schedule(every=updates / 16)

costs = pd.DataFrame()
for name, temperature in temperatures.items():
    many = ns.ensemble(network, "random", temperature=temperature, runs=RUNS, seed=SEED)
    costs[name] = problem.costs_of(many.states)
    found, mean = (costs[name] == least).mean(), costs[name].mean()
    print(f"  {name:>14}: {found:5.1%} find it, and the mean cost is {mean:.1f}")

figure, (table, cooling, shares) = ns.plot.figure(columns=3, panel=(4.2, 4))
ns.plot.assignment(problem.costs, cheapest, people=problem.people, tasks=problem.tasks, ax=table)

schedule = temperatures["cool every 16"]
run = ns.simulate(network, "random", temperature=schedule, seed=SEED)
times = range(1, round(run.time) + 1)
cooling.step(schedule(times), network.energy(run.states(times).to_numpy()), where="post")
cooling.axhline(network.energy(problem.encode(cheapest)), color="black", ls=":", label="cheapest")
cooling.set(xlabel="temperature, falling", ylabel="energy")
cooling.set_title("One run, cooled every 16 updates")
cooling.invert_xaxis()
cooling.legend(frameon=False)

for name in costs:
    shares.ecdf(costs[name], label=name)
shares.set(xlabel="total cost", ylabel="share of runs that cost no more", title="Where runs end")
shares.legend(frameon=False, loc="lower right")
ns.plot.save(figure, "results/assignment/assignment.png")
