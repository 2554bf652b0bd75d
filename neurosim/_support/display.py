"""How results appear in a notebook: a heading, a few facts, and the corner of a table."""

import html
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 10, 10, 100

_LONGEST_STATE = 64
_LEFT = "text-align: left"
_TABLE = '<table style="border-spacing: 0.8em 0.1em; text-align: right">'


def card(
    title: str,
    facts: Mapping[str, object],
    table: "pd.DataFrame | None" = None,
    caption: str = "",
    *,
    shape: tuple[int, ...] | None = None,
) -> str:
    """HTML for a result's `_repr_html_`. Everything stays text, and is cut to a bounded size.

    Facts that are None are left out. If `table` is only a corner, `shape` is that of the whole.
    """
    rows = "".join(
        f'<tr><th style="{_LEFT}">{_text(name)}</th><td style="{_LEFT}">{_text(value)}</td></tr>'
        for name, value in facts.items()
        if value is not None
    )
    parts = [f"<div><strong>{_text(title)}</strong>{_TABLE}{rows}</table></div>"]
    if table is not None:
        parts.append(_table(table, caption, shape or table.shape))
    # The classes keep a notebook from reading $...$ as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        f'style="display: flex; flex-wrap: wrap; gap: 0.5em 2em">{"".join(parts)}</div>'
    )


def weights_card(
    title: str,
    facts: Mapping[str, object],
    weights: Any,
    labels: Sequence[str] | None = None,
    divisor: int = 1,
) -> str:
    """A card with a matrix, dense or sparse, of which it touches only the corner."""
    import pandas as pd  # slow to load, and a network does without

    corner = sparse.coo_array(weights[:MOST_ROWS, :MOST_COLUMNS]).toarray()
    table = pd.DataFrame(corner / divisor)
    if labels:
        table = table.rename(index=labels.__getitem__, columns=labels.__getitem__)
    return card(title, facts, table, "weights, from column to row", shape=weights.shape)


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        text = "" if np.isnan(value) else f"{value + 0.0:.6g}"
    elif isinstance(value, int | np.integer) and not isinstance(value, bool):
        text = f"{value:,}"
    else:
        text = str(value)
    # In other fonts, signs run together. A few digits line up anyway, and may be a name or a seed.
    is_state = isinstance(value, str) and not text.strip("+-01|…")
    if is_state and (text.strip("01") or len(text) > _LONGEST_STATE):
        shown = text if len(text) <= _LONGEST_STATE else f"{text[: _LONGEST_STATE // 2]}…"
        return f'<code style="white-space: nowrap">{shown}</code>'
    return html.escape(text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…")


def _table(table: "pd.DataFrame", caption: str, shape: tuple[int, ...]) -> str:
    corner = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    cuts = [
        f"first {shown} of {whole:,} {name}"
        for shown, whole, name in zip(corner.shape, shape, ["rows", "columns"], strict=True)
        if shown < whole
    ]
    head = "".join(f"<th>{_text(name)}</th>" for name in [corner.index.name or "", *corner.columns])
    body = "".join(
        f"<tr><th>{_text(name)}</th>{''.join(f'<td>{_text(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in corner.itertuples(name=None)
    )
    return (
        f'<div style="overflow-x: auto">{html.escape("; ".join(filter(None, [caption, *cuts])))}'
        f"{_TABLE}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
