"""The `neurosim` command. The library loads only once a command runs, so `--help` is quick."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import neurosim as ns

CLOCKS = ("poisson", "periodic", "sweep", "shuffled", "synchronous")
DELAY, LOSS = 1.0, 0.3
ORDERS = 50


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
        description="Store patterns by Hebb's rule, corrupt one, and recall it under Poisson, "
        "synchronous, delayed and lossy updating. Prints a table; saves the runs and a figure.",
    )
    recall.set_defaults(command=_recall)
    add = recall.add_argument
    add("patterns", nargs="?", metavar="PATTERNS", help="text art or CSV (default: five shapes)")
    add("--pattern", type=int, default=0, metavar="K", help="which to corrupt, from 0 (default: 0)")
    add("--noise", type=_share, default=0.25, help="share of its pixels to flip (default: 0.25)")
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
    add("--shape", type=_shape, metavar="ROWSxCOLUMNS", help="of one pattern, for flat rows")
    add("--out", type=Path, default=Path("results/recall"), help="(default: results/recall)")
    return parser


def _conditions(arguments: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """The options of `simulate` for each row of the table."""
    kinds = ns.Poisson(), ns.Periodic(), ns.Sweep(), ns.Sweep(shuffle=True), ns.Synchronous()
    clocks = dict(zip(CLOCKS, kinds, strict=True))
    delay = DELAY if arguments.delay is None else arguments.delay
    loss = LOSS if arguments.loss is None else arguments.loss
    links = {"delayed": ns.Links(delay=delay), "lossy": ns.Links(loss=loss)}
    if arguments.delay is not None and arguments.loss is not None:
        links["delayed-lossy"] = ns.Links(delay, loss)
    plain = {name: {"clock": clocks[name]} for name in ("poisson", "synchronous", arguments.clock)}
    return plain | {name: {**plain[arguments.clock], "links": kind} for name, kind in links.items()}


def _recall(arguments: argparse.Namespace) -> None:
    from neurosim.memory.readers import EXAMPLES
    from neurosim.model.seeds import resolve_seed
    from neurosim.storage import check_destination

    conditions = _conditions(arguments)
    for name in conditions:
        check_destination(arguments.out / name)
    source = EXAMPLES if arguments.patterns is None else arguments.patterns
    patterns = ns.read_patterns(source, shape=arguments.shape)
    if not 0 <= arguments.pattern < len(patterns):
        raise ValueError(
            f"--pattern must be from 0 to {len(patterns) - 1}; got {arguments.pattern}"
        )
    network = ns.hebb(patterns)
    seed = resolve_seed(arguments.seed)
    cue = ns.corrupt(patterns[arguments.pattern], arguments.noise, seed=seed)
    runs = {name: ns.simulate(network, cue, **how, seed=seed) for name, how in conditions.items()}

    for name, run in runs.items():
        run.save(arguments.out / name)
    ns.plot.comparison(runs, patterns).savefig(arguments.out / "recall.png", dpi=120)

    hint = " (--shape would draw them as pictures)" if len(network.shape) == 1 else ""
    print(f"Patterns stored: {len(patterns)}, of size {' x '.join(map(str, network.shape))}{hint}.")
    if lost := [str(k) for k, held in enumerate(network.is_stable(patterns)) if not held]:
        print(f"Too alike or too many for Hebb's rule, so not even stable: {', '.join(lost)}.")
    flipped = (cue != patterns[arguments.pattern]).sum()
    print(f"Cue: pattern {arguments.pattern}, {flipped} of its pixels flipped (--seed {seed}).")
    print(f"Delayed: {runs['delayed'].links}. Lossy: {runs['lossy'].links}.\n")
    print(ns.recall_table(runs, patterns).to_string(float_format="{:.5g}".format, na_rep="-"))

    orders = [ns.simulate(network, cue, seed=seed + k) for k in range(ORDERS)]
    ends = Counter(ns.describe_end(run, patterns) for run in orders)
    commonest = ", ".join(f"{end} ({count})" for end, count in ends.most_common(3))
    distinct = len({run.state.tobytes() for run in orders})
    print(f"\nDifferent ends in {ORDERS} Poisson orders: {distinct}. Most often: {commonest}.")
    if len({run.state.tobytes() for run in (*orders, *runs.values())}) == 1:
        print("Timing made no difference to this cue's end. Try more --noise or --loss.")
    print(f"The runs and recall.png are in {arguments.out}")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.command(arguments)
    except (ValueError, OSError, MemoryError) as error:
        file = getattr(error, "filename", None)
        message = f"{file}: {error.strerror}" if file and isinstance(error, OSError) else error
        print(f"neurosim: error: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("neurosim: interrupted", file=sys.stderr)
        return 130
    return 0
