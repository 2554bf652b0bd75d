"""How often an ensemble reached each end, beside the exact odds."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neurosim._support import checks
from neurosim.model.network import Network
from neurosim.model.states import StateLike
from neurosim.plot import look, palette
from neurosim.plot.inputs import named_patterns
from neurosim.studies.ends import classify
from neurosim.studies.ensembles import Ensemble
from neurosim.studies.exact.answers import Exact
from neurosim.studies.exact.limits import TooLargeError
from neurosim.studies.intervals import clopper_pearson, tail_of

Odds: TypeAlias = "pd.Series[float]"

_MOST_QUESTIONS = 1024  # to `exact`, each about one start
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
    """A bar for each end's share of the runs, with Clopper and Pearson's interval.

    `exact` adds the exact odds from the ensemble's starts; it may also be a Series of odds by end.
    Given the stored `patterns`, or a dict of them by name, ends are named and gathered as by
    `Ensemble.summary` with this `tolerance`. The rarest ends share the last of `most` bars.
    """
    checks.instance("ensemble", ensemble, Ensemble, "the result of ns.ensemble")
    most, tail = checks.whole_number("most", most, least=2), tail_of(confidence)
    tolerance = checks.number("tolerance", tolerance, least=0, most=0.5)
    table = _tally(ensemble, exact)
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
    ax = look.canvas(ax, (6, 1.5 + 0.4 * max(3, len(table))))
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


def _tally(ensemble: Ensemble, exact: "Exact | Odds | None") -> pd.DataFrame:
    """A row per end, sampled or not: its runs, those that were stale or cut short, and its odds."""
    counts = ensemble.runs.groupby(["end", "outcome"]).size().unstack(fill_value=0)
    table = counts.reindex(columns=list(_NOTES), fill_value=0).assign(runs=counts.sum(axis=1))
    if exact is None:
        return table.assign(exact=0.0)
    if isinstance(exact, Exact):
        odds = _odds(ensemble, exact)
        # A run that wanders in a closed set is named by its last state, and the set by them all.
        wandering = table.index[table["limit"] > 0][:_MOST_QUESTIONS]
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
    if isinstance(start, str):
        return exact.basins["share"]
    starts, counts = np.unique(np.atleast_2d(start), axis=0, return_counts=True)
    if len(starts) > _MOST_QUESTIONS:
        raise TooLargeError(
            f"exact odds are added up for at most {_MOST_QUESTIONS:,} different starts; got "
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
    names, rows = named_patterns(patterns, network.size)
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
    if is_state and len(name) > _LONGEST_END:  # numbered, as two may well begin alike
        name = f"{'cycle' if '|' in name else 'end'} {rank + 1}: {name[:10]}…"
    notes = [
        note if end[outcome] == end["runs"] else f"some {note}"
        for outcome, note in _NOTES.items()
        if end[outcome]
    ]
    return f"{name} ({', '.join(notes)})" if notes else name
