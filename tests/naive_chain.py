"""A network's Markov chain by brute force: every order and subset of wakes, and dense matrices."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import naive
import networkx
import numpy as np
from scipy import sparse
from scipy.sparse import linalg


class Chain:
    def __init__(self, network, clock, temperature=0, clamp=()):
        self.describe(network, temperature, clamp)
        self.states = list(itertools.product([self.low, 1], repeat=self.size))
        self.names = [network.format(state) for state in self.states]
        self.singles = [self.waking([neuron]) for neuron in range(self.size)]
        self.is_fixed = np.all([np.diag(single) == 1 for single in self.singles], axis=0)
        self.step, self.durations = getattr(self, type(clock).__name__.lower())(clock)

    def describe(self, network, temperature, clamp):
        self.size, self.temperature, self.clamp = network.size, temperature, clamp
        self.weights, self.thresholds = (
            naive.exact(network.weights),
            naive.exact(network.thresholds),
        )
        self.low, self.tie = (-1 if network.units == "spin" else 0), network.tie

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


class LinkedChain(Chain):
    """From one start, with a full table of views and a list of messages, in steps of equal length.

    Unlike in the package, a message's fate is drawn when it is sent, and Poisson clocks are
    uniformized. An exponential link holds `ROOM` messages, which is enough only for short delays.
    """

    ROOM = 3

    def __init__(self, network, start, clock, links, temperature=0, clamp=()):
        self.describe(network, temperature, clamp)
        self.clock, self.links, self.kind = clock, links, type(clock).__name__
        self.pairs = [(i, j) for i, j in np.argwhere(self.weights).tolist() if i != j]
        self.mean = getattr(links.delay, "mean", 0) if self.kind == "Poisson" else 0
        if self.kind == "Poisson":
            self.rates = np.broadcast_to(clock.rate, self.size)
            arrivals = self.ROOM * len(self.pairs) / self.mean if self.mean else 0
            self.length = 1 / (self.rates.sum() + arrivals)
        else:
            self.length = Fraction(1, self.size if self.kind == "Sweep" else 1)
        self.delays = np.broadcast_to(0 if self.mean else naive.exact(links.delay), [self.size] * 2)

        # A configuration is the state, each link's (view, messages), and who has woken this sweep.
        start = tuple(map(int, start))
        found = [(start, tuple((start[j], ()) for _, j in self.pairs), frozenset())]
        numbers, cells = {found[0]: 0}, []
        for origin, configuration in enumerate(found):
            for chance, target in self.successors(*configuration):
                if chance > 0:
                    if numbers.setdefault(target, len(found)) == len(found):
                        found.append(target)
                    cells.append((origin, numbers[target], chance))
        origins, targets, chances = zip(*cells, strict=True)
        self.step = sparse.csr_array((chances, (origins, targets)), shape=[len(found)] * 2)
        self.names = np.array([network.format(state) for state, _, _ in found])
        self.is_whole = np.array([not woken for _, _, woken in found])

    def successors(self, state, wires, woken):
        if self.kind == "Synchronous":
            p = self.clock.probability
            for awake in itertools.product([0, 1], repeat=self.size):
                chance = p ** sum(awake) * (1 - p) ** (self.size - sum(awake))
                yield from self.instant(chance, np.flatnonzero(awake), state, wires, woken)
        elif self.kind == "Sweep":
            waiting = [i for i in range(self.size) if i not in woken]
            choices = waiting if self.clock.shuffle else waiting[:1]
            for i in choices:
                after = woken | {i} if len(waiting) > 1 else frozenset()
                yield from self.instant(1 / len(choices), [i], state, wires, after)
        else:
            for i, rate in enumerate(self.rates):
                yield from self.instant(rate * self.length, [i], state, wires, woken)
            for k, (view, mail) in enumerate(wires if self.mean else ()):
                for m in range(self.ROOM):
                    wire = self.tidy(mail[m][1], mail[m + 1 :]) if m < len(mail) else (view, mail)
                    yield (
                        self.length / self.mean,
                        (state, (*wires[:k], wire, *wires[k + 1 :]), woken),
                    )

    def instant(self, chance, awake, state, wires, woken):
        """Neurons wake and send, and then the messages arrive that are due by the next step."""
        options = [[(1, value)] for value in state]
        for i in set(awake) - set(self.clamp):
            view = list(state)
            for (listener, j), (value, _) in zip(self.pairs, wires, strict=True):
                view[j] = value if listener == i else view[j]
            high = self.goes_high(i, view)
            options[i] = [(high, 1), (1 - high, self.low)]
        for p, after in outcomes(options if chance else [[]]):
            fates = []
            for (i, j), (view, mail) in zip(self.pairs, wires, strict=True):
                sends = j in awake and (after[j] != state[j] or self.links.announce == "wake")
                heard, longer = (
                    sends * (1 - self.links.loss),
                    (*mail, (self.delays[i, j], after[j])),
                )
                fates.append([(heard, self.age(view, longer)), (1 - heard, self.age(view, mail))])
            for q, new_wires in outcomes(fates):
                yield chance * p * q, (after, new_wires, woken)

    def age(self, view, mail):
        if self.mean:
            return self.tidy(view, mail[-self.ROOM :])
        for wait, value in mail:
            view = value if wait <= self.length else view
        return self.tidy(
            view, tuple((wait - self.length, v) for wait, v in mail if wait > self.length)
        )

    @staticmethod
    def tidy(view, mail):
        return view, mail if any(value != view for _, value in mail) else ()

    def solve(self):
        """The probability of each end's states, the long run, and the last flip's mean time."""
        step = self.step
        graph = networkx.from_scipy_sparse_array(step, create_using=networkx.DiGraph)
        closed = [sorted(members) for members in networkx.attracting_components(graph)]
        passing = np.ones(len(self.names))
        passing[np.concatenate(closed)] = 0
        moving = sparse.diags_array(passing) @ step
        solver = linalg.splu(sparse.csc_array(sparse.eye_array(len(passing)) - moving.T))
        visits = solver.solve(np.eye(1, len(passing))[0])

        ends, law = Counter(), Counter()
        for members in closed:
            chance, whole = visits[members].sum(), self.is_whole[members]
            ends[tuple(sorted(set(self.names[members][whole].tolist())))] += chance
            balance = (step[members][:, members].T - sparse.eye_array(len(members))).tolil()
            balance[0] = 1
            shares = linalg.spsolve(balance.tocsc(), np.eye(1, len(members))[0]) * whole
            for name, share in zip(self.names[members], shares / shares.sum(), strict=True):
                law[str(name)] += chance * share
        if any(len(states) > 1 for states in ends):
            return ends, law, None

        # Add up, over all flips, the step at which it happens times the chance that it is the last.
        moves = step.tocoo()
        is_flip = self.names[moves.row] != self.names[moves.col]
        quiet = sparse.csr_array(
            (moves.data * ~is_flip * passing[moves.row], moves.coords), step.shape
        )
        never = linalg.spsolve((sparse.eye_array(len(passing)) - quiet).tocsc(), 1 - passing)
        steps = solver.solve(visits)
        last = (steps[moves.row] * moves.data * never[moves.col])[is_flip].sum()
        return ends, law, last * float(self.length)


def outcomes(options):
    """Each way to choose one (probability, value) from every list, with its probability."""
    for choice in itertools.product(*([o for o in some if o[0] > 0] for some in options)):
        yield math.prod(p for p, _ in choice), tuple(value for _, value in choice)
