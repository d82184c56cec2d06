"""Feature files in the four formats that sonemap both writes and reads: .npz, .csv, .arff and .vec."""

import contextlib
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sonemap.errors import SonemapError
from sonemap.io import IDENTIFIER, LABELS, FeatureTable, arff, somlib
from sonemap.io.output import csv_encoding, csv_line, number_lines, path_cell, replacing
from sonemap.io.table import MISSING, number, read_table
from sonemap.io.text import read_lines

SUFFIXES = (".npz", ".csv", ".arff", ".vec")
_SAVE_INSTEAD = (
    'save np.savez("mine.npz", path=list(map(str, paths)), features=array) instead, with one path for each row'
)


def suffix_of(path: Path | str) -> str:
    """Return a file's format, gzipped or not.

    >>> suffix_of("a.rp.ARFF.gz")
    '.arff'
    """
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_feature_file(path: Path) -> FeatureTable:
    """Read any of the four formats. An error names the file."""
    readers = {".npz": _read_npz, ".csv": _read_csv, ".arff": _read_arff, ".vec": _read_vec}
    try:
        if suffix_of(path) == ".npy":
            raise SonemapError(f"a .npy file does not say which row is which track: {_SAVE_INSTEAD}")
        if suffix_of(path) not in readers:
            raise SonemapError(f"a feature file's name ends in {', '.join(SUFFIXES)}")
        table = checked(readers[suffix_of(path)](path))
    except (SonemapError, OSError, EOFError, zlib.error) as error:
        raise SonemapError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if table.unused:
        warnings.warn(f"{path}: these are taken for identifiers, not features: {', '.join(table.unused)}", stacklevel=2)
    return table


def checked(table: FeatureTable) -> FeatureTable:
    """Return the table if it is rows of numbers that have one name each, or no names at all."""
    if table.values.ndim != 2 or not table.values.size or table.values.dtype.kind not in "fiub":
        got = f"{table.values.dtype} of shape {table.values.shape}"
        raise SonemapError(f"need numbers of shape (n_tracks, size), not {got}")
    if table.names is not None:
        if len(table.names) != len(table.values):
            raise SonemapError(f"there are {len(table.names)} paths for {len(table.values)} rows")
        if "" in table.names:
            raise SonemapError(f"row {table.names.index('') + 1} of its data has no name")
        name, count = Counter(table.names).most_common(1)[0]
        if count > 1:
            raise SonemapError(f"{count} rows have the name {name}")
    return table


def write_feature_file(path: Path, name: str, table: FeatureTable) -> None:
    """Write the set `name` in the format of the suffix. Genres for a .vec file go in a .cls file beside it."""
    suffix, paths = path.suffix.lower(), table.names or []
    columns = [f"{name}_{at}" for at in range(table.values.shape[1])]
    if suffix == ".npz":
        with replacing(path, binary=True) as file:
            np.savez(
                file, path=paths, features=table.values, genre=table.labels["genre"], artist=table.labels["artist"]
            )
    elif suffix == ".csv":
        with replacing(path, encoding=csv_encoding(paths)) as file:
            file.write(csv_line(["path", *columns]))
            for track, row in zip(paths, number_lines(table.values, ","), strict=True):
                file.write(csv_line([path_cell(track)], numbers=row))
    elif suffix == ".arff":
        _write(path, arff.arff_lines(path.stem, columns, table))
    elif suffix == ".vec":
        _write_vec(path, table)
    else:
        raise SonemapError(f"{path}: a feature file's name ends in {', '.join(SUFFIXES)}")


def _write_vec(path: Path, table: FeatureTable) -> None:
    classes, has_genres = path.with_suffix(".cls"), any(table.labels["genre"])
    if has_genres and classes.exists() and not classes.read_bytes().startswith(somlib.SIGNATURE.encode()):
        raise SonemapError(
            f"the genres would replace {classes}, which is not sonemap's: move it, or choose another name"
        )
    _write(path, somlib.vector_lines(table))
    if has_genres:
        _write(classes, somlib.class_lines(table))


def _write(path: Path, lines: Iterator[str]) -> None:
    with replacing(path) as file:
        file.writelines(lines)


def _read_npz(path: Path) -> FeatureTable:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file))
    except (ValueError, zipfile.BadZipFile):
        raise SonemapError(f"it is not an .npz file of plain arrays, with no Python objects: {_SAVE_INSTEAD}") from None
    if not {"path", "features"} <= arrays.keys():
        raise SonemapError(f"it holds {', '.join(arrays) or 'nothing'}: {_SAVE_INSTEAD}")
    texts = {name: np.ravel(arrays[name]).astype(str).tolist() for name in ("path", *LABELS) if name in arrays}
    names, values = texts.pop("path"), arrays["features"]
    labels = {name: column for name, column in texts.items() if len(column) == len(names)}
    return FeatureTable(values[:, None] if values.ndim == 1 else values, names, labels)


def _read_csv(path: Path) -> FeatureTable:
    table = read_table(path)
    texts: dict[str, list[str]] = {name: [] for name in ("path", *LABELS) if name in table.columns}
    unused = [name for name in table.columns if name != "path" and IDENTIFIER.fullmatch(name)]
    _, first_row = next(table.rows(), (0, table.columns))
    # A column with no name is no feature if it is empty, or first, where pandas writes its row numbers.
    numeric = [
        at
        for at, name in enumerate(table.columns)
        if name not in (*texts, *unused, "unnamed_0") and (name or (at > 0 and first_row[at]))
    ]
    has_commas = table.delimiter != "," or any('"' in line for line in table.lines)
    mark = table.decimal_mark(cells[at] for _, cells in table.rows() for at in numeric) if has_commas else "."
    rows = []
    for row, cells in table.rows():
        for name, column in texts.items():
            column.append(cells[table.columns.index(name)])
        try:
            rows.append(_numbers([cells[at] for at in numeric], mark))
        except SonemapError as error:
            raise SonemapError(f"row {row}: a feature {error}") from None
    return FeatureTable(np.array(rows), texts.pop("path"), texts, unused)


def _numbers(cells: list[str], decimal_mark: str) -> np.ndarray:
    if decimal_mark == ".":
        with contextlib.suppress(ValueError):  # numpy reads the usual row much the quickest
            return np.array(cells, float)
    return np.array([np.nan if cell.casefold() in MISSING else number(cell, decimal_mark) for cell in cells])


def _read_arff(path: Path) -> FeatureTable:
    return arff.read_arff(read_lines(path))


def _read_vec(path: Path) -> FeatureTable:
    _, values, names = somlib.read_vectors(path)
    classes_file = somlib.sibling(path, ".cls")
    classes = somlib.read_classes(classes_file) if classes_file else {}
    return FeatureTable(values, names, {"genre": [classes.get(name, "") for name in names]})
