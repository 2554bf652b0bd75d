"""Associative memory: learning rules, patterns and their files."""
