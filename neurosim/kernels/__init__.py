"""The compiled dynamics.

Kernels check nothing and allocate nothing: callers validate, and hand in the arrays to fill. Arrays
that describe runs have a row per run. A neuron's state is a bit, 1 for high.
"""

from neurosim.kernels.clocks import Rates, fill_periodic, fill_poisson
from neurosim.kernels.delivery import NeuronArrays, Queue
from neurosim.kernels.engine import POOL_FULL, QUEUE_FULL, Progress, Wakes, play
from neurosim.kernels.inboxes import Inboxes
from neurosim.kernels.messages import LOST, Channel, fill_arrivals
from neurosim.kernels.pending import check_pending_messages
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
    "POOL_FULL",
    "QUEUE_FULL",
    "Channel",
    "Flips",
    "Inboxes",
    "NeuronArrays",
    "Progress",
    "Queue",
    "Rates",
    "Rule",
    "Wakes",
    "Wiring",
    "check_pending_messages",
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
