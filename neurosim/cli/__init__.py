"""The `neurosim` command. The library loads only once a command runs, so `--help` is quick."""

import argparse
import importlib
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neurosim.files.wording import COMMAND_LINE, worded_for

CLOCKS = ("poisson", "periodic", "sweep", "shuffled", "synchronous")
RULES = ("auto", "hebb", "storkey", "projection", "covariance", "perceptron", "dense_memory")
KINDS = ("tsp", "assignment", "maxcut", "qubo", "rooks")
NOISE, DELAY, LOSS = 0.1, 1.0, 0.3  # of `recall`; here so that `--help` need not load it
_Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d*([x,][1-9]\d*)?", text.lower()):
        raise argparse.ArgumentTypeError(f"must be ROWSxCOLUMNS, such as 20x14; got {text!r}")
    return tuple(map(int, re.split("[x,]", text.lower())))


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError(f"must be from 0 to 1, or from 0% to 100%; got {text!r}")
    return share


def _power(text: str) -> int | str:
    if text.lower() != "exp" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number or exp; got {text!r}")
    return int(text) if text.isdecimal() else "exp"


def _add_file_options(parser: argparse.ArgumentParser, formats: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("how to read the file (by default its content decides)")
    add = group.add_argument
    add("--format", type=str.lower, help=formats)
    add("--item", help="which array, sheet or problem: its name, or its number from 1")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row has titles")
    names = group.add_mutually_exclusive_group().add_argument
    names("--name-column", metavar="COLUMN", help="the column of names: its title or its number")
    names(
        "--no-name-column",
        dest="name_column",
        action="store_const",
        const=False,
        help="every column holds data",
    )
    return group


def _add_pattern_options(parser: argparse.ArgumentParser) -> None:
    add = _add_file_options(parser, "such as table, text-art, picture or idx").add_argument
    add("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="folds rows, resizes pictures")
    add("--invert", action="store_true", help="swap marks and background, as for light on dark")
    add("--threshold", type=_share, help="the lightness, from 0 to 1, below which a pixel is dark")


def _add_problem_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = _add_file_options(parser, "matrix, pairs, pivoted, coordinates, or one such as gset")
    add = group.add_argument
    add(
        "--metric", type=str.lower, help="for coordinates: euclidean, manhattan, lat-lon or lon-lat"
    )
    add("--decimal", choices=(".", ","), metavar="MARK", help="a table's decimal mark: . or ,")
    add("--negative", choices=("no-road", "distance"), help="what a negative distance means")
    return group


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options for reading that the user gave, as keyword arguments."""
    names = "format item header name_column shape invert threshold decimal metric negative maximize"
    given = {name: getattr(arguments, name, None) for name in names.split()}
    return {name: value for name, value in given.items() if value is not None}


def _add_recall(commands: _Commands) -> None:
    recall = commands.add_parser(
        "recall",
        help="recall one noisy cue under different timings",
        description="Store patterns, corrupt one, and recall it under Poisson, synchronous, "
        "delayed and lossy updating. Prints a table; saves the runs and a figure.",
    )
    add = recall.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="PATTERNS",
        help="pictures, text art, tables, arrays, or folders of them (default: five shapes)",
    )
    add(
        "--rule",
        type=str.lower,
        choices=RULES,
        default="auto",
        help="auto takes Hebb's rule if it holds every pattern, and otherwise projection",
    )
    add("--power", type=_power, help="of --rule dense_memory: from 2 up, or exp (default: 3)")
    add("--pattern", type=int, default=0, metavar="K", help="which to corrupt, from 0 (default: 0)")
    cue = recall.add_mutually_exclusive_group().add_argument
    cue(
        "--noise",
        type=_share,
        default=NOISE,
        help=f"share of its pixels to flip (default: {NOISE})",
    )
    cue("--mask", type=_share, help="or the share to hide, from the bottom; the rest is clamped")
    add(
        "--clock",
        type=str.lower,
        choices=CLOCKS,
        default="poisson",
        help="the clock of the delayed and lossy runs; it gets a run of its own (default: poisson)",
    )
    add("--delay", type=float, help=f"of every message in the delayed run (default: {DELAY:g})")
    add("--loss", type=_share, help=f"share of messages lost in the lossy run (default: {LOSS:g})")
    add("--seed", type=int, help="fixes the cue and the runs (default: drawn, and printed)")
    add("--out", type=Path, default=Path("results/recall"), help="(default: results/recall)")
    _add_pattern_options(recall)


def _add_solve(commands: _Commands) -> None:
    solve = commands.add_parser(
        "solve",
        help="let the neurons solve a tour, an assignment, a cut or a QUBO",
        description="Read a problem, cool its network again and again, and print the best answer. "
        "Ctrl-C keeps the best so far.",
    )
    add = solve.add_argument
    add("kind", type=str.lower, choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    add(
        "file",
        metavar="FILE",
        help="a table, an array, or a file such as TSPLIB or Gset; for rooks, a number",
    )
    add("--seconds", type=float, help="how long to search (default: by the size)")
    add("--sweeps", type=int, help="or how much work to do; with --seed it fixes the answer")
    add("--seed", type=int, help="(default: drawn, and printed)")
    add("--jobs", type=int, default=1, help="threads, or -1 for all cores (default: 1)")
    add("--picture", type=Path, metavar="FILE", help="draw the answer, as .png, .svg or .pdf")
    add("--replay", type=Path, metavar="FILE", help="write a page (.html) that plays the search")
    add = solve.add_argument_group("timing, for maxcut and qubo").add_argument
    add("--clock", type=str.lower, choices=CLOCKS, help="when neurons wake (default: sweep)")
    add("--delay", type=float, help="of every message, in sweeps")
    add("--loss", type=_share, help="share of messages lost")
    add("--every", type=float, metavar="TIME", help="hold news back until a multiple of this time")
    add(
        "--groups",
        type=int,
        metavar="N",
        help="split the neurons, in order, over N chips; news is late or lost only between chips",
    )
    direction = _add_problem_options(solve).add_mutually_exclusive_group().add_argument
    flag: Any = {"dest": "maximize", "action": "store_const"}
    direction(
        "--maximize", "--maximise", **flag, const=True, help="look for a QUBO's largest value"
    )
    direction("--minimize", "--minimise", **flag, const=False, help="or for its smallest")


def _add_replay(commands: _Commands) -> None:
    replay = commands.add_parser(
        "replay",
        help="turn a saved run into a page that plays it",
        description="Write one HTML file that plays a saved run, or two side by side. "
        "It works offline and can be mailed.",
    )
    add = replay.add_argument
    add("runs", nargs="+", type=Path, metavar="SAVED_RUN", help="one folder, or two")
    add("--title", help="shown above the page")
    add("--cities", type=Path, metavar="FILE", help="draws a tour network on the map in this file")
    add("--out", type=Path, help="(default: the first folder's name, ending in .html)")
    _add_problem_options(replay)


def _add_lab(commands: _Commands) -> None:
    lab = commands.add_parser(
        "lab",
        help="open a live page on which to try delay, loss and temperature",
        description="Serve the lab to this computer only. It needs the extra [lab].",
    )
    add = lab.add_argument
    add("patterns", nargs="*", metavar="PATTERNS", help="as for recall (default: five shapes)")
    add("--port", type=int, default=0, help="(default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    _add_pattern_options(lab)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neurosim", description="Hopfield networks in which every neuron has its own clock."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for add in (_add_recall, _add_solve, _add_replay, _add_lab):
        add(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # print the answer even if a name cannot be shown
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = importlib.import_module(f"neurosim.cli.{arguments.command}")
        with worded_for(COMMAND_LINE):
            return command.run(arguments) or 0
    except BrokenPipeError:  # as after `| head`; the results are saved by then
        sys.stdout = None
    except (ValueError, OSError, MemoryError) as error:
        file = getattr(error, "filename", None)
        message = f"{file}: {error.strerror}" if file and isinstance(error, OSError) else error
        print(f"neurosim: error: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("neurosim: interrupted", file=sys.stderr)
        return 130
    return 0
