"""A plain sentence for each instant at which the energy rose."""

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Floats, Ints
from neurosim.results.run import Run
from neurosim.studies.blame import blame

_MOST_NAMED = 3
_REASONS = {
    "own": "heat pushed {actors} uphill",
    "external": "a process flipped {actors} from outside",
    "simultaneous": "{both} flipped in the same instant, unseen by each other",
    "in_flight": "news from {sources} was still on its way to {actors}",
    "lost": "news from {sources} never reached {actors}",
}
_NOT_STRICT = (
    "this network is not strict, and with one-sided weights or self-connections even a "
    "well-informed flip can do that"
)


def explained_rises(run: Run, labels: list[str] | None) -> tuple[Floats, list[str]]:
    """The times of the rises in the trajectory, and their sentences."""
    flips, rises = run.flips, run.trajectory.query("delta > 0")
    times = rises["time"].to_numpy()
    if run.network.strict and len(rises):
        shares = blame(run)
    else:  # only what a process did is sure
        alone = flips["field"].isna().groupby(flips["time"]).transform("all")
        shares = flips[alone.astype(bool)].assign(cause="external", source=lambda f: f["neuron"])
    columns = [shares[name].to_numpy() for name in ("neuron", "cause", "source", "delta")]
    firsts, lasts = (shares["time"].searchsorted(times, side) for side in ("left", "right"))
    sentences = [
        _sentence(labels, rise, count, *(column[first:last] for column in columns))
        for rise, count, first, last in zip(
            rises["delta"], rises["flips"], firsts, lasts, strict=True
        )
    ]
    return times, sentences


def _sentence(
    labels: list[str] | None,
    rise: float,
    flips: int,
    neurons: Ints,
    causes: NDArray[np.object_],
    sources: Ints,
    shares: Floats,
) -> str:
    """The arrays are the rows of `blame` for one instant."""
    if not len(shares):
        return f"The energy rose by {_amount(rise)}: {_NOT_STRICT}."
    totals = {cause: shares[causes == cause].sum() for cause in _REASONS}
    was_misled = flips == 1 and not totals["external"] and totals["own"] <= 0
    reasons: list[str] = []
    # Causes that on balance lowered the energy are no part of the reason.
    for cause in sorted(totals, key=lambda cause: -totals[cause]):
        if totals[cause] > 0:
            rows = (causes == cause) & (shares > 0)
            is_named = was_misled or (flips == 1 and bool(reasons))
            actors = "it" if is_named else _names(labels, neurons[rows])
            others = _names(labels, sources[rows])
            both = _names(labels, np.append(neurons[rows], sources[rows]))
            reasons.append(_REASONS[cause].format(actors=actors, sources=others, both=both))
    because = ", and ".join(reasons) or "of rounding"
    if not was_misled:
        return f"The energy rose by {_amount(rise)} because {because}."
    who, gain = _names(labels, neurons), -totals["own"]
    hope = f"lower the energy by {_amount(gain)}" if gain else "leave the energy unchanged"
    outcome = f"raised it by {_amount(rise)}"
    return f"{who[0].upper()}{who[1:]} expected to {hope}, but {outcome}: {because}."


def _amount(energy: float) -> str:
    """Four digits, or all those before the point, as in `words.js`."""
    return f"{energy:.0f}" if 1e3 <= abs(energy) < 1e15 else f"{energy:.4g}"


def _names(labels: list[str] | None, neurons: Ints) -> str:
    distinct = np.unique(neurons).tolist()
    if len(distinct) > _MOST_NAMED:
        return f"{len(distinct):,} neurons"
    *most, last = [f"“{labels[one]}”" if labels else str(one) for one in distinct]
    listed = f"{', '.join(most)} and {last}" if most else last
    return listed if labels else f"neuron{'s' * bool(most)} {listed}"
