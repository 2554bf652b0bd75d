"""Things that go wrong with files, for the tests of several folders."""

import contextlib

import pytest
from hypothesis import strategies as st

RANDOM = st.randoms(use_true_random=False)


@contextlib.contextmanager
def full_disk(room):
    """The system fails every write that takes a file past so many bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def mangled(content, random):
    start = random.randrange(len(content))
    junk = random.choice([b"", bytes([content[start] ^ 1 << random.randrange(8)]), b"\0" * 8, b"7"])
    return content[:start] + junk + content[start + random.choice([0, 1, 1, 8, len(content)]) :]
