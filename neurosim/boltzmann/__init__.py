"""Boltzmann machines: the law that they should follow, how far they stray, and how they learn."""

from neurosim.boltzmann.encoder import codes, learn_encoder
from neurosim.boltzmann.equilibrium import distance, law
from neurosim.boltzmann.fit import divergence
from neurosim.boltzmann.learning import Learning, learn
from neurosim.boltzmann.restricted import RestrictedMachine, learn_restricted
from neurosim.boltzmann.sampling_bias import bias
from neurosim.boltzmann.xor import XOR, xor_network

__all__ = [
    "XOR",
    "Learning",
    "RestrictedMachine",
    "bias",
    "codes",
    "distance",
    "divergence",
    "law",
    "learn",
    "learn_encoder",
    "learn_restricted",
    "xor_network",
]
