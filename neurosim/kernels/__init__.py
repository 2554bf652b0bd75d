"""The compiled dynamics.

Kernels check nothing and allocate nothing: callers validate, and hand in the arrays to fill. Arrays
that describe runs have a row per run. A neuron's state is a bit, 1 for high. In a network with
graded neurons, every state is a float: the neuron's value.
"""

from neurosim.kernels.clocks import Rates, fill_periodic, fill_poisson
from neurosim.kernels.engine import Progress, Wakes, play
from neurosim.kernels.messages import LOST, Channel, fill_arrivals
from neurosim.kernels.random import draw, fill_keys, fill_logistic, fill_shuffles, fill_uniform, log
from neurosim.kernels.rule import (
    Flips,
    Rule,
    Wiring,
    field_of,
    fill_sums,
    find_unstable,
    goes_high,
    replay,
)

__all__ = [
    "LOST",
    "Channel",
    "Flips",
    "Progress",
    "Rates",
    "Rule",
    "Wakes",
    "Wiring",
    "draw",
    "field_of",
    "fill_arrivals",
    "fill_keys",
    "fill_logistic",
    "fill_periodic",
    "fill_poisson",
    "fill_shuffles",
    "fill_sums",
    "fill_uniform",
    "find_unstable",
    "goes_high",
    "log",
    "play",
    "replay",
]
