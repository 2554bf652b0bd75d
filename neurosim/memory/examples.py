"""The patterns that come with neurosim."""

from pathlib import Path

from neurosim.files.patterns import read_patterns
from neurosim.model.states import State

EXAMPLES = Path(__file__).with_name("shapes.txt")


def example_patterns() -> State:
    """Five pictures of 12 x 12, drawn for neurosim so that Hebb's rule can hold them all.

    Returns
    -------
    ndarray of shape (5, 12, 12)
        A heart, a house, a cross, a moon and a note, in -1 and +1.

    Examples
    --------
    >>> patterns = ns.example_patterns()
    >>> bool(ns.hebb(patterns).is_stable(patterns).all())
    True
    """
    return read_patterns(EXAMPLES)
