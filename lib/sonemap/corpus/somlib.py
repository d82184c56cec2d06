"""SOMToolbox's text files: vectors (.vec), classes (.cls) and trained maps (.wgt, .unit)."""

import gzip
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO
from urllib.parse import quote, unquote

import numpy as np

from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.maps.som import Map, place


@dataclass(frozen=True, eq=False)
class SomlibMap:
    """A map from SOMToolbox, with its items in the order of `names`."""

    map: Map
    names: list[str]

    @property
    def mqe(self) -> float:
        """SOMToolbox's own quantisation error: the total distance over the number of units that hold an item."""
        return float(self.map.errors.sum() / np.count_nonzero(self.map.hits))


def open_text(path: Path) -> TextIO:
    """Open a text file, which may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape")


def sibling(path: Path, suffix: str) -> Path | None:
    """Return the file of the same map or data set that has another suffix, gzipped or not."""
    prefix = re.sub(r"\.(vec|wgt|unit|map)(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    return next((file for end in ("", ".gz") if (file := path.with_name(prefix + suffix + end)).is_file()), None)


def read_vectors(path: Path) -> tuple[dict[str, str], np.ndarray, list[str]]:
    """Return the header, the values and the names of a .vec or .wgt file."""
    header, lines = _read(path)
    try:
        size = int(header.get("VEC_DIM") or header["VECDIM"])
        expected = int(header["XDIM"]) * int(header.get("YDIM", 1))
    except (KeyError, ValueError):
        raise SonemapError("the header needs whole numbers for $XDIM and $VEC_DIM") from None
    if len(lines) != expected or not lines:
        raise SonemapError(f"the header promises {expected} rows, and there are {len(lines)}")
    values, names = np.empty((len(lines), size)), []
    for row, (number, line) in enumerate(lines):
        *words, name = line.split(maxsplit=size)
        try:
            values[row] = np.array([np.nan if word in ("?", "VOID") else word for word in words], float).reshape(size)
        except ValueError:
            raise SonemapError(f"line {number} is not {size} numbers and a name") from None
        names.append(_unquoted(name))
    return header, values, names


def read_classes(path: Path) -> dict[str, str]:
    """Return each item's class from a .cls file, with a header or as name, tab, class."""
    header, lines = _read(path)
    classes = dict(enumerate(header.get("CLASS_NAMES", "").split()))
    try:
        pairs = [line.rsplit(None if header else "\t", 1) for _, line in lines]
        return {_unquoted(name): _unquoted(classes[int(label)] if classes else label) for name, label in pairs}
    except (KeyError, ValueError):
        raise SonemapError(
            f"each line of {path.name} must be an item's name and a class that the header lists"
        ) from None


def read_map(path: str | Path, names: Sequence[str] | None = None) -> SomlibMap:
    """Load a map from the common prefix of its .wgt and .unit files, with the positions and errors that they record.

    Maps are compared item by item, so give the `names` of another map, or a corpus's paths, to get the same order.
    The topographic error needs the items' vectors: it is NaN unless a .vec file has the same prefix.
    """
    weights_file, units_file, items_file = (sibling(Path(path), suffix) for suffix in (".wgt", ".unit", ".vec"))
    if not weights_file or not units_file:
        raise SonemapError(f"{path} needs a .wgt and a .unit file with that prefix")
    try:
        header, values, _ = read_vectors(weights_file)
        placed = _read_units(units_file)
    except (KeyError, ValueError) as error:
        raise SonemapError(f"{path}: cannot read the map: {error}") from None
    weights = values.reshape(int(header["YDIM"]), int(header["XDIM"]), -1).transpose(1, 0, 2)
    names = sorted(placed) if names is None else list(names)
    if odd := placed.keys() ^ set(names):
        raise SonemapError(f"{path} does not hold the same items: {len(odd)} differ, such as {min(odd)!r}")
    recorded = np.array([placed[name] for name in names])
    som = Map(weights, recorded[:, :2].astype(int), np.full((len(names), 2), np.nan), recorded[:, 2])
    if items_file:
        _, vectors, order = read_vectors(items_file)
        rows = dict(zip(order, vectors, strict=True))
        if rows.keys() >= set(names):
            placed_now = place(weights, np.array([rows[name] for name in names]))
            # As a step from the best unit, in case the vectors no longer fall exactly where the map recorded them.
            som = replace(som, runners_up=som.positions + placed_now.runners_up - placed_now.positions)
    return SomlibMap(som, names)


def vector_lines(tracks: Sequence[Track], size: int, rows: Iterable[str]) -> Iterable[str]:
    """Yield a .vec file, from `rows` of values separated by blanks."""
    yield f"$TYPE vec\n$XDIM {len(tracks)}\n$YDIM 1\n$VEC_DIM {size}\n"
    yield from (f"{row} {_quoted(track.path)}\n" for track, row in zip(tracks, rows, strict=True))


def class_lines(tracks: Sequence[Track]) -> Iterable[str]:
    """Yield a .cls file for the tracks that have a genre."""
    labelled = [track for track in tracks if track.genre]
    numbers = {genre: at for at, genre in enumerate(sorted({track.genre for track in labelled}))}
    yield f"$TYPE class_information\n$NUM_CLASSES {len(numbers)}\n$CLASS_NAMES {' '.join(map(_quoted, numbers))}\n"
    yield f"$XDIM 2\n$YDIM {len(labelled)}\n"
    yield from (f"{_quoted(track.path)} {numbers[track.genre]}\n" for track in labelled)


def _quoted(name: str) -> str:
    return quote(name, errors="surrogateescape")  # blanks separate fields, and # and $ start other things


def _unquoted(name: str) -> str:
    return unquote(name.strip(), errors="surrogateescape")


def _read(path: Path) -> tuple[dict[str, str], list[tuple[int, str]]]:
    header, lines = {}, list[tuple[int, str]]()
    with open_text(path) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line.startswith("$") and not lines:
                key, *value = line[1:].partition("#")[0].split()
                header[key.upper()] = " ".join(value)
            elif line and not line.startswith("#"):
                lines.append((number, line))
    return header, lines


def _read_units(path: Path) -> dict[str, tuple[int, int, float]]:
    placed: dict[str, tuple[int, int, float]] = {}
    fields = {}
    with open_text(path) as file:
        lines = filter(None, map(str.strip, file))
        for key, *values in map(str.split, lines):
            fields[key] = values
            if key == "$MAPPED_VECS":
                names = [_unquoted(next(lines, "")) for _ in range(int(fields["$NR_VEC_MAPPED"][0]))]
            elif key == "$MAPPED_VECS_DIST":
                x, y = int(fields["$POS_X"][0]), int(fields["$POS_Y"][0])
                placed |= {name: (x, y, float(error)) for name, error in zip(names, values, strict=True)}
    return placed
