"""A network's Markov chain by brute force: every order and subset of wakes, and dense matrices."""

import itertools
import math

import naive
import networkx
import numpy as np


class Chain:
    def __init__(self, network, clock, temperature=0, clamp=()):
        self.size, self.temperature, self.clamp = network.size, temperature, clamp
        self.weights, self.thresholds = (
            naive.exact(network.weights),
            naive.exact(network.thresholds),
        )
        self.low, self.tie = (-1 if network.units == "spin" else 0), network.tie
        self.states = list(itertools.product([self.low, 1], repeat=self.size))
        self.names = [network.format(state) for state in self.states]
        self.singles = [self.waking([neuron]) for neuron in range(self.size)]
        self.is_fixed = np.all([np.diag(single) == 1 for single in self.singles], axis=0)
        self.step, self.durations = getattr(self, type(clock).__name__.lower())(clock)

    def goes_high(self, neuron, state):
        field = self.weights[neuron] @ state - self.thresholds[neuron]
        if self.temperature:
            return 1 / (1 + math.exp(-field * (1 - self.low) / self.temperature))
        return float(
            field > 0
            if field
            else self.tie == "high" or (self.tie == "keep" and state[neuron] == 1)
        )

    def waking(self, neurons):
        """The transition matrix when these neurons wake together."""
        matrix = np.ones((len(self.states),) * 2)
        for (row, state), i in itertools.product(enumerate(self.states), range(self.size)):
            is_awake = i in neurons and i not in self.clamp
            high = self.goes_high(i, state) if is_awake else state[i] == 1
            matrix[row] *= [high if target[i] == 1 else 1 - high for target in self.states]
        return matrix

    def poisson(self, clock):
        rates = np.broadcast_to(clock.rate, self.size)
        return np.average(self.singles, axis=0, weights=rates), 1 / rates.sum()

    def synchronous(self, clock):
        step, p = 0, clock.probability
        for awake in itertools.product([0, 1], repeat=self.size):
            chance = p ** sum(awake) * (1 - p) ** (self.size - sum(awake))
            step = step + chance * self.waking(list(np.flatnonzero(awake)))
        return step, 1

    def sweep(self, clock):
        orders = itertools.permutations(range(self.size)) if clock.shuffle else [range(self.size)]
        steps, durations = [], []
        for order in orders:
            step, duration = np.eye(len(self.states)), 0
            for neuron in order:
                duration = duration + step @ ~self.is_fixed / self.size
                step = step @ self.singles[neuron]
            steps.append(step)
            durations.append(duration)
        return np.mean(steps, axis=0), np.mean(durations, axis=0)

    def ends(self):
        """The closed sets, each start's probability of each, and its mean time to get there."""
        closed = [sorted(c) for c in networkx.attracting_components(networkx.DiGraph(self.step))]
        passing = np.ones(len(self.states))
        passing[np.concatenate(closed)] = 0
        visits = np.linalg.inv(np.eye(len(passing)) - passing[:, None] * self.step)
        chances = np.column_stack([visits[:, members].sum(axis=1) for members in closed])
        names = [tuple(sorted(self.names[k] for k in members)) for members in closed]
        return names, chances, visits @ (passing * self.durations)
