"""How do you turn a puzzle of your own into a network, and why must it be annealed?

A problem needs three methods: its network, the answer that a state stands for, and its cost.
"""

import numpy as np

import neurosim as ns

SIDE = 8
RUNS = 1000
SEED = 0


class Queens(ns.problems.Problem):
    """Place a queen in each row so that none attacks another, on the cheapest squares."""

    def __init__(self, prices):
        self.prices, self.side = prices, len(prices)
        rows, columns = np.indices(prices.shape).reshape(2, -1)
        lines = rows, columns, rows + columns, rows - columns
        # Two squares share at most one line. A square shares all four with itself.
        self.attacks = sum(line[:, None] == line for line in lines) == 1

    def network(self):
        rewards = 1 - 0.5 * self.prices / self.prices.sum()
        return ns.Network(-2 * self.attacks, -rewards, units="binary", shape=self.prices.shape)

    def decode(self, state):
        board = self.bits(state)
        queens = np.flatnonzero(board)
        if len(queens) != self.side or self.attacks[np.ix_(queens, queens)].any():
            return None
        return board.argmax(axis=1)

    def cost(self, answer):
        return self.prices[range(self.side), answer].sum()


problem = Queens(np.random.default_rng(SEED).integers(1, 10, (SIDE, SIDE)))
network = problem.network()

descent = ns.ensemble(network, "random", clock=ns.Sweep(shuffle=True), runs=RUNS, seed=SEED)
cooling = ns.Geometric(0.5, 0.997)
annealed = ns.anneal(network, temperature=cooling, sweeps=500, runs=RUNS, seed=SEED)
ends = {"descent": np.asarray(descent.states), "annealing": annealed.final_states}
placed = {name: np.isfinite(problem.costs_of(states)).sum() for name, states in ends.items()}
for name, count in placed.items():
    print(f"{name}: {count} of {RUNS} runs place all {SIDE} queens")

best = ns.solve(problem, seed=SEED)
print(f"solve: the columns {best.answer.tolist()}, at a cost of {best.cost:g}")

figure, (stuck, solved, counts) = ns.plot.figure(1, 3, panel=(3.2, 3.2))
fewest = min(ends["descent"], key=sum)
ns.plot.state(fewest.reshape(SIDE, SIDE), ax=stuck).set_title(f"stuck with {fewest.sum()} queens")
ns.plot.solution(best, ax=solved).set_title(f"solve: cost {best.cost:g}")
queens = [states.sum(axis=1) for states in ends.values()]
counts.hist(queens, np.arange(fewest.sum(), SIDE + 2) - 0.5, label=list(ends))
counts.set(xlabel="queens at the end", ylabel="runs", xticks=range(fewest.sum(), SIDE + 1))
counts.legend()
ns.plot.save(figure, "results/queens/queens.png")
