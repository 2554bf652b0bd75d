"""What a simulation gives: the `Run`, its logs, its message history, and saving."""
