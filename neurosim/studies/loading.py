"""Opening what `save` wrote."""

from collections.abc import Callable
from typing import Any

from neurosim.results import run, storage
from neurosim.studies import ensembles
from neurosim.studies.annealing import result as annealing
from neurosim.studies.sampling import sample, saving

# Each kind in `storage.FORMATS` has a function that rebuilds it, and may need some saved frames.
_RESTORERS: dict[str, Callable[[storage.Contents], Any]] = {
    "run": run.restore,
    "ensemble": ensembles.restore,
    "sample": sample.restore,
    "annealing": annealing.restore,
}
_FRAMES = {
    "sample": saving.KEPT_FRAMES,
    "run": run.KEPT_FRAMES,
}


def load(path: storage.PathLike) -> Any:
    """Open the `Run`, `Ensemble`, `Sample` or `Annealing` that was saved in a folder.

    Every file is compared with its checksum first. Nothing in the folder is unpickled or executed.

    Parameters
    ----------
    path : str or path
        The folder that was given to `save`.

    Returns
    -------
    Run, Ensemble, Sample or Annealing
        Whichever was saved, with all its frames and settings.

    Raises
    ------
    SavedRunError
        If the folder is not a saved result, is damaged, or comes from a newer neurosim.

    Examples
    --------
    >>> run = ns.simulate(ns.hebb(["-+-"]), "---", seed=0)
    >>> run.save("my-run")
    >>> ns.load("my-run").flips.equals(run.flips)
    True
    """
    contents = storage.read(path, _FRAMES)
    try:
        return _RESTORERS[contents.kind](contents)
    except (KeyError, TypeError, ValueError) as error:  # the checksums hold, but not the format
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise storage.SavedRunError(f"the saved run {path} is damaged: {cause}") from None
