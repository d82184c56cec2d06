"""Small computations that several notebooks share, each ending in something that can be shown."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sonemap.corpus.collection import Corpus
from sonemap.errors import SonemapError
from sonemap.features.stored import Feature
from sonemap.intervals import over_artists
from sonemap.maps.som import Map
from sonemap.similarity.distances import kl_divergences


def playlists(
    corpus: Corpus, features: Mapping[Any, Feature], n_songs: int, n_coefficients: int
) -> dict[Any, np.ndarray]:
    """Return every track's nearest songs by the paper's method, for each of several cepstral features."""
    from sonemap.similarity.neighbours import nearest  # numba takes a while to load

    corpus.prepare(features.values())
    return {key: nearest(kl_divergences(corpus.gaussians(f, n_coefficients)), n_songs) for key, f in features.items()}


def pairs(values: Sequence[float]) -> dict[str, tuple[float, float]]:
    """Return every pair of values under the name that the paper gives it.

    >>> pairs([40, 80, 120])
    {'40 vs 80': (40, 80), '40 vs 120': (40, 120), '80 vs 120': (80, 120)}
    """
    if len(values) < 2 or len(set(values)) < len(values):
        raise SonemapError(f"need two or more different values to compare, not {values}")
    return {f"{a:g} vs {b:g}": (a, b) for at, a in enumerate(values) for b in values[at + 1 :]}


def contrasts(differences: Mapping[tuple[Any, Any], np.ndarray], artists: np.ndarray) -> pd.DataFrame:
    """Turn each track's (this - that) into a mean, an interval over artists, and a word for what the interval shows.

    >>> contrasts({("a", "b"): np.array([1.0, 2.0, 3.0])}, np.arange(3)).finding[0]
    'larger'
    """
    rows = [(*key, *over_artists(values, artists)) for key, values in differences.items()]
    table = pd.DataFrame(rows, columns=["this", "that", "difference", "ci_low", "ci_high"])
    return table.assign(
        finding=np.select([table.ci_low > 0, table.ci_high < 0], ["larger", "smaller"], "not clearly different")
    )


def by_genre(corpus: Corpus, values: Mapping[str, np.ndarray], name: str) -> pd.DataFrame:
    """Average each comparison's per-track values within the twelve commonest genres that have ten tracks."""
    common = pd.Series(corpus.with_genres(at_least=10).genres).value_counts().index[:12]
    genres, artists = corpus.genres, corpus.artists
    rows = [
        (genre, comparison, *over_artists(each[genres == genre], artists[genres == genre]))
        for genre in sorted(common)
        for comparison, each in values.items()
    ]
    return pd.DataFrame(rows, columns=["genre", "comparison", name, "ci_low", "ci_high"])


def shift_summary(compared: Mapping[str, tuple[Map, Map]], *, radius: float = 1, n_clusters: int = 5) -> pd.DataFrame:
    """Return one number from each of the three views, for each pair of maps. Shares are in per cent."""
    from sonemap.maps import shifts, views

    rows = []
    for label, (main, other) in compared.items():
        by_track = shifts.data_shifts(main.positions, other.positions, source_radius=radius, target_radius=radius)
        by_cluster = shifts.cluster_shifts(main, other, n_clusters)
        stable = (100 * np.mean(view.kinds == shifts.STABLE) for view in (by_track, by_cluster))
        rows.append((label, np.nanmean(views.comparison(main, [other])[0]), *stable))
    return pd.DataFrame(rows, columns=["comparison", "mean_distance", "stable_data_shifts", "stable_cluster_shifts"])
