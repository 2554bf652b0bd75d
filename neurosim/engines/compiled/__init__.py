"""The compiled engine, and how the methods of a user's neurons are compiled for it."""
