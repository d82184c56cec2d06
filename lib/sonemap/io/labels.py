"""``tracks.csv``: each track's labels and excerpt."""

import unicodedata
from pathlib import Path
from typing import Any

from sonemap.errors import SonemapError
from sonemap.io import LABELS, MAX_EXCERPT_S
from sonemap.io.table import MISSING, number, read_table

TIMES = ("start_s", "duration_s")
COLUMNS = ("path", *LABELS, *TIMES)
_OTHER_NAMES = {"start": "start_s", "starts": "start_s", "duration": "duration_s", "durations": "duration_s"}


def read_labels(path: Path) -> tuple[list[str], dict[int, dict[str, Any]]]:
    """Return the columns that were understood, and by row number the values that each row gives."""
    table = read_table(path)
    names = [_OTHER_NAMES.get(name, name) for name in table.columns]
    for name in COLUMNS:
        if names.count(name) > 1:
            raise SonemapError(f"row {table.header_row} has the column '{name}' twice")
    rows = {row: dict(zip(names, cells, strict=True)) for row, cells in table.rows()}
    mark = table.decimal_mark(cells.get(name, "") for cells in rows.values() for name in TIMES)

    values: dict[int, dict[str, Any]] = {}
    for row, cells in rows.items():
        if cells["path"]:
            values[row] = {"path": cells["path"], **_labels(cells), **_times(row, cells, mark)}
        elif any(cells.get(name) for name in COLUMNS):
            raise SonemapError(f"row {row} has no path")
    return [name for name in names if name in COLUMNS], values


def _labels(cells: dict[str, str]) -> dict[str, str]:
    given = [name for name in LABELS if cells.get(name, "").casefold() not in ("", "#n/a")]
    return {name: unicodedata.normalize("NFC", " ".join(cells[name].split())) for name in given}


def _times(row: int, cells: dict[str, str], decimal_mark: str) -> dict[str, float]:
    times = {}
    for name in TIMES:
        text = cells.get(name, "")
        if text.casefold() in MISSING:
            continue
        try:
            times[name] = number(text.removesuffix("s"), decimal_mark)
        except SonemapError as error:
            raise SonemapError(f"row {row}: {name} {error}") from None
        if name == "duration_s" and not 0 < times[name] <= MAX_EXCERPT_S:
            raise SonemapError(f"row {row}: duration_s must be above 0 and at most {MAX_EXCERPT_S:g}, not {text}")
        if not 0 <= times[name] < float("inf"):
            raise SonemapError(f"row {row}: {name} must be 0 or more, not {text}")
    return times
