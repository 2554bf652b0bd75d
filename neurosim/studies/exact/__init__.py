"""Exact answers for instant, lossless links, from the Markov chain of the network's states."""
