"""One file format to a module. Nothing here knows of corpora or the store."""

from typing import NamedTuple

import numpy as np

LABELS = ("genre", "artist", "album", "title")
EXCERPT_S = 30.0
MAX_EXCERPT_S = 3600.0


class FeatureTable(NamedTuple):
    """What a feature file holds, in any format."""

    values: np.ndarray  # (n_rows, size), with NaN where a value is missing
    names: list[str] | None  # None if the file does not name its rows
    labels: dict[str, list[str]]  # those of `LABELS` that it has, with "" where one is unknown
