"""Tables with a ``path`` column, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sonemap.errors import SonemapError
from sonemap.io.text import read_lines

DELIMITERS = ",;\t|"
MISSING = {"", "n/a", "#n/a", "na", "null", "nan", "-", "–", "—"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234 reads two ways


@dataclass(frozen=True)
class Table:
    delimiter: str
    columns: list[str]  # as `column_name` gives them
    lines: list[str]  # those below the header
    header_row: int  # counted from 1, as a spreadsheet does

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's number and its cells, one for each column. Empty rows and repeated headers are left out."""
        number, width, path_column = self.header_row, len(self.columns), self.columns.index("path")
        try:
            for cells in csv.reader(self.lines, delimiter=self.delimiter, skipinitialspace=True):
                number += 1
                if any("\n" in cell and self._swallows_rows(cell) for cell in cells):
                    raise SonemapError(f"row {number} opens a quotation mark and does not close it")
                if "".join(cells[width:]).strip():
                    raise SonemapError(
                        f"row {number} has more cells than the header; put text with {self.delimiter!r} in quotes"
                    )
                cells = [cell.strip() for cell in cells[:width]] + [""] * (width - len(cells))
                if column_name(cells[path_column]) != "path" and any(cells):
                    yield number, cells
        except csv.Error as error:
            raise SonemapError(f"row {number + 1} cannot be read: {error}") from None

    def decimal_mark(self, numbers: Iterator[str]) -> str:
        """Return "." or "," where the table's numbers show which it uses, and "" where they do not."""
        shown, any_comma = set(), False
        for text in numbers:
            any_comma |= "," in text
            if ("." in text or "," in text) and not _THOUSANDS.fullmatch(text):
                shown.add(max(".,", key=text.rfind))
        if len(shown) == 1:
            return shown.pop()
        return "." if not shown and self.delimiter == "," and not any_comma else ""

    def _swallows_rows(self, cell: str) -> bool:
        """A line break in a cell is fine, unless what follows it looks like further rows, or the file ends there."""
        half_a_row = cell.count(self.delimiter) >= len(self.columns) // 2
        return (half_a_row and self.delimiter in cell.partition("\n")[2]) or cell.endswith(self.lines[-1])


def read_table(path: Path) -> Table:
    """Find the header, whatever lies above it and whichever delimiter it uses."""
    lines = read_lines(path)
    headers = [
        (row, delimiter)
        for row, line in enumerate(lines[:50], 1)
        for delimiter in DELIMITERS
        if "path" in map(column_name, line.split(delimiter))
    ]
    if not headers:
        raise SonemapError("no header row with a 'path' column")

    def names(header: tuple[int, str]) -> list[str]:
        row, delimiter = header
        return [column_name(cell) for cell in next(csv.reader([lines[row - 1]], delimiter=delimiter))]

    def likeness_to_a_header(header: tuple[int, str]) -> tuple[bool, int]:
        row, delimiter = header
        below = next((line for line in lines[row:] if line.strip()), "")
        return delimiter in below, sum(map(bool, names(header)))

    header = max(headers, key=likeness_to_a_header)  # a title such as "My music, by path" is not the header
    columns = names(header)
    while columns and not columns[-1]:
        columns.pop()
    if "path" not in columns:
        raise SonemapError("no header row with a 'path' column")
    return Table(header[1], columns, lines[header[0] :], header[0])


def column_name(cell: str) -> str:
    """Drop letter case and punctuation.

    >>> column_name(" Start (s)")
    'start_s'
    """
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def number(text: str, decimal_mark: str) -> float:
    """Read a number with either decimal mark, and any separator of thousands.

    >>> number("1.234,5", ","), number("1,234", ",")
    (1234.5, 1.234)
    """
    if _THOUSANDS.fullmatch(text) and (not decimal_mark or decimal_mark not in text):
        raise SonemapError(f"{text} could be a decimal or thousands; add a 0 or drop the mark")
    digits = "".join(text.split()).removeprefix("'").replace("−", "-")
    if "." in digits and "," in digits:
        digits = digits.replace(min(".,", key=digits.index), "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise SonemapError(f"must be a number, not {text!r}") from None
