"""The model as validated values: networks, states, clocks, links and temperatures."""
