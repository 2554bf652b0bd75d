"""Restricted Boltzmann machines beside scikit-learn's. Exits with 1 if a goal is missed.

Times are CPU seconds on one thread. Log-likelihoods are exact, in nats for each pattern.
"""

import itertools
import sys
import time

import timing  # isort: split

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM

import neurosim as ns
from neurosim.boltzmann.contrastive import Layers

HIDDEN, SEEDS = 16, range(10)
DIGITS = load_digits().images >= 8
LEARNT, HELD_OUT = DIGITS[:1500], DIGITS[1500:]
# Its defaults score about -24. Of ten settings tried, this was the quickest to come near -19.1.
THEIR_OPTIONS = {"n_iter": 300, "learning_rate": 0.05, "batch_size": 100}
BARS_OPTIONS = {"steps": 20, "cycles": 10_000, "rate": 0.03, "decay": 0.0003}


def flat(pictures):
    return pictures.reshape(len(pictures), -1).astype(float)


def timed(function, *arguments, **options):
    began = time.process_time()
    return function(*arguments, **options), time.process_time() - began


def ours(seed):
    machine, seconds = timed(ns.boltzmann.learn_restricted, LEARNT, HIDDEN, seed=seed)
    return machine.log_likelihood(HELD_OUT), seconds


def theirs(seed):
    rbm, seconds = timed(BernoulliRBM(HIDDEN, random_state=seed, **THEIR_OPTIONS).fit, flat(LEARNT))
    layers = Layers(rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_)
    return -layers.free_energies(flat(HELD_OUT)).mean() - layers.log_partition(), seconds


def spread(scores, digits):
    return f"{np.mean(scores):.{digits}f} ({min(scores):.{digits}f} to {max(scores):.{digits}f})"


def digits():
    print(f"Digits, {HIDDEN} hidden neurons: held-out log-likelihood over {len(SEEDS)} seeds")
    ink = (LEARNT.sum(axis=0) + 1) / (len(LEARNT) + 2)
    independent = np.log(np.where(HELD_OUT, ink, 1 - ink)).sum(axis=(1, 2)).mean()
    print(f"  independent pixels {independent:.2f}")
    results = np.array([[ours(seed), theirs(seed)] for seed in SEEDS])
    scores, seconds = results[..., 0].T, np.median(results[..., 1], axis=0)
    for name, each, taken in zip(["neurosim", "scikit-learn"], scores, seconds, strict=True):
        print(f"  {name} {spread(each, 2)} in {taken:.2f} s")
    share = seconds[0] / seconds[1]
    return [
        timing.verdict("-18.4 or better by default", scores[0].min() >= -18.4),
        timing.verdict(
            f"past -19.1 in {share:.2f} of its time", scores[0].min() >= -19.1 and share <= 0.5
        ),
    ]


def completion():
    """Each pixel of the lower half takes its commonest value in a run with the top clamped."""
    machine = ns.boltzmann.learn_restricted(LEARNT, HIDDEN, seed=0)
    guesses = []
    for picture in HELD_OUT:
        cue, known = ns.mask(picture, 0.5, seed=0)
        options = {"start": machine.with_hidden(cue), "clamp": known, "until": 200, "seed": 0}
        guesses.append(machine.visible(ns.sample(machine.network, **options).means) > 0.5)
    right, usual = ((g == HELD_OUT)[:, 4:].mean() for g in (guesses, LEARNT.mean(axis=0) > 0.5))
    print(f"  lower halves completed: {right:.1%} of pixels; by their commonest value {usual:.1%}")


def bars_and_stripes():
    bars = np.array(list(itertools.product([0, 1], repeat=4)))[:, :, None].repeat(4, axis=2)
    patterns = np.concatenate([bars, bars.swapaxes(1, 2)])
    print("4 x 4 bars and stripes; no machine can beat -3.379")
    for options in ({}, BARS_OPTIONS):
        learn = ns.boltzmann.learn_restricted
        runs = [timed(learn, patterns, HIDDEN, seed=seed, **options) for seed in SEEDS]
        scores = [machine.log_likelihood(patterns) for machine, _ in runs]
        print(f"  {options or 'defaults'}: {spread(scores, 3)} in {runs[-1][1]:.1f} s")
    return timing.verdict("-3.5 or better", min(scores) >= -3.5)


if __name__ == "__main__":
    timing.print_machine()
    verdicts = digits()
    completion()
    sys.exit(not all([*verdicts, bars_and_stripes()]))
