"""The tiny networks that users wake by hand, and how the page shows one."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import neurosim as ns
from neurosim.lab.words import fraction

TIES = {"Goes high": "high", "Goes low": "low", "Keeps its state": "keep"}


class Preset(NamedTuple):
    challenge: str
    start: str
    arguments: dict[str, Any]  # of `Network`
    clamp: tuple[int, ...] = ()


PRESETS = {
    "Three neurons, one memory": Preset(
        "It stores -+-. From ---, find one order that recalls it, and one that does not.",
        "---",
        {"weights": [[0, -1, 1], [-1, 0, -1], [1, -1, 0]], "divisor": 3},
    ),
    "Two rivals": Preset(
        "Each neuron wants to differ from the other. Wake one. Then reset, and wake both at once.",
        "++",
        {"weights": [[0, -1], [-1, 0]]},
    ),
    "Four pixels, three memories": Preset(
        "It stores ++--, +-+- and +--+. From +++-, the first neuron to flip decides the end.",
        "+++-",
        {"weights": (np.eye(4, dtype=int) - 1).tolist(), "divisor": 4, "shape": (2, 2)},
    ),
    "OR gate": Preset(
        "Neurons 0 and 1 are clamped inputs. Under which rule for ties is neuron 2 their OR?",
        "+--",
        {"weights": [[0, -1, 1], [-1, 0, 1], [1, 1, 0]], "divisor": 3},
        clamp=(0, 1),
    ),
    "Two rooks": Preset(
        "Place two rooks on four squares so that neither attacks. Does waking all at once work?",
        "0000",
        {
            "weights": [[0, -2, -2, 0], [-2, 0, 0, -2], [-2, 0, 0, -2], [0, -2, -2, 0]],
            "thresholds": -1,
            "units": "binary",
            "shape": (2, 2),
        },
    ),
}


@functools.cache
def network_of(preset: str, tie: str) -> ns.Network:
    return ns.Network(**PRESETS[preset].arguments, tie=tie)


def script_opening(preset: str, tie: str) -> str:
    """Python that builds the network."""
    arguments = PRESETS[preset].arguments | {"tie": tie}
    lines = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
    return f"import neurosim as ns\n\nnetwork = ns.Network(\n{lines})\n"


def clamp_argument(preset: str) -> str:
    """Python to put at the end of a call's arguments."""
    clamp = PRESETS[preset].clamp
    return f", clamp={list(clamp)}" if clamp else ""


def diagram(preset: str, tie: str, views: Sequence[str]) -> dict[str, Any]:
    """The neurons and their links. `views` has the state as each neuron believes it to be."""
    network, clamp = network_of(preset, tie), PRESETS[preset].clamp
    everyone, weights = range(network.size), np.asarray(network.weights)
    neurons = [
        {
            "symbol": view[neuron],
            "isHigh": view[neuron] in "+1",
            "field": fraction(network.field(view)[neuron]),
            "threshold": fraction(network.thresholds[neuron]) if network.thresholds.any() else "",
            "isClamped": neuron in clamp,
            "wouldFlip": neuron not in clamp
            and not network.is_stable(view, clamp=[k for k in everyone if k != neuron]),
        }
        for neuron, view in enumerate(views)
    ]
    links = [
        {"ends": [i, j], "weight": fraction(weights[i, j]), "isNegative": bool(weights[i, j] < 0)}
        for i, j in np.argwhere(np.triu(weights)).tolist()
    ]
    return {"neurons": neurons, "links": links}
