"""One file format to a module. Nothing here knows of corpora or the store."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LABELS = ("genre", "artist", "album", "title")
# A column with such a name says which track a row is, so it is no feature even if it holds numbers.
IDENTIFIER = re.compile(r"(track|file|song|clip)?[\W_]?(path|id|name|filename)|.*[\W_]id|file|track|song|clip|index")
SEPARATOR = "; "  # between the artists or genres of a track that has several
EXCERPT_S = 30.0
MAX_EXCERPT_S = 3600.0


class FeatureTable(NamedTuple):
    """What a feature file holds, in any format."""

    values: np.ndarray  # (n_rows, size), with NaN where a value is missing
    names: list[str] | None  # None if the file does not name its rows
    labels: dict[str, list[str]]  # those of `LABELS` that it has, with "" where one is unknown
    unused: Sequence[str] = ()  # numeric columns that were taken for identifiers, besides the names
