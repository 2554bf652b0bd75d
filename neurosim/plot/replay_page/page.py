"""`replay`: runs, scripts and styles bound into one HTML file."""

import base64
import html
import json
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from numpy.typing import NDArray

from neurosim._support import checks
from neurosim.plot.replay_page.data import page_data
from neurosim.plot.replay_page.search import search_data
from neurosim.problems.solving import Solution
from neurosim.results.run import Run, check_run
from neurosim.results.storage import OccupiedError, PathLike, check_writable, replacing
from neurosim.web import shared

_SHARED_SCRIPTS = ("numbers.js", "elements.js", "player.js", "energy.js")
_SCRIPTS = (
    *("unpack", "marks", "labels", "words", "record", "mail", "narration"),
    *("graph", "grid", "map", "legend", "panel", "search", "playback", "controls", "main"),
)


@dataclass(frozen=True, repr=False)
class Replay:
    """A web page that plays runs, as `ns.plot.replay` returns it. A notebook shows it inline.

    Attributes
    ----------
    html : str
        The whole page, which needs no other file and no network.

    Examples
    --------
    >>> run = ns.simulate(ns.hebb(["-+-"]), "---", clock=ns.Order([1]))
    >>> page = ns.plot.replay(run)
    >>> page.html.startswith("<!doctype html>")
    True
    >>> page.save("recall.html")
    """

    html: str

    def __repr__(self) -> str:
        return f"<Replay of {len(self.html) / 1000:,.0f} kB; .save('replay.html') writes it>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 800px; border: 0"  # until the page has measured itself
        return f'<iframe title="Replay" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def save(self, path: PathLike) -> None:
        """Write the page to a file. If writing fails, an earlier file stays as it was.

        Parameters
        ----------
        path : str or path
            A file name that ends in .html or .htm.
        """
        with replacing(check_page_path(path)) as stream:
            stream.write(self.html.encode())


def replay(
    run_or_runs: Run | Sequence[Run] | Mapping[str, Run] | Solution,
    path: PathLike | None = None,
    *,
    title: str | None = None,
    cities: Any = None,
) -> Replay:
    """Make a web page that plays a run, with its messages, its neurons' views and its energy.

    Parameters
    ----------
    run_or_runs : Run, list of one or two runs, dict from name to run, or Solution
        Two runs play side by side. The default `record="flips"` is enough, because the wakes and
        messages are worked out again from the seed. For what `ns.solve` returns, the page shows
        the attempt that found the answer, with the problem's own measure in place of the energy.
    path : str or path, optional
        Where to save the page. The name must end in .html or .htm.
    title : str, optional
        The heading of the page.
    cities : (n, 2) array_like, or an object with `coordinates` and `names`, optional
        Also draw a travelling-salesman network on a map. The network must have binary units and the
        shape (n, n), with a row for each city and a column for each stop. The solution of a `TSP`
        brings its own cities.

    Returns
    -------
    Replay

    Examples
    --------
    >>> rivals = ns.Network([[0, -1], [-1, 0]])
    >>> run = ns.simulate(rivals, "++", clock=ns.Order([0, 1]), links=ns.Links(delay=2))
    >>> ns.plot.replay(run, "rivals.html", title="A delay raises the energy")
    <Replay of ... kB; .save('replay.html') writes it>
    """
    shown = run_or_runs if isinstance(run_or_runs, Solution) else _named(run_or_runs)
    heading = "Replay" if title is None else checks.instance("title", title, str, "'Two rivals'")
    if path is not None:
        check_page_path(path)
    data = search_data(shown, cities) if isinstance(shown, Solution) else page_data(shown, cities)
    page = Replay(
        Template(_source("page.html")).substitute(
            title=html.escape(heading).encode("ascii", "xmlcharrefreplace").decode(),
            style=shared("colours.css", "energy.css") + _source("page.css"),
            # Without a "<", no label can end the script element that holds it.
            data=json.dumps(data, default=_packed, allow_nan=False).replace("<", "\\u003c"),
            script=shared(*_SHARED_SCRIPTS) + "".join(_source(f"{name}.js") for name in _SCRIPTS),
        )
    )
    if path is not None:
        page.save(path)
    return page


def check_page_path(path: PathLike) -> Path:
    """The file that `path` leads to, if a page may be written there."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"path must be a file name, such as 'replay.html'; got {checks.show(path)}. "
            "Two runs go in one list: replay([first, second])"
        )
    file = Path(path).expanduser().resolve()
    if file.is_dir():
        raise OccupiedError(f"will not overwrite the folder {file}. Name a file ending in .html")
    if file.suffix.lower() not in (".html", ".htm"):
        raise ValueError(
            f"a page's name must end in .html, so that it replaces no other kind of file; "
            f"got {file.name!r}"
        )
    return check_writable(file)


def _named(runs: Any) -> dict[str, Run]:
    if not isinstance(runs, Mapping | list | tuple):
        return {"": check_run(runs)}
    if len(runs) not in (1, 2):
        raise ValueError(f"a replay shows one run, or two side by side; got {len(runs)}")
    if not isinstance(runs, Mapping):
        runs = dict(zip(("Run A", "Run B") if len(runs) == 2 else ("",), runs, strict=True))
    if any(isinstance(each, Solution) for each in runs.values()):
        raise TypeError("a solution has a page of its own; pass it alone: replay(solution)")
    named = {str(name): check_run(run, "each run") for name, run in runs.items()}
    if len(named) < len(runs):
        raise ValueError(f"the names of two runs must differ as text; got {list(runs)}")
    return named


def _source(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text(encoding="utf-8")


def _packed(column: NDArray[Any]) -> dict[str, str]:
    """An array as `unpack.js` reads it."""
    raw = column.astype(column.dtype.newbyteorder("<")).tobytes()
    return {"dtype": column.dtype.name, "deflated": base64.b64encode(zlib.compress(raw)).decode()}
