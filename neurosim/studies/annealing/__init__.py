"""`anneal`: simulated annealing of many runs."""
