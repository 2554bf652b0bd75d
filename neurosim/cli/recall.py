"""What `neurosim recall` does, given its parsed arguments."""

import argparse
from collections import Counter
from typing import Any

import numpy as np

import neurosim as ns
from neurosim.cli import DELAY, LOSS, file_options
from neurosim.discrete.seeds import resolve_seed
from neurosim.files.patterns import RECALL_FIGURE, load, shape_for_photographs
from neurosim.memory.examples import EXAMPLES
from neurosim.memory.learning import fits_projection
from neurosim.model.clocks import NAMED_CLOCKS
from neurosim.model.states import State
from neurosim.results.storage import check_destination, check_writable

_USUAL_POWER = 3
_RIDGES = (0.04, 0.01, 0)  # in this order, because a larger ridge gives wider basins
_MOST_ORDERS, _LEAST_ORDERS, _NEURONS_IN_ALL_ORDERS = 50, 5, 2**22


def _lost(network: ns.Network, patterns: State) -> str:
    """The patterns that are not stable, in words; empty if there are none."""
    lost = np.flatnonzero(~network.is_stable(patterns))
    if len(lost) == len(patterns) > 1:
        return f"all {len(lost)} patterns"
    return f"pattern{'s' * (len(lost) > 1)} {', '.join(map(str, lost))}" if len(lost) else ""


def _store(patterns: State, rule: str, power: int | str | None) -> tuple[ns.Network, str]:
    """The network, and a sentence about the rule that stored the patterns."""
    name = "hebb" if rule == "auto" else rule
    # Projection leaves a zero field where two patterns differ in one pixel.
    options: dict[str, Any] = {"tie": "keep" if name == "projection" else "high"}
    build = getattr(ns, name)
    if name == "dense_memory":
        options["power"] = _USUAL_POWER if power is None else power
        name += f" (power {options['power']})"
    network = build(patterns, **options)
    if not (lost := _lost(network, patterns)):
        return network, f"Rule: {name}, which holds every pattern."
    verdict = f"Rule: {name}, which loses {lost} (not even stable)."
    if rule != "auto":
        return network, verdict
    if not fits_projection(len(patterns), network.size):
        return network, f"{verdict} They are too many for projection. Try --rule dense_memory."
    for ridge in _RIDGES:
        del network  # free its memory before the next one is built
        network = ns.projection(patterns, tie="keep", ridge=ridge)
        if not _lost(network, patterns):
            break
    return network, f"Rule: projection (ridge {ridge:g}), as Hebb's would lose {lost}."


def _links(arguments: argparse.Namespace) -> dict[str, ns.Links]:
    delay = DELAY if arguments.delay is None else arguments.delay
    loss = LOSS if arguments.loss is None else arguments.loss
    links = {"delayed": ns.Links(delay=delay), "lossy": ns.Links(loss=loss)}
    if arguments.delay is not None and arguments.loss is not None:
        links["delayed-lossy"] = ns.Links(delay, loss)
    return links


def run(arguments: argparse.Namespace) -> None:
    if arguments.power is not None and arguments.rule != "dense_memory":
        raise ValueError(f"--power goes with --rule dense_memory; got --rule {arguments.rule}")
    links = _links(arguments)
    timings = {
        name: (NAMED_CLOCKS[name], ns.Links())
        for name in ("poisson", "synchronous", arguments.clock)
    }
    timings |= {name: (NAMED_CLOCKS[arguments.clock], kind) for name, kind in links.items()}
    for name in timings:
        check_destination(arguments.out / name)
    source, options = arguments.patterns or EXAMPLES, file_options(arguments)
    fitted = None if options.get("shape") else shape_for_photographs(source)
    if fitted:
        options["shape"] = fitted
    patterns, description, files = load(source, **options)
    figure = arguments.out / RECALL_FIGURE
    check_writable(figure)
    if figure.exists() and any(map(figure.samefile, files)):
        raise ValueError(
            f"{figure} is one of the patterns, and would be replaced. Use another --out"
        )
    if not 0 <= arguments.pattern < len(patterns):
        raise ValueError(
            f"--pattern must be from 0 to {len(patterns) - 1}; got {arguments.pattern}"
        )

    network, about_rule = _store(patterns, arguments.rule, arguments.power)
    about_loss = f"Lossy: {links['lossy']}."
    if not network._has_matrix:
        if arguments.loss:
            network._require_matrix("--loss")
        if arguments.loss is None:
            del timings["lossy"]
            about_loss = "There is no lossy run, as this network has no matrix of weights."
    seed, wanted = resolve_seed(arguments.seed), patterns[arguments.pattern]
    if arguments.mask is None:
        cue, known = ns.corrupt(wanted, arguments.noise, seed=seed), np.empty(0, int)
        damage = f"{(cue != wanted).sum()} of its pixels flipped"
    else:
        cue, known = ns.mask(wanted, arguments.mask, seed=seed)
        damage = f"{cue.size - len(known)} of its pixels hidden and the rest clamped"
    runs = {
        name: ns.simulate(network, cue, clock=clock, links=kind, clamp=known, seed=seed)
        for name, (clock, kind) in timings.items()
    }
    for name, run in runs.items():
        run.save(arguments.out / name)
    ns.plot.save(ns.plot.comparison(runs, patterns), figure)

    print(description)
    if fitted:
        print("The pictures were resized to that shape. Use --shape to choose another.")
    print(about_rule)
    if (different := len({pattern.tobytes() for pattern in patterns})) < len(patterns):
        print(f"Some patterns are identical; the number of different ones is {different}.")
    if not network._arithmetic.wiring.weights.any():
        print(
            "Every weight is zero, so nothing is stored: the patterns are too many for their size."
        )
    print(f"Cue: pattern {arguments.pattern}, {damage} (--seed {seed}).")
    print(f"Delayed: {links['delayed']}. {about_loss}\n")
    print(ns.recall_table(runs, patterns).to_string(float_format="{:.5g}".format, na_rep="-"))

    count = np.clip(_NEURONS_IN_ALL_ORDERS // network.size, _LEAST_ORDERS, _MOST_ORDERS)
    orders = [ns.simulate(network, cue, clamp=known, seed=seed + k) for k in range(count)]
    ends = Counter(ns.describe_end(run, patterns) for run in orders)
    commonest = ", ".join(f"{end} ({times})" for end, times in ends.most_common(3))
    distinct = len({run.state.tobytes() for run in orders})
    print(f"\nDifferent ends in {count} Poisson orders: {distinct}. Most often: {commonest}.")
    if network._has_matrix and ns.guarantee(network, cue, clamp=known).holds:
        print("It is proved that this cue has the same end under every order and every delay.")
        print("Runs with loss are outside that proof, because lost news never arrives.")
    elif len({run.state.tobytes() for run in (*orders, *runs.values())}) == 1:
        print("Timing made no difference in these runs, but that is not proved for every order.")
        print(f"Try more --noise or {'--loss' if network._has_matrix else '--delay'}.")
    print(f"The runs and recall.png are in {arguments.out}")
