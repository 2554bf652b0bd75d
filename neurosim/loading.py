"""Opening what `save` wrote."""

from typing import Any

from neurosim import run, storage
from neurosim.studies import ensembles


def load(path: storage.PathLike) -> Any:
    """The `Run` or `Ensemble` saved in a folder. Nothing in it is unpickled or executed."""
    contents = storage.read(path, run.KEPT_FRAMES)
    return run.restore(contents) if contents.kind == "run" else ensembles.restore(contents)
