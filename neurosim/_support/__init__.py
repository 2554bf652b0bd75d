"""Plumbing that knows nothing of neurons: checks, limits, array types, chunks and display."""
