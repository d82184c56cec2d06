"""A user's own features, attached to a corpus; and a corpus's features, saved for the user."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sonemap.corpus.paths import locate
from sonemap.corpus.track import printable
from sonemap.errors import SonemapError
from sonemap.features.feature import own_feature
from sonemap.features.table import FEATURE_SETS, FeatureSet, own_scaling, title
from sonemap.io import LABELS, FeatureTable
from sonemap.io.feature_files import checked, read_feature_file, write_feature_file

if TYPE_CHECKING:
    from sonemap.corpus.collection import Corpus

RESERVED = ("best", "paper", "chance", "ceiling", "mean")  # methods, and rows of the notebooks' tables


def with_features(corpus: Corpus, name: str, source: Any) -> Corpus:
    """See `Corpus.with_features`."""
    built_in = {word.casefold() for key, row in FEATURE_SETS.items() for word in (key, row.title) if key in corpus.sets}
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name) or name.casefold() in (*built_in, *RESERVED):
        raise SonemapError(f"{name!r} cannot name a set: use letters, digits, - and _, and no name that sonemap has")
    if callable(source):
        corpus.require_audio("A function")
        attached = replace(corpus, sets={**corpus.sets, name: FeatureSet(name, own_feature(source))})
        attached.vectors(name)
        return attached
    if isinstance(source, str | Path):
        return attach(corpus, name, read_feature_file(Path(source).expanduser()), str(source))
    return attach(corpus, name, _from_data_frame(source), f"the table for {name}")


def attach(corpus: Corpus, name: str, table: FeatureTable, origin: str) -> Corpus:
    """Join a table's rows to the tracks by path."""
    if table.names is None:
        raise SonemapError(f"{origin} does not say which row is which track: give it an attribute named path")
    known = {*corpus.paths, *(track.path for track in corpus.set_aside), *corpus.skipped}
    paths = locate(table.names, known, corpus.root)
    for path, count in Counter(filter(None, paths)).most_common(1):
        if count > 1:
            raise SonemapError(f"{origin} has {count} rows for {path}")
    rows = {path: row for path, row in zip(paths, table.values, strict=True) if path}
    if rows.keys().isdisjoint(corpus.paths):
        raise SonemapError(
            f"no row of {origin} is for a track of {corpus.name}: it has {table.names[0]}, and they are like "
            f"{corpus.paths[0]}"
        )

    unmatched = [text for text, path in zip(table.names, paths, strict=True) if not path]
    causes = {path: f"has no row in {origin}" for path in corpus.paths if path not in rows}
    for path in corpus.paths:
        if path in rows and not np.isfinite(rows[path]).all():
            causes[path] = f"has missing values in {origin}"
    if len(causes) == len(corpus):
        raise SonemapError(f"every row of {origin} has missing values")
    if unmatched:
        warnings.warn(f"{origin}: these rows have no track in {corpus.name}: {_some(unmatched)}", stacklevel=4)
    if causes:
        warnings.warn(
            f"{origin}: these tracks have no whole row, and are left out: {_some(list(causes))}", stacklevel=4
        )

    feature = own_feature(None)
    sets = {**corpus.sets, name: FeatureSet(title(name), feature, own_scaling(name))}
    return replace(corpus.without(causes), sets=sets, own_values={**corpus.own_values, feature: rows})


def write_features(corpus: Corpus, name: str, path: str | Path) -> None:
    """Save one feature set, unscaled, in a file that `Corpus.with_features` and ``--features`` read.

    Parameters
    ----------
    corpus : Corpus
    name : str
        A built-in set, or one of your own.
    path : str or Path
        Its suffix gives the format: .npz, .csv, .arff or .vec (with a .cls of genres beside it).
    """
    labels = {label: [getattr(track, label) for track in corpus.tracks] for label in ("genre", "artist")}
    write_feature_file(Path(path).expanduser(), name, FeatureTable(corpus.vectors(name), corpus.paths, labels))


def _from_data_frame(source: Any) -> FeatureTable:
    import pandas as pd

    if not isinstance(source, pd.DataFrame | pd.Series):
        raise SonemapError(
            "features come as a file, a function, or a table indexed by path like pd.DataFrame(array, index=paths), "
            f"not as {type(source).__name__}"
        )
    frame = pd.DataFrame(source)
    frame = frame.set_index("path") if "path" in frame else frame
    frame = frame.drop(columns=list(LABELS), errors="ignore")
    texts = frame.select_dtypes(exclude=["number", "bool"]).columns
    if len(texts):
        raise SonemapError(f"the table's column {texts[0]!r} is not numbers: drop it")
    return checked(FeatureTable(frame.to_numpy(float, na_value=np.nan, copy=True), list(map(str, frame.index)), {}))


def _some(paths: Sequence[str]) -> str:
    shown = ", ".join(map(printable, paths[:20]))
    return f"{shown} and {len(paths) - 20} more" if len(paths) > 20 else shown
