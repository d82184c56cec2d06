"""How good playlists are, judged by labels that no method gets to see."""

import hashlib
from collections.abc import Iterable

import numpy as np

from sonemap.intervals import Resampling, mean
from sonemap.similarity.distances import Distances
from sonemap.similarity.neighbours import nearest


def quality(distances: Distances, genres: np.ndarray, artists: np.ndarray) -> dict[str, np.ndarray]:
    """Return three measures for each track, in per cent, and NaN where one does not apply.

    genre
        The share of the 10 nearest tracks by other artists that have the seed's genre.
    artist
        Whether the nearest track is by the same artist, for tracks whose artist has another.
    never listed
        Whether the track is in nobody's five nearest.
    """
    five, artists = nearest(distances, 5), np.unique(artists, return_inverse=True)[1]
    sizes, genre = np.bincount(artists), np.full(len(five), np.nan)
    if len(five) - sizes.max() >= 10 and len(set(genres) - {""}) > 1:
        same = genres[nearest(distances, 10, groups=artists)] == genres[:, None]
        genre = np.where(genres != "", 100 * same.mean(axis=1), np.nan)
    return {
        "genre": genre,
        "artist": np.where(sizes[artists] > 1, 100.0 * (artists[five[:, 0]] == artists), np.nan),
        "never listed": 100.0 * (np.bincount(five.ravel(), minlength=len(five)) == 0),
    }


def resampled_quality(
    distances: Distances, genres: np.ndarray, artists: np.ndarray, resampling: Resampling
) -> dict[str, np.ndarray]:
    """Return the mean of each measure of `quality`, with neighbours found afresh in each half of the collection.

    Parameters
    ----------
    distances : Distances
    genres, artists : np.ndarray, shape (n_tracks,)
    resampling : Resampling

    Returns
    -------
    dict
        For "genre", "artist" and "never listed", a resampled result in per cent.
    """

    def means(tracks: np.ndarray) -> dict[str, float]:
        by_track = quality(distances.subset(tracks), genres[tracks], artists[tracks])
        return {measure: mean(values) for measure, values in by_track.items()}

    return resampling.each(means)


def tuning_half(artist_names: Iterable[str]) -> np.ndarray:
    """Mark the tracks of the half of artists, by a hash of the name, on which `best` was designed."""
    return np.array([hashlib.sha256(name.encode()).digest()[0] % 2 == 0 for name in artist_names])
