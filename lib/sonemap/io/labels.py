"""Reading ``tracks.csv`` as spreadsheets save it and people type it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from sonemap.corpus.track import EXCERPT_S, LABELS, MAX_EXCERPT_S, Track
from sonemap.errors import SonemapError

TIMES = ("start_s", "duration_s")
COLUMNS = ("path", *LABELS, *TIMES)
MISSING = {"", "n/a", "#n/a", "na", "null", "nan", "-", "–", "—"}
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234 reads two ways

Row = tuple[int, dict[str, str]]  # the row's number in a spreadsheet, and its cells by column


@dataclass(frozen=True)
class Sheet:
    tracks: dict[str, Track]  # by the file's path on disk
    absent: dict[str, str]  # by the path as typed: why it was skipped
    description: str


def read_sheet(file: Path, paths: Collection[str]) -> Sheet:
    """Read labels and excerpts, and match each row to one of the corpus's `paths`.

    Raises
    ------
    SonemapError
        With the row and the cause, where the table is ambiguous or none of its files is there.
    """
    text = UnicodeDammit(file.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    try:
        delimiter, columns, rows = _rows(text.unicode_markup or "")
        mark = _decimal_mark(rows, delimiter)
        tracks: dict[str, tuple[int, Track]] = {}
        absent = {}
        for (number, cells), path in zip(rows, _locate(rows, paths), strict=True):
            start_s, duration_s = (_seconds(number, name, cells.get(name, ""), mark) for name in TIMES)
            labels = {name: cells[name] for name in LABELS if cells.get(name, "").casefold() not in ("", "#n/a")}
            track = Track(path or "", start_s=start_s, duration_s=duration_s or EXCERPT_S, **labels)
            if not path:
                absent[cells["path"]] = f"named in row {number} of {file.name}, but there is no such file"
            elif tracks.setdefault(path, (number, track))[1] != track:
                raise SonemapError(f"rows {tracks[path][0]} and {number} give {path} different values; keep one")
        if rows and not tracks:
            number, cells = rows[0]
            raise SonemapError(f"none of its files is there (row {number}: {cells['path']}); paths start at its folder")
    except SonemapError as error:
        raise SonemapError(f"{file}: {error}") from None
    encoding = "" if text.original_encoding in ("utf-8", "ascii", None) else f", read as {text.original_encoding}"
    description = f"{file.name} (columns {', '.join(columns)}{encoding})"
    return Sheet({path: track for path, (_, track) in tracks.items()}, absent, description)


def _column(cell: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", cell.casefold()))
    return {"start": "start_s", "starts": "start_s", "durations": "duration_s"}.get(name, name)


def _rows(text: str) -> tuple[str, list[str], list[Row]]:
    """Find the header, whatever lies above it and whichever delimiter it uses."""
    lines = io.StringIO(text, newline=None).readlines()
    candidates = [
        (len(set(names) & set(COLUMNS)), -at, -",;\t|".index(delimiter), delimiter, names)
        for at, line in enumerate(lines[:50])
        for delimiter in ",;\t|"
        if "path" in (names := [_column(cell) for cell in line.split(delimiter)])
    ]
    if not candidates:
        raise SonemapError(f"no header row with a 'path' column; the other columns can be {', '.join(COLUMNS[1:])}")
    _, above, _, delimiter, _ = max(candidates)
    number, rows = 1 - above, []
    reader = csv.reader(lines[-above:], delimiter=delimiter, skipinitialspace=True, strict=False)
    try:
        header = [_column(cell) for cell in next(reader)]
        if repeated := [name for name in COLUMNS if header.count(name) > 1]:
            raise SonemapError(f"row {number} has the column '{repeated[0]}' twice")
        width = max(at for at, name in enumerate(header, 1) if name)
        for cells in reader:
            number += 1
            if any(cell.count("\n") and cell.count(delimiter) >= max(width - 1, 1) for cell in cells):
                raise SonemapError(f"row {number} opens a quotation mark and does not close it")
            if "".join(cells[width:]).strip():
                raise SonemapError(
                    f"row {number} has more cells than the header; put text with {delimiter!r} in quotes"
                )
            row = {name: cell.strip() for name, cell in zip(header, cells, strict=False) if name in COLUMNS}
            row |= {name: unicodedata.normalize("NFC", " ".join(row[name].split())) for name in LABELS if name in row}
            if row.get("path") and _column(row["path"]) != "path":
                rows.append((number, row))
            elif not row.get("path") and any(row.values()):
                raise SonemapError(f"row {number} has no path")
    except csv.Error as error:
        raise SonemapError(f"row {number + 1} cannot be read: {error}") from None
    return delimiter, [name for name in header if name in COLUMNS], rows


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """Return "." or "," where the table shows which it uses, and "" where it does not."""
    numbers = [cells.get(name, "") for _, cells in rows for name in TIMES]
    shown = {marks[-1] for text in numbers if not _THOUSANDS.fullmatch(text) and (marks := re.findall("[.,]", text))}
    return (
        shown.pop()
        if len(shown) == 1
        else "."
        if not shown and delimiter == "," and "," not in "".join(numbers)
        else ""
    )


def _seconds(number: int, column: str, text: str, mark: str) -> float | None:
    if text.casefold() in MISSING:
        return None
    if _THOUSANDS.fullmatch(text) and (not mark or mark not in text):
        raise SonemapError(f"row {number}: {column} {text} could be a decimal or thousands; add a 0 or drop the mark")
    digits = re.sub(r"\s|^'|s$", "", text)
    if "." in digits and "," in digits:
        digits = digits.replace(min(".,", key=digits.index), "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        raise SonemapError(f"row {number}: {column} must be a number of seconds, not {text!r}") from None
    if column == "duration_s" and not 0 < value <= MAX_EXCERPT_S:
        raise SonemapError(f"row {number}: duration_s must be above 0 and at most {MAX_EXCERPT_S:g}, not {text}")
    if not 0 <= value < float("inf"):
        raise SonemapError(f"row {number}: {column} must be 0 or more, not {text}")
    return value


def _locate(rows: list[Row], paths: Collection[str]) -> list[str | None]:
    """Match each row's path to a file: exactly, or else regardless of letter case, accents' form and slashes."""

    def loose(path: str) -> str:
        parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
        return "/".join(part for at, part in enumerate(parts) if part != "." and (part or not at))

    typed = {number: loose(cells["path"]) for number, cells in rows if cells["path"] not in paths}
    similar: dict[str, list[str]] = {}
    for path in paths if typed else ():
        similar.setdefault(loose(path), []).append(path)
    # Absolute paths, perhaps from another computer, lose the leading folders that best place them in this one.
    prefixes = Counter(
        path[: slash.end()]
        for path in typed.values()
        if _ABSOLUTE.match(path)
        for slash in re.finditer("/", path)
        if path[slash.end() :] in similar
    )
    prefix = max(prefixes, key=prefixes.__getitem__, default="")
    located: list[str | None] = []
    for number, cells in rows:
        matches = similar.get(typed[number].removeprefix(prefix), []) if number in typed else [cells["path"]]
        if len(matches) > 1:
            matches = [
                path for path in matches if f"/{cells['path']}".replace("\\", "/").endswith(f"/{path}")
            ] or matches
        if len(matches) > 1:
            raise SonemapError(f"row {number}: {cells['path']} could be {' or '.join(matches)}")
        located.append(matches[0] if matches else None)
    return located
