"""Feature files as a corpus (ARFF and SOMLib), and a corpus's features as a file (those two, CSV and NPZ)."""

import hashlib
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonemap.corpus import somlib
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.features.table import FEATURE_SETS
from sonemap.io import arff
from sonemap.io.output import csv_encoding, csv_line, number_lines, path_cell, replacing


def read_corpus(name: str, root: Path, files: Sequence[str]) -> Corpus:
    """Read one feature set from each file. Rows are joined by name if every file has names, and by order if not."""
    tables: dict[str, tuple[np.ndarray, list[str] | None, list[str] | None]] = {}
    origins: dict[str, str] = {}
    for file in files:
        words = re.split(r"[._ /]", stem := re.sub(r"\.(arff|vec)(\.gz)?$", "", file.lower()))
        words += re.split(r"\W|_", stem) if not FEATURE_SETS.keys() & words else []
        which = next((word for word in reversed(words) if word in FEATURE_SETS), stem)
        if origins.setdefault(which, file) != file:
            raise SonemapError(f"{origins[which]} and {file} both hold the set {which}; keep one in {root}")
        try:
            tables[which] = _read(root / file)
        except (SonemapError, OSError, EOFError, zlib.error) as error:
            raise SonemapError(f"{root / file}: {error}") from None

    (first, (leading, _, _)), *_ = tables.items()
    paths = next((names for _, names, _ in tables.values() if names), None)
    by_name = all(names for _, names, _ in tables.values())
    paths = paths or [f"row {number:0{len(str(len(leading)))}}" for number in range(1, len(leading) + 1)]
    supplied, genres = {}, [""] * len(paths)
    for which, (values, names, classes) in tables.items():
        if len(values) != len(paths) or (by_name and set(names or ()) != set(paths)):
            raise SonemapError(f"{origins[first]} and {origins[which]} do not hold the same tracks")
        rows = {path: row for row, path in enumerate(names or ())}
        order = [rows[path] for path in paths] if by_name and names != paths else range(len(paths))
        supplied[which] = values[order]
        for at, row in enumerate(order if classes else ()):
            label = (classes or [])[row]
            if label and genres[at] not in ("", label):
                raise SonemapError(
                    f"{origins[which]} calls {paths[at]} {label}, and an earlier file calls it {genres[at]}"
                )
            genres[at] = genres[at] or label

    tracks = [
        Track(path, genre, lot=hashlib.sha256(ascii(path).encode()).hexdigest())
        for path, genre in zip(paths, genres, strict=True)
    ]
    skipped = {
        paths[row]: f"has missing values in {origins[which]}"
        for which, values in supplied.items()
        for row in np.flatnonzero(~np.isfinite(values).all(axis=1))
    }
    if len(skipped) == len(tracks):
        raise SonemapError(f"every row of the files in {root} has missing values")
    labels_from = "the feature files' classes" if any(genres) else "nowhere: the feature files have no classes"
    corpus = Corpus(name, tracks, labels_from, root, supplied=supplied, skipped=skipped)
    return corpus.subset(at for at, path in enumerate(paths) if path not in skipped) if skipped else corpus


def write_features(corpus: Corpus, name: str, out: Path) -> None:
    """Write one set, unscaled, in the format of the suffix. Genres for a .vec file go in a .cls file beside it."""
    vectors, tracks, suffix = corpus.vectors(name), corpus.tracks, out.suffix.lower()
    columns = [f"{name}_{at}" for at in range(vectors.shape[1])]
    paths = [track.path for track in tracks]
    if suffix == ".npz":
        with replacing(out, binary=True) as file:
            np.savez(
                file, path=paths, features=vectors, genre=[t.genre for t in tracks], artist=[t.artist for t in tracks]
            )
        return
    with replacing(out, encoding=csv_encoding(paths) if suffix == ".csv" else "utf-8") as file:
        if suffix == ".csv":
            file.write(csv_line(["path", *columns]))
            rows = zip(paths, number_lines(vectors, ","), strict=True)
            file.writelines(csv_line([path_cell(path)], numbers=row) for path, row in rows)
        elif suffix == ".arff":
            arff.write_arff(file, f"{corpus.name}.{name}", tracks, columns, number_lines(vectors, ","))
        else:
            file.writelines(somlib.vector_lines(tracks, len(columns), number_lines(vectors, " ")))
    if suffix == ".vec" and any(track.genre for track in tracks):
        with replacing(out.with_suffix(".cls")) as file:
            file.writelines(somlib.class_lines(tracks))


def _read(path: Path) -> tuple[np.ndarray, list[str] | None, list[str] | None]:
    if ".arff" in path.name.lower()[-8:]:
        with somlib.open_text(path) as file:
            return arff.read_arff(file)
    _, values, names = somlib.read_vectors(path)
    classes = somlib.read_classes(found) if (found := somlib.sibling(path, ".cls")) else {}
    return values, names, [classes.get(name, "") for name in names]
