"""The scripts and styles that the lab and the replay page share.

The scripts do not import one another. Each page joins the ones that it needs into a single module,
so that a replay is one file and neither page needs a build step.
"""

from importlib.resources import files


def shared(*names: str) -> str:
    """The text of these files of this package, joined in order."""
    return "\n".join(files(__name__).joinpath(name).read_text(encoding="utf-8") for name in names)
