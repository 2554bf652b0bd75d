"""Opening what `save` wrote."""

from typing import Any

from neurosim.results import run, storage
from neurosim.studies import ensembles


def load(path: storage.PathLike) -> Any:
    """The `Run` or `Ensemble` saved in a folder. Nothing in it is unpickled or executed."""
    contents = storage.read(path, run.KEPT_FRAMES)
    try:
        return run.restore(contents) if contents.kind == "run" else ensembles.restore(contents)
    except (KeyError, TypeError, ValueError) as error:  # the checksums hold, but not the format
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise storage.SavedRunError(f"the saved run {path} is damaged: {cause}") from None
