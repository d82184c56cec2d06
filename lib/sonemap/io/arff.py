"""WEKA's ARFF format. SciPy's reader refuses text attributes, which is where track names go."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO

import numpy as np

from sonemap.corpus.track import Track
from sonemap.errors import SonemapError

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.+)""", re.IGNORECASE)
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NAMES = ("path", "id", "name", "file", "filename", "track")


def read_arff(file: IO[str]) -> tuple[np.ndarray, list[str] | None, list[str] | None]:
    """Return the numeric attributes (NaN where missing), each row's name, and its class, if the file has those."""
    lines = ((number, line) for number, line in enumerate(map(str.strip, file), 1) if line[:1] not in ("", "%"))
    header = itertools.takewhile(lambda item: not item[1].lower().startswith("@data"), lines)
    attributes = [(m[1].strip("'\"").lower(), m[2].lower()) for _, line in header if (m := _ATTRIBUTE.match(line))]

    def where(names: tuple[str, ...] = (), kinds: tuple[str, ...] = ()) -> list[int]:
        return [at for at, (name, kind) in enumerate(attributes) if name in names or kind.startswith(kinds)]

    named = (where(_NAMES) or where(kinds=("string",)))[:1]
    classed = (where(("class", "genre")) or [at for at in where(kinds=("{",)) if at not in named])[-1:]
    numeric = [at for at in where(kinds=("numeric", "real", "integer")) if at not in named + classed]
    rows, names, classes = [], [], []
    for number, line in lines if numeric else ():
        cells, texts = _cells(line)
        if line.startswith("{"):
            raise SonemapError("sparse ARFF is not read; convert it with WEKA's SparseToNonSparse filter")
        if len(cells) != len(attributes):
            raise SonemapError(f"line {number} has {len(cells)} values, but there are {len(attributes)} attributes")
        try:
            rows.append(np.array([cells[at] for at in numeric], float))
        except ValueError as error:
            raise SonemapError(f"line {number}: {error}") from None
        names += [texts(at) for at in named]
        classes += [texts(at) for at in classed]
    if not rows:
        raise SonemapError("no numeric @attribute, or nothing after @data")
    return np.array(rows), names if all(names) and names else None, classes or None


def _cells(line: str) -> tuple[list[str], Callable[[int], str]]:
    """Split a row, with "?" as "NaN". Return its cells, and a function that gives one as text without its quoting."""
    quoted: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        quoted.append(re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), match[0][1:-1]))
        return f"'{len(quoted) - 1}"

    cells = _QUOTED.sub(set_aside, line).partition("%")[0].replace("?", "NaN").replace("\t", " ")
    parts = cells.split(",") if "," in cells else cells.split()

    def text(at: int) -> str:
        cell = parts[at].strip()
        return quoted[int(cell[1:])] if re.fullmatch(r"'\d+", cell) else "" if cell == "NaN" else cell

    return parts, text


def write_arff(file: IO[str], name: str, tracks: Sequence[Track], columns: Sequence[str], rows: Iterable[str]) -> None:
    """Write the path, the comma-separated `rows` of values, and the genre as the class if any track has one."""
    genres = sorted({track.genre for track in tracks} - {""})
    file.write(f"@relation {_quoted(name)}\n\n@attribute path string\n")
    file.writelines(f"@attribute {_quoted(column)} numeric\n" for column in columns)
    file.write(f"@attribute class {{{','.join(map(_quoted, genres))}}}\n" * bool(genres) + "\n@data\n")
    for track, row in zip(tracks, rows, strict=True):
        label = f",{_quoted(track.genre) if track.genre else '?'}" if genres else ""
        file.write(f"{_quoted(track.path)},{row}{label}\n")


def _quoted(text: str) -> str:
    return "'" + re.sub(r"[\\'%]", r"\\\g<0>", text).replace("\n", r"\n").replace("\r", r"\r") + "'"
