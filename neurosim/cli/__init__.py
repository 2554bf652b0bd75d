"""The `neurosim` command. The library loads only once a command runs, so `--help` is quick."""

import argparse
import importlib
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

CLOCKS = ("poisson", "periodic", "sweep", "shuffled", "synchronous")
RULES = ("auto", "hebb", "storkey", "projection")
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
        help="text art, CSV, .npy, pictures or folders of them (default: five shapes)",
    )
    add(
        "--rule",
        type=str.lower,
        choices=RULES,
        default="auto",
        help="auto takes Hebb's rule if it holds every pattern, and otherwise projection",
    )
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
    add("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="folds rows, resizes pictures")
    add("--invert", action="store_true", help="swap marks and background, as for light on dark")
    add("--threshold", type=_share, help="the lightness, from 0 to 1, below which a pixel is dark")
    add("--out", type=Path, default=Path("results/recall"), help="(default: results/recall)")


def _add_solve(commands: _Commands) -> None:
    add = commands.add_parser(
        "solve",
        help="let the neurons solve a tour, an assignment, a cut or a QUBO",
        description="Read a problem, cool its network again and again, and print the best answer. "
        "Ctrl-C keeps the best so far.",
    ).add_argument
    add("kind", type=str.lower, choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    add("file", metavar="FILE", help="TSPLIB, OR-Library, Gset or a table; for rooks, a number")
    add("--seconds", type=float, help="how long to search (default: by the size)")
    add("--sweeps", type=int, help="or how much work to do; with --seed it fixes the answer")
    add("--seed", type=int, help="(default: drawn, and printed)")
    add("--jobs", type=int, default=1, help="threads, or -1 for all cores (default: 1)")
    add("--picture", type=Path, metavar="FILE", help="draw the answer, as .png, .svg or .pdf")


def _add_replay(commands: _Commands) -> None:
    add = commands.add_parser(
        "replay",
        help="turn a saved run into a page that plays it",
        description="Write one HTML file that plays a saved run, or two side by side. "
        "It works offline and can be mailed.",
    ).add_argument
    add("runs", nargs="+", type=Path, metavar="SAVED_RUN", help="one folder, or two")
    add("--title", help="shown above the page")
    add("--cities", type=Path, metavar="FILE", help="draws a tour network on the map in this file")
    add("--out", type=Path, help="(default: the first folder's name, ending in .html)")


def _add_lab(commands: _Commands) -> None:
    add = commands.add_parser(
        "lab",
        help="open a live page on which to try delay, loss and temperature",
        description="Serve the lab to this computer only. It needs the extra [lab].",
    ).add_argument
    add("patterns", nargs="*", metavar="PATTERNS", help="as for recall (default: five shapes)")
    add("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="folds rows, resizes pictures")
    add("--port", type=int, default=0, help="(default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")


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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that it cannot show must cost no answer
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = importlib.import_module(f"neurosim.cli.{arguments.command}")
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
