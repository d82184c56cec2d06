"""SOMToolbox's text files: vectors (.vec), classes (.cls), and a trained map's weights (.wgt) and units (.unit)."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from sonemap.errors import SonemapError
from sonemap.io import FeatureTable
from sonemap.io.output import number_lines
from sonemap.io.text import read_lines

SIGNATURE = "# written by sonemap\n"


def sibling(path: Path, suffix: str) -> Path | None:
    """Return the file of the same map or data set that has another suffix, gzipped or not."""
    prefix = re.sub(r"\.(vec|wgt|unit|map)(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    candidates = path.with_name(prefix + suffix), path.with_name(f"{prefix}{suffix}.gz")
    return next((file for file in candidates if file.is_file()), None)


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
        raise SonemapError(f"each line of {path.name} must be a name and a class that the header lists") from None


def read_units(path: Path) -> dict[str, tuple[int, int, float]]:
    """Return each item's x, y and distance from its unit's weights."""
    placed, fields = {}, {}
    lines = filter(None, map(str.strip, read_lines(path)))
    for key, *values in map(str.split, lines):
        fields[key] = values
        if key == "$MAPPED_VECS":
            names = [_unquoted(next(lines, "")) for _ in range(int(fields["$NR_VEC_MAPPED"][0]))]
        elif key == "$MAPPED_VECS_DIST":
            for name, distance in zip(names, values, strict=True):
                placed[name] = int(fields["$POS_X"][0]), int(fields["$POS_Y"][0]), float(distance)
    return placed


def vector_lines(table: FeatureTable) -> Iterator[str]:
    """Yield a .vec file."""
    yield f"$TYPE vec\n$XDIM {len(table.values)}\n$YDIM 1\n$VEC_DIM {table.values.shape[1]}\n"
    for name, row in zip(table.names or (), number_lines(table.values, " "), strict=True):
        yield f"{row} {_quoted(name)}\n"


def class_lines(table: FeatureTable) -> Iterator[str]:
    """Yield a .cls file for the rows that have a genre."""
    genres = {name: genre for name, genre in zip(table.names or (), table.labels["genre"], strict=True) if genre}
    classes = sorted(set(genres.values()))
    yield SIGNATURE
    yield f"$TYPE class_information\n$NUM_CLASSES {len(classes)}\n$CLASS_NAMES {' '.join(map(_quoted, classes))}\n"
    yield f"$XDIM 2\n$YDIM {len(genres)}\n"
    yield from (f"{_quoted(name)} {classes.index(genre)}\n" for name, genre in genres.items())


def _quoted(name: str) -> str:
    return quote(name, errors="surrogateescape")  # blanks separate fields, and # and $ start other things


def _unquoted(name: str) -> str:
    return unquote(name.strip(), errors="surrogateescape")


def _read(path: Path) -> tuple[dict[str, str], list[tuple[int, str]]]:
    header, lines = {}, list[tuple[int, str]]()
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if line.startswith("$") and not lines:
            key, *value = line[1:].partition("#")[0].split()
            header[key.upper()] = " ".join(value)
        elif line and not line.startswith("#"):
            lines.append((number, line))
    return header, lines
