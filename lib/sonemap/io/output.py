"""Writing files so that a failure loses nothing, and users' text stays text in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@contextmanager
def replacing(path: Path, *, binary: bool = False, encoding: str = "utf-8") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only once it is complete."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".sonemap-{os.getpid()}-{id(path):x}.tmp")
    try:
        with (
            draft.open("wb")
            if binary
            else draft.open("w", encoding=encoding, errors="surrogateescape", newline="") as file
        ):
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def text_cell(text: str) -> str:
    """Stop a spreadsheet from running text as a formula.

    >>> text_cell("=SUM(A1)"), text_cell("Sonata")
    ("'=SUM(A1)", 'Sonata')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def path_cell(path: str) -> str:
    """Do the same for a relative path, which must still name its file.

    >>> path_cell("-intro.mp3")
    './-intro.mp3'
    """
    return f"./{path}" if _FORMULA.match(path) else path


def csv_line(cells: Iterable[object], *, numbers: str = "") -> str:
    """Return one row of CSV. `numbers` are further cells, already joined by commas."""
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n") + (f",{numbers}\n" if numbers else "\n")


def number_lines(rows: Iterable[Any], separator: str, *, digits: int = 9) -> Iterator[str]:
    """Yield each row of an array as text. Nine digits keep single precision exactly."""
    return (separator.join([f"%.{digits}g"] * len(row)) % tuple(row.tolist()) for row in rows)


def csv_encoding(texts: Iterable[str]) -> str:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark, so write one where it matters."""
    return "utf-8" if all(text.isascii() for text in texts) else "utf-8-sig"
