"""Small computations that several notebooks share, each ending in something that can be shown."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sonemap.corpus.collection import Corpus
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature
from sonemap.intervals import Resampling
from sonemap.maps.som import Map
from sonemap.playlists import loudness, profile
from sonemap.playlists.copies import same_recordings
from sonemap.similarity.distances import kl_divergences

Number = TypeVar("Number", int, float)


def playlists(
    corpus: Corpus, features: Mapping[Any, Feature], n_songs: int, n_coefficients: int
) -> dict[Any, np.ndarray]:
    """Return every track's nearest songs by the paper's method, for each of several cepstral features."""
    from sonemap.similarity.neighbours import nearest  # numba takes a while to load

    corpus.prepare(features.values())
    return {key: nearest(kl_divergences(corpus.gaussians(f, n_coefficients)), n_songs) for key, f in features.items()}


def longest_playlist(corpus: Corpus) -> int:
    """Return the level paper's 24 songs, or fewer if a playlist that long would leave no track out."""
    return min(24, len(corpus.at_least(4)) - 2)


def typical_seed(changes: np.ndarray) -> int:
    """Return the first seed whose playlist's change is nearest to the mean over all seeds.

    >>> typical_seed(np.array([100, 20, 60, 60]))
    2
    """
    return int(np.abs(changes - changes.mean()).argmin())


def chance_quality(genres: np.ndarray, artists: np.ndarray) -> dict[str, float]:
    """Return what playlists drawn at random score on each measure of `quality` that the labels allow, in per cent."""
    n_others = len(artists) - 1
    same_artist = artists == artists[:, None]
    chance = {"never listed": 100 * (1 - 5 / n_others) ** n_others}
    n_by_artist = same_artist.sum(axis=1) - 1
    if n_by_artist.any():
        chance["artist"] = 100 * n_by_artist[n_by_artist > 0].mean() / n_others
    candidates = ~same_artist
    seeds = (genres != "") & candidates.any(axis=1)
    if seeds.any():
        hits = candidates & (genres == genres[:, None])
        chance["genre"] = 100 * np.mean(hits[seeds].sum(axis=1) / candidates[seeds].sum(axis=1))
    return chance


def mean_loudness(corpus: Corpus, peak_db_spl: float) -> np.ndarray | None:
    """Return each track's mean loudness in sone at a peak level, or None for a corpus of feature files."""
    if not corpus.can_give(loudness.DYNAMICS):
        return None
    return 2 ** loudness.at_peak_level(corpus.load(loudness.DYNAMICS), peak_db_spl)[:, 0]


def pairs(values: Sequence[Number]) -> dict[str, tuple[Number, Number]]:
    """Return every pair of values under the name that the paper gives it.

    >>> pairs([40, 80, 120])
    {'40 vs 80': (40, 80), '40 vs 120': (40, 120), '80 vs 120': (80, 120)}
    """
    if len(values) < 2 or len(set(values)) < len(values):
        raise SonemapError(f"need two or more different values to compare, not {values}")
    return {f"{a:g} vs {b:g}": (a, b) for at, a in enumerate(values) for b in values[at + 1 :]}


def estimates(results: Mapping[tuple, np.ndarray], resampling: Resampling, columns: Sequence[str]) -> pd.DataFrame:
    """Tabulate resampled results with their intervals. `columns` names the parts of a key, and then the value."""
    rows = [(*key, *resampling.interval(resampled)) for key, resampled in results.items()]
    return pd.DataFrame(rows, columns=[*columns, "ci_low", "ci_high"])


def contrasts(differences: Mapping[tuple, np.ndarray], resampling: Resampling, *settings: str) -> pd.DataFrame:
    """Tabulate resampled differences, keyed by (*settings, this, that), with a word for what each interval shows."""
    table = estimates(differences, resampling, [*settings, "this", "that", "difference"])
    return table.assign(
        finding=np.select([table.ci_low > 0, table.ci_high < 0], ["larger", "smaller"], "not clearly different")
    )


def samples_that_rise(matrices: Sequence[np.ndarray], *, normalised: bool = False, seed: int = 0) -> float:
    """Return the per cent of random samples of 25 tracks that would give the level paper's Fig. 3.

    That is, both the mean and the variance of their divergences rise from each matrix to the next. If `normalised`,
    a sample's divergences in each matrix are first divided by the largest of them.
    """
    n_tracks = len(matrices[0])
    drawn = np.random.default_rng(seed).random((1000, n_tracks)).argsort(axis=1)[:, :25]
    first, second = np.triu_indices(drawn.shape[1], 1)
    values = np.array([matrix[drawn[:, first], drawn[:, second]] for matrix in matrices])
    if normalised:
        values /= values.max(axis=2, keepdims=True)
    steps = np.diff([values.mean(axis=2), values.var(axis=2)], axis=1)
    return float(100 * (steps > 0).all(axis=(0, 1)).mean())


def duplicates(corpus: Corpus) -> list[tuple[int, int]]:
    """Return the pairs of tracks that sound the same, each as the earlier track and the later."""
    return same_recordings(profile.at_level(corpus.load, 80, profile.PARTS["timbre"]))


def common_genres(corpus: Corpus) -> list[str]:
    """Return the twelve commonest genres that have ten tracks. Two are needed."""
    return sorted(pd.Series(corpus.with_genres(at_least=10).genres).value_counts().index[:12])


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
