"""A plain sentence for each instant at which the energy rose."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim._support.arrays import Flags, Floats, Ints
from neurosim.discrete.ticks import to_time
from neurosim.model.neurons import Metropolis, Neuron
from neurosim.results.run import Run
from neurosim.studies.blame import blame

_MOST_NAMED = 3
_REASONS = {
    "own": "heat pushed {actors} uphill",
    "external": "a process {flipped} {actors} from outside",
    "simultaneous": "{both} {flipped} in the same instant, unseen by each other",
    "in_flight": "news from {sources} was still on its way to {actors}",
    "lost": "news from {sources} never reached {actors}",
    "unsent": "{sources} had not sent the true value to {actors}",
    "pathway": "a pathway, which the energy does not include, pushed {actors} uphill",
}
_OWN_RULE = "the neuron model itself moved {actors} uphill"
_NEW_NETWORK = "a process changed the weights or thresholds"
_NOT_STRICT = (
    "this network is not strict, and with one-sided weights or self-connections even a "
    "well-informed flip can do that"
)


class _Wording(NamedTuple):
    labels: list[str] | None
    flipped: str
    is_thermal: Flags  # for each neuron, whether only heat makes it go uphill on its own view


def explained_rises(run: Run, labels: list[str] | None) -> tuple[Floats, list[str]]:
    """The times of the rises in the trajectory, and their sentences."""
    flips, rises = run.flips, run.trajectory.query("delta > 0")
    times = rises["time"].to_numpy()
    if not run.network._is_pairwise:
        return times, [f"The energy rose by {_amount(rise)}." for rise in rises["delta"]]
    if run.network.strict and len(rises):
        shares = blame(run)
    else:  # only what a process did is sure
        alone = flips["field"].isna().groupby(flips["time"]).transform("all")
        shares = flips[alone.astype(bool)].assign(cause="external", source=lambda f: f["neuron"])
    columns = [shares[name].to_numpy() for name in ("neuron", "cause", "source", "delta")]
    firsts, lasts = (shares["time"].searchsorted(times, side) for side in ("left", "right"))
    population = run._population
    is_thermal = np.array([type(kind.neuron) in (Neuron, Metropolis) for kind in population.kinds])
    verb = "changed" if population.is_graded else "flipped"
    wording = _Wording(labels, verb, is_thermal[population.kind_of])
    # Where the network changed, the flips do not account for all of a rise.
    by_flips = flips.groupby("time")["delta"].sum().reindex(times, fill_value=0.0).to_numpy()
    has_changed = np.isin(times, [to_time(change.tick) for change in run._changes])
    amounts = rises["delta"].to_numpy()
    has_jumped = has_changed & (amounts > by_flips) & ~np.isclose(amounts, by_flips, 1e-9, 0)
    sentences = [
        _sentence(wording, rise, count, jumped, *(column[first:last] for column in columns))
        for rise, count, jumped, first, last in zip(
            amounts, rises["flips"], has_jumped, firsts, lasts, strict=True
        )
    ]
    return times, sentences


def _sentence(
    wording: _Wording,
    rise: float,
    flips: int,
    has_jumped: bool,
    neurons: Ints,
    causes: NDArray[np.object_],
    sources: Ints,
    shares: Floats,
) -> str:
    """The arrays are the rows of `blame` for one instant."""
    if not len(shares) and not has_jumped:
        return f"The energy rose by {_amount(rise)}: {_NOT_STRICT}."
    labels, totals = wording.labels, {cause: shares[causes == cause].sum() for cause in _REASONS}
    is_plain = not (has_jumped or totals["external"] or totals["pathway"])
    was_misled = flips == 1 and is_plain and totals["own"] <= 0 and np.isclose(shares.sum(), rise)
    reasons: list[str] = []
    # Causes that on balance lowered the energy are no part of the reason.
    for cause in sorted(totals, key=lambda cause: -totals[cause]):
        if totals[cause] > 0:
            rows = (causes == cause) & (shares > 0)
            is_named = was_misled or (flips == 1 and bool(reasons))
            actors = "it" if is_named else _names(labels, neurons[rows])
            others = _names(labels, sources[rows])
            both = _names(labels, np.append(neurons[rows], sources[rows]))
            is_by_rule = cause == "own" and not wording.is_thermal[neurons[rows]].all()
            reason = _OWN_RULE if is_by_rule else _REASONS[cause]
            reasons.append(
                reason.format(actors=actors, sources=others, both=both, flipped=wording.flipped)
            )
    reasons += [_NEW_NETWORK] * bool(has_jumped)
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
