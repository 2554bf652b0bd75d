"""The `neurosim` command. The library loads only once a command runs, so `--help` is quick."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import neurosim as ns

CLOCKS = ("poisson", "periodic", "sweep", "shuffled", "synchronous")
RULES = ("auto", "hebb", "storkey", "projection")
DELAY, LOSS, NOISE = 1.0, 0.3, 0.1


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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="neurosim", description="Hopfield networks in which every neuron has its own clock."
    )
    recall = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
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
    return parser


def _links(arguments: argparse.Namespace) -> "dict[str, ns.Links]":
    delay = DELAY if arguments.delay is None else arguments.delay
    loss = LOSS if arguments.loss is None else arguments.loss
    links = {"delayed": ns.Links(delay=delay), "lossy": ns.Links(loss=loss)}
    if arguments.delay is not None and arguments.loss is not None:
        links["delayed-lossy"] = ns.Links(delay, loss)
    return links


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        from neurosim.recall_command import recall

        recall(arguments, _links(arguments))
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
