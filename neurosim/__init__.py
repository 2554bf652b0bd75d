"""Hopfield networks and Boltzmann machines in which each neuron is a SimPy process."""

import lazy_loader

# Names are listed in __init__.pyi and imported on first use, so that the command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
