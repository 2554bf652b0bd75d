"""What `neurosim solve` does, given its parsed arguments."""

import argparse
import inspect
import math
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import neurosim as ns
from neurosim._support import checks
from neurosim.cli import file_options
from neurosim.files.wording import option
from neurosim.model.clocks import NAMED_CLOCKS
from neurosim.problems import QUBO, TSP, Assignment, MaxCut, Problem, Rooks
from neurosim.problems.own import searchable
from neurosim.results.storage import check_writable

_READERS: dict[str, Any] = {"tsp": TSP, "assignment": Assignment, "maxcut": MaxCut, "qubo": QUBO}
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_TIMING_OPTIONS = ("clock", "delay", "loss", "every", "groups")
_WIDEST_BOARD, _MOST_CITIES_DONE_WELL = 40, 250


def _problem(kind: str, file: str, options: dict[str, Any]) -> Problem:
    known = inspect.signature(_READERS[kind].read).parameters if kind in _READERS else ()
    for name, value in options.items():
        if name not in known:
            raise ValueError(f"{option(name, value)} does not apply to `solve {kind}`")
    if kind != "rooks":
        problem: Problem = _READERS[kind].read(file, **options)
        print(f"{problem._summary}.\n{problem._hint}".strip(), end="\n\n", flush=True)
        return problem
    if not file.isdecimal():
        raise ValueError(f"rooks takes the side of the board in place of a file; got {file!r}")
    return Rooks(int(file))


def _timing_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
    given = {
        name: value for name in _TIMING_OPTIONS if (value := vars(arguments)[name]) is not None
    }
    if given and arguments.kind not in ("maxcut", "qubo"):
        raise ValueError(
            f"--{next(iter(given))} applies only to maxcut and qubo, and not to {arguments.kind}"
        )
    if given.keys() - {"clock"} == {"groups"}:
        raise ValueError("--groups needs --delay, --loss or --every, for the links between groups")
    return given


def _timing(
    problem: Problem, clock: str | None = None, groups: int | None = None, **link_options: Any
) -> dict[str, Any]:
    """The `clock` and `links` for `solve`."""
    links: Any = ns.Links(**link_options)
    if groups is not None:
        size = problem.shape[0]
        count = checks.whole_number("--groups", groups, least=2, most=size)
        links = ns.Groups(np.arange(size) * count // size, between=links)
    return {"clock": NAMED_CLOCKS[clock] if clock else None, "links": links}


def _listed(heading: str, names: Iterable[str]) -> str:
    # Lines break between names only.
    words = [name.replace(" ", "\0") for name in names]
    options: Any = {"break_long_words": False, "break_on_hyphens": False, "subsequent_indent": "  "}
    text = f"{heading} ({len(words):,}): {', '.join(words) or 'none'}"
    return textwrap.fill(text, 100, **options).replace("\0", " ")


def _in_words(problem: Problem, answer: Any) -> str:
    if isinstance(problem, Rooks):
        if len(answer) > _WIDEST_BOARD:
            return _listed("Each row's column, from 1", map(str, answer + 1))
        return "\n".join(" ".join(row) for row in np.where(np.eye(len(answer))[answer], "R", "."))
    if isinstance(problem, MaxCut | QUBO):
        names = np.array(problem.names, object)
        headings = ("One side", "The other") if isinstance(problem, MaxCut) else ("At 1", "At 0")
        return "\n".join(map(_listed, headings, (names[answer == 1], names[answer == 0])))
    parts = [problem.table(answer).to_string(index=False, float_format="{:.12g}".format)]
    if isinstance(problem, Assignment):
        idle = [problem.people[k] for k in np.flatnonzero(answer < 0).tolist()]
        undone = [problem.tasks[k] for k in np.setdiff1d(range(len(problem.tasks)), answer)]
        parts += [_listed("Without a task", idle)] * bool(idle)
        parts += [_listed("Left undone", undone)] * bool(undone)
    if isinstance(problem, TSP) and len(answer) > _MOST_CITIES_DONE_WELL:
        parts += [
            f"\nWith over {_MOST_CITIES_DONE_WELL} cities, neurons find poor tours "
            "unless they are given many --seconds. A dedicated solver is the better tool."
        ]
    return "\n".join(parts)


def _solve(
    problem: Problem, timing: dict[str, Any], arguments: argparse.Namespace
) -> tuple[ns.Solution, bool]:
    """The best solution, and whether Ctrl-C cut the search short."""
    budget = {name: getattr(arguments, name) for name in ("seconds", "sweeps", "seed", "jobs")}
    sweeps = arguments.sweeps or (
        None if arguments.seconds else searchable(problem)._with_timing(**timing)._usual_sweeps()
    )
    seen: list[ns.Solution] = []
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(
        total=1, bar_format=layout, delay=0.2, mininterval=0.2, leave=False, miniters=0
    ) as bar:

        def show(solution: ns.Solution) -> None:
            seen[:] = [solution]
            spent = max(
                solution.sweeps / (sweeps or np.inf),
                solution.seconds / (arguments.seconds or np.inf),
            )
            bar.set_description_str(
                f"{problem.measure} {solution.cost:.12g} (Ctrl-C keeps it)", False
            )
            bar.update(min(spent, 1) - bar.n)

        with suppress(KeyboardInterrupt):
            return ns.solve(problem, progress=show, **budget, **timing), False
    if not seen:
        raise KeyboardInterrupt
    return seen[0], True


def run(arguments: argparse.Namespace) -> int:
    picture: Path | None = arguments.picture
    if picture and picture.suffix.lower() not in _PICTURES:
        raise ValueError(f"--picture must end in {', '.join(_PICTURES)}; got {picture}")
    if picture:
        check_writable(picture)
    if arguments.replay:  # its modules are loaded only if they are needed
        from neurosim.plot.replay_page import layout, page

        page.check_page_path(arguments.replay)
    options = _timing_options(arguments)
    problem = _problem(arguments.kind, arguments.file, file_options(arguments))
    if arguments.replay:
        layout.check_size(math.prod(problem.shape))
    solution, was_interrupted = _solve(problem, _timing(problem, **options), arguments)
    repeat = {"seed": solution.seed, "sweeps": solution.sweeps} | options
    try:
        print(_in_words(problem, solution.answer))
        print(f"\n{problem._caption}: {problem.measure} {solution.cost:.12g}")
        print(
            f"{'Interrupted' if was_interrupted else 'Stopped'} after {solution.seconds:.1f} s. "
            f"To repeat this: {' '.join(f'--{name} {value}' for name, value in repeat.items())}",
            flush=True,
        )
    finally:  # the files are wanted even if nobody reads the rest, as after `| head`
        if picture:
            ns.plot.save(ns.plot.solution(solution), picture)
        if arguments.replay:
            page.replay(solution, arguments.replay, title=problem._caption)
    if picture:
        print(f"The picture is {picture}")
    if arguments.replay:
        print(f"The page is {arguments.replay}. Open it in a browser; it needs no network.")
    return 130 if was_interrupted else 0
