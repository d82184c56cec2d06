"""WEKA's ARFF format. SciPy's reader refuses text attributes, which is where track names go."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np
import pandas as pd

from sonemap.corpus.track import Track
from sonemap.errors import SonemapError

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.+)""", re.IGNORECASE)
_NAMES = ("path", "id", "name", "file", "filename", "track")


def read_arff(file: TextIO) -> tuple[np.ndarray, list[str] | None, list[str] | None]:
    """Return the numeric attributes (NaN where missing), each row's name, and its class, if the file has those."""
    kinds = {}
    for number, line in enumerate(iter(file.readline, ""), 1):  # noqa: B007
        if match := _ATTRIBUTE.match(line.strip()):
            kind = "nominal" if match[2].startswith("{") else match[2].split()[0].lower()
            kinds[len(kinds)] = match[1].strip("'\"").lower(), "numeric" if kind in ("real", "integer") else kind
        elif line.lower().split()[:1] == ["@data"]:
            break
    numeric, nominal, strings = (
        [at for at, (_, k) in kinds.items() if k == kind] for kind in ("numeric", "nominal", "string")
    )
    body = file.tell()
    start = "".join(line for line in file.read(1 << 20).splitlines() if not line.lstrip().startswith("%")).lstrip()
    if not numeric or not start:
        raise SonemapError("no numeric @attribute, or nothing after @data")
    if start.startswith("{"):
        raise SonemapError("sparse ARFF is not read; convert it with WEKA's SparseToNonSparse filter")
    file.seek(body)
    quote = next(iter(re.findall("['\"]", start)), "'")
    try:
        table = pd.read_csv(
            file,
            header=None,
            comment="%",
            quotechar=quote,
            escapechar="\\",
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["?"],
            dtype={at: float if at in numeric else str for at in kinds},
        )
    except ValueError as error:
        raise SonemapError(f"in the data after line {number}: {str(error).strip()}") from None
    if table.shape[1] != len(kinds):
        raise SonemapError(f"the rows have {table.shape[1]} values, but there are {len(kinds)} attributes")
    names = [at for at in kinds if kinds[at][0] in _NAMES] or strings
    classes = [at for at in kinds if kinds[at][0] in ("class", "genre")] or [at for at in nominal if at not in names]

    def text(at: int) -> list[str]:
        return [str(value).strip() if pd.notna(value) else "" for value in table[at]]

    values = table[[at for at in numeric if at not in names[:1] + classes[-1:]]].to_numpy()
    return values, text(names[0]) if names else None, text(classes[-1]) if classes else None


def write_arff(file: TextIO, name: str, tracks: Sequence[Track], columns: Sequence[str], rows: Iterable[str]) -> None:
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
