"""Two engines that play the same events: `agents` on SimPy, and its `compiled` twin."""
