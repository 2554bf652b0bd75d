"""`sweep`: a function called over a grid of parameters, and the store of its results."""
