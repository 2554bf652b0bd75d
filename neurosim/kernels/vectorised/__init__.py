"""Loops written by hand with short vectors, as numba does not vectorise loops of 16 or 32."""
