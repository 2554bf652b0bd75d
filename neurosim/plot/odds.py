"""How often an ensemble reached each end, beside the exact odds."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neurosim._support import checks
from neurosim._support.limits import TooLargeError
from neurosim.model.network import Network
from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.inputs import named_patterns
from neurosim.studies.ends import classify
from neurosim.studies.ensembles import Ensemble
from neurosim.studies.exact.answers import Exact
from neurosim.studies.intervals import clopper_pearson, tail_of

Odds: TypeAlias = "pd.Series[float]"

_MOST_STARTS = 1024  # each one takes a call to `exact.absorption`
_LONGEST_END = 26
_NOTES = {"stale": "stale", "limit": "unsettled"}


class _Shares(MaxNLocator):
    """Ticks stop at 100%, though the axis goes on to hold the bars' captions."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[ticks <= 1.001]


def outcomes(
    ensemble: Ensemble,
    exact: "Exact | Odds | None" = None,
    *,
    patterns: StateLike | Mapping[str, StateLike] | None = None,
    tolerance: float = 0,
    most: int = 10,
    confidence: float = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Draw a bar for each end's share of an ensemble's runs, with its Clopper-Pearson interval.

    Parameters
    ----------
    ensemble : Ensemble
        The result of `ns.ensemble`.
    exact : Exact or pandas.Series, optional
        Also mark the exact probability of each end, from the ensemble's starts. A Series gives
        the probabilities directly, indexed by end.
    patterns : array_like, list of str, or dict from name to pattern, optional
        The stored patterns. Ends are then named and grouped as in `Ensemble.summary`.
    tolerance : float, default 0
        The share of bits in which an end may differ from a pattern and still count as that pattern.
        It needs `patterns`.
    most : int, default 10
        The largest number of bars. The rarest ends share the last bar.
    confidence : float, default 0.95
        The confidence level of the intervals.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> network = ns.hebb(["-+-"])
    >>> many = ns.ensemble(network, "---", runs=100, seed=0)
    >>> ax = ns.plot.outcomes(many, ns.exact(network))
    >>> sorted(label.get_text() for label in ax.get_yticklabels())
    ['+-+', '-+-']
    """
    checks.instance("ensemble", ensemble, Ensemble, "the result of ns.ensemble")
    most, tail = checks.whole_number("most", most, least=2), tail_of(confidence)
    tolerance = checks.number("tolerance", tolerance, least=0, most=0.5)
    if tolerance and patterns is None:
        raise ValueError(
            f"tolerance={tolerance:g} needs patterns=, because it says how far an end may be from "
            "a pattern. Give the stored patterns, or leave out tolerance"
        )
    table = _count_ends(ensemble, exact)
    if patterns is not None:
        table = table.groupby(np.array(_kinds(ensemble.network, table, patterns, tolerance))).sum()
    total = len(ensemble.runs)
    weight = np.maximum(table["runs"].to_numpy() / total, table["exact"].to_numpy())
    table = table.iloc[np.argsort(-weight, kind="stable")]
    labels = [_label(k, table.iloc[k], patterns is None) for k in range(min(most, len(table)))]
    if len(table) > most:
        labels[-1] = f"{len(table) - most + 1:,} others"
        table = table.groupby(np.arange(len(table)).clip(max=most - 1)).sum()

    hits, rows = table["runs"].to_numpy(), np.arange(len(table))
    shares, (low, high) = hits / total, clopper_pearson(hits, total, tail)
    ax = look.prepare_axes(ax, (6, 1.5 + 0.4 * max(3, len(table))))
    bars = ax.barh(rows, shares, 0.7, color="#A6D4F2")
    reach = np.array([shares - low, high - shares]).clip(0)
    whiskers = ax.errorbar(shares, rows, xerr=reach, fmt="none", ecolor="black", capsize=4)
    entries: dict[str, Any] = {
        f"{total:,} run{'s' * (total > 1)}": bars,
        f"{100 * confidence:g}% interval": whiskers,
    }
    if exact is not None:
        (entries["exact"],) = ax.plot(  # under the bar's middle, so as to hide no interval
            table["exact"], rows + 0.33, "^", ms=7, color=palette.ACCENT, mec="black", clip_on=False
        )
    rightmost = np.maximum(high, table["exact"].to_numpy())
    for row, share, right in zip(rows, shares, high, strict=True):
        text = f"{share:.1%}" if share >= 0.001 or not share else "<0.1%"
        ax.annotate(text, (right, row), (7, 0), textcoords="offset points", va="center")
    family = "monospace" if patterns is None else None
    ax.set_yticks(rows, labels, family=family, size=11, parse_math=False)
    ax.xaxis.set_major_locator(_Shares(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.set(xlim=(0, 1.25 * rightmost.max()), ylim=(max(3, len(rows)) - 0.4, -0.6))
    ax.set(xlabel="share of runs", ylabel="end")
    look.legend_above(ax, entries)
    return ax


def _count_ends(ensemble: Ensemble, exact: "Exact | Odds | None") -> pd.DataFrame:
    """A row for each end: its count of runs, of stale and of unsettled runs, and its exact odds."""
    counts = ensemble.runs.groupby(["end", "outcome"]).size().unstack(fill_value=0)
    table = counts.reindex(columns=list(_NOTES), fill_value=0).assign(runs=counts.sum(axis=1))
    if exact is None:
        return table.assign(exact=0.0)
    if isinstance(exact, Exact):
        odds = _odds(ensemble, exact)
        # A run in a closed set is named by its last state. Give it the name of the whole set.
        has_sets = any("|" in end for end in odds.index)
        wandering = table.index[(table["limit"] > 0) & has_sets][:_MOST_STARTS]
        sets = {
            end: exact.absorption(end).index[0] for end in wandering if not exact.mean_time(end)
        }
        table = table.rename(index=sets).groupby(level=0).sum()
    elif isinstance(exact, pd.Series):
        odds = exact
        checks.numbers_within("exact", odds, least=0, most=1 + 1e-9)
        for end in odds.index:
            ensemble.network._bits("each end in exact's index", str(end).partition("|")[0])
    else:
        raise TypeError(
            f"exact must be ns.exact(network), or a Series of odds by end; got {checks.show(exact)}"
            ". Pass stored patterns as patterns="
        )
    return table.join(odds.rename("exact"), how="outer").fillna(0)


def _odds(ensemble: Ensemble, exact: Exact) -> Odds:
    ours, theirs = ensemble.network, exact.network
    if (ours.size, ours.units) != (theirs.size, theirs.units):
        raise ValueError(f"exact must have the neurons of the ensemble's {ours}; got {theirs}")
    start = ensemble.settings["start"]
    if not isinstance(start, str) and ours._coding.are_graded("start", start):
        raise ValueError(
            "exact odds need two-state starts, and this ensemble's starts are graded. "
            "Leave out exact, or give a Series of odds by end"
        )
    if isinstance(start, str):
        return exact.basins["share"]
    starts, counts = np.unique(np.atleast_2d(start), axis=0, return_counts=True)
    if len(starts) > _MOST_STARTS:
        raise TooLargeError(
            f"exact odds are added up for at most {_MOST_STARTS:,} different starts; got "
            f"{len(starts):,}. Leave out exact, or use start='random'"
        )
    parts = [exact.absorption(one) * count for one, count in zip(starts, counts, strict=True)]
    return pd.concat(parts).groupby(level=0).sum() / counts.sum()


def _kinds(
    network: Network,
    table: pd.DataFrame,
    patterns: StateLike | Mapping[str, StateLike],
    tolerance: float,
) -> list[str]:
    names, rows = named_patterns(patterns, network)
    text = "".join(end[: network.size] for end in table.index).encode()
    highs = np.frombuffer(text, np.uint8).reshape(len(table), -1) == ord(network._coding.symbols[1])
    kinds = classify(highs.astype(np.int8), rows, tolerance)
    forms = {"memory": "{}", "inverse": "inverse of {}"}
    return [
        "cycle or closed set" if "|" in end else forms.get(kind, kind).format(names[pattern])
        for end, kind, pattern in zip(table.index, kinds["kind"], kinds["pattern"], strict=True)
    ]


def _label(rank: int, end: Odds, is_state: bool) -> str:
    name = str(end.name)
    if is_state and len(name) > _LONGEST_END:  # numbered, as two may have the same beginning
        name = f"{'cycle' if '|' in name else 'end'} {rank + 1}: {name[:10]}…"
    notes = [
        note if end[outcome] == end["runs"] else f"some {note}"
        for outcome, note in _NOTES.items()
        if end[outcome]
    ]
    return f"{name} ({', '.join(notes)})" if notes else name
