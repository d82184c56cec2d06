"""A corpus that has no audio, only a feature file for each set."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sonemap.corpus.attaching import attach
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.features.table import FEATURE_SETS
from sonemap.io import FeatureTable
from sonemap.io.feature_files import read_feature_file


def read_corpus(name: str, root: Path, files: Sequence[str]) -> Corpus:
    """Read one set from each file. Rows are joined by name, or by order if no file has names."""
    origins: dict[str, str] = {}
    for file in files:
        if origins.setdefault(set_name(file), file) != file:
            raise SonemapError(f"{origins[set_name(file)]} and {file} both hold {set_name(file)}; keep one in {root}")
    tables = {file: read_feature_file(root / file) for file in files}
    unnamed = [file for file in files if tables[file].names is None]
    if unnamed and len(unnamed) < len(files):
        named = min(set(files) - set(unnamed))
        raise SonemapError(f"{named} names its rows and {unnamed[0]} does not, so they cannot be paired: add the names")
    if unnamed:
        tables = {file: table._replace(names=_row_numbers(len(table.values))) for file, table in tables.items()}

    tracks = _tracks(tables)
    labelled = any(track.genre for track in tracks)
    labels_from = "the feature files' classes" if labelled else "nowhere: the feature files have no classes"
    if len(unnamed) > 1:
        labels_from += ". The files do not name their rows, so these are paired by order"
    corpus = Corpus(name, root, tracks, labels_from, sets={}, has_audio=False)
    for which in [
        *(known for known in FEATURE_SETS if known in origins),
        *sorted(origins.keys() - FEATURE_SETS.keys()),
    ]:
        corpus = attach(corpus, which, tables[origins[which]], origins[which])
    return corpus


def set_name(file: str) -> str:
    """Return the built-in set that a file's name mentions last, or else that name.

    >>> set_name("ISMIRgenre.rh.arff"), set_name("run-3/ssd-scaled.vec.gz"), set_name("Mine.csv")
    ('rh', 'ssd', 'mine')
    """
    stem = re.sub(r"\.\w+(\.gz)?$", "", file.lower())
    for separators in (r"[._ /]", r"[\W_]"):  # a hyphen may be part of a name, as in librosa-chroma
        if mentioned := [word for word in re.split(separators, stem) if word in FEATURE_SETS]:
            return mentioned[-1]
    return stem


def _row_numbers(n_rows: int) -> list[str]:
    return [f"row {number:0{len(str(n_rows))}}" for number in range(1, n_rows + 1)]


def _tracks(tables: Mapping[str, FeatureTable]) -> list[Track]:
    """Return a track for each name, with the labels that the files agree on."""
    first = next(iter(tables))
    labels: dict[str, dict[str, str]] = {path: {} for path in tables[first].names or ()}
    for file, table in tables.items():
        if odd := labels.keys() ^ set(table.names or ()):
            raise SonemapError(f"{first} and {file} do not hold the same tracks: only one has {min(odd)}")
        for label, values in table.labels.items():
            for path, value in zip(table.names or (), values, strict=True):
                if value and labels[path].setdefault(label, value) != value:
                    raise SonemapError(
                        f"{file} calls {path} {value}, and an earlier file calls it {labels[path][label]}"
                    )
    digests = {path: hashlib.sha256(ascii(path).encode()).hexdigest() for path in labels}
    return [Track(path, digest=digests[path], **labels[path]) for path in labels]  # type: ignore[arg-type]
