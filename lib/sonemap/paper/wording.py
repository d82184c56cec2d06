"""Results in a reader's words. Saved tables keep the names and values that programs read."""

from typing import Any

import pandas as pd

from sonemap.paper.plan import BOTH_FLOORS
from sonemap.paper.showing import show


def for_reading(table: pd.DataFrame, **names: str) -> pd.DataFrame:
    """Name each floor in words, rename columns by `names`, and drop `finding`, which the interval shows."""
    if "floor" in table:
        table = table.assign(floor=table.floor.map(BOTH_FLOORS))
    return table.drop(columns="finding", errors="ignore").rename(columns=names)


def with_intervals(table: pd.DataFrame, value: str, style: str = ".1f") -> list[str]:
    """Write each row's value with its interval.

    >>> with_intervals(pd.DataFrame({"change": [2.0], "ci_low": [1.5], "ci_high": [2.5]}), "change")
    ['2.0 (1.5 to 2.5)']
    """
    rows = zip(table[value], table.ci_low, table.ci_high, strict=True)
    return [f"{middle:{style}} ({low:{style}} to {high:{style}})" for middle, low, high in rows]


def by_interval(row: Any, above: str, below: str, neither: str) -> str:
    """Choose the words that a difference's interval allows: it lies `above` zero, `below` it, or `neither`.

    >>> by_interval(pd.Series({"ci_low": -1, "ci_high": 3}), "better", "worse", "not clearly different")
    'not clearly different'
    """
    if row.ci_low > 0:
        return above
    if row.ci_high < 0:
        return below
    return neither


def show_first(table: pd.DataFrame, n_rows: int, *, caption: str) -> None:
    """Show the start of a table that may be long, and say if there is more. An empty table is not shown."""
    if len(table) > n_rows:
        caption += f" These are the first {n_rows} of {len(table):,} rows."
    if len(table):
        show(table.head(n_rows), caption=caption)
