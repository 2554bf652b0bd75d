"""Questions about many runs, or about all possible ones."""
