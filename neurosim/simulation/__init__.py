"""One run: `simulate`, the live `Simulation`, and how outcomes and cycles are found."""
