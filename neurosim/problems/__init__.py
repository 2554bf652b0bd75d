"""Optimisation problems. Each one builds a network, and turns a state of it into an answer."""

from neurosim.problems.assignment import Assignment, Rooks
from neurosim.problems.hopfield_tank import HopfieldTank
from neurosim.problems.problem import Problem
from neurosim.problems.quadratic import QUBO, MaxCut
from neurosim.problems.restarts import restart
from neurosim.problems.tsp import TSP

__all__ = ["QUBO", "TSP", "Assignment", "HopfieldTank", "MaxCut", "Problem", "Rooks", "restart"]
