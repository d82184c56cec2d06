"""How well genres gather, on maps and before any map is made. An empty string marks a track with no genre."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.maps.ensemble import Ensemble, per_cent


def genre_agreement(together: ArrayLike, genres: ArrayLike, artists: ArrayLike) -> np.ndarray:
    """Return the per cent of each track's neighbours by other artists that share its genre; NaN with no genre.

    Parameters
    ----------
    together : array_like, shape (n_tracks, n_tracks)
        How often each pair are neighbours, from 0 to 1: an ensemble's ``together``, or from `together_unmapped`.
    genres, artists : array_like, shape (n_tracks,)
        Labels.

    Returns
    -------
    np.ndarray, shape (n_tracks,)
        Per cent, or NaN for a track with no genre or no such neighbours.
    """
    together, genres, artists = _checked(together, genres, artists)
    codes, known = np.unique(genres, return_inverse=True)[1], genres != ""
    counted = together * ((artists[:, None] != artists) & known & known[:, None])
    return per_cent((counted * (codes[:, None] == codes)).sum(axis=1), counted.sum(axis=1))


def together_unmapped(vectors: np.ndarray, maps: Ensemble) -> np.ndarray:
    """Mark each track's nearest tracks in the feature space itself: as many as the average track has on the maps.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
        Those that the maps were trained on.
    maps : Ensemble

    Returns
    -------
    np.ndarray, shape (n_tracks, n_tracks)
        1 where the column is one of the row's nearest tracks, and 0 elsewhere.
    """
    vectors = checks.vectors(vectors)
    if len(vectors) != checks.instance(maps, "maps", Ensemble).n_tracks:
        raise SonemapError(f"there are {len(vectors)} vectors for {maps.n_tracks} tracks")
    n_neighbours = max(round(float(maps.together.sum(axis=1).mean())), 1)
    centred = vectors - vectors.mean(axis=0)
    distances = np.vecdot(centred, centred) - 2 * centred @ centred.T  # squared, less a constant in each row
    np.fill_diagonal(distances, np.inf)
    together = np.zeros(distances.shape, np.float32)
    np.put_along_axis(together, np.argpartition(distances, n_neighbours - 1)[:, :n_neighbours], 1, axis=1)
    return together


def genre_layout(maps: Ensemble, members: np.ndarray) -> dict[str, float]:
    """Describe where the tracks that `members` marks lie, in per cent, averaged over the maps.

    Parameters
    ----------
    maps : Ensemble
    members : array_like of bool, shape (n_tracks,)
        Such as ``genres == "rock"``.

    Returns
    -------
    dict of str to float
        "area" is the share of the occupied units that hold a member. "spread" is the mean grid distance between two
        members, as a share of that between any two tracks. Both are NaN with under two members.
    """
    checks.instance(maps, "maps", Ensemble)
    members = checks.array(members, "members")
    if members.dtype != bool or members.shape != (maps.n_tracks,):
        raise SonemapError(f"members must be a boolean mask of the {maps.n_tracks} tracks")
    if members.sum() < 2:
        return {"area": np.nan, "spread": np.nan}
    width, height = maps.positions.max(axis=(0, 1)) + 1
    grid = np.array(list(np.ndindex(width, height)))
    between_units = cdist(grid, grid)
    units = maps.positions[..., 0] * height + maps.positions[..., 1]

    def hits(tracks: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(row, minlength=len(grid)) for row in units[:, tracks]])

    def mean_distance(counts: np.ndarray) -> float:
        n_tracks = counts[0].sum()
        return np.vecdot(counts @ between_units, counts).mean() / (n_tracks * (n_tracks - 1))

    own, everyone = hits(members), hits(np.ones_like(members))
    return {
        "area": 100 * np.count_nonzero(own) / np.count_nonzero(everyone),
        "spread": 100 * mean_distance(own) / mean_distance(everyone),
    }


def largest_genre_share(together: ArrayLike, genres: ArrayLike, artists: ArrayLike) -> np.ndarray:
    """Return the per cent of each track's neighbours by other artists that have the commonest genre among them.

    Parameters
    ----------
    together : array_like, shape (n_tracks, n_tracks)
        How often each pair are neighbours, from 0 to 1: an ensemble's ``together``, or from `together_unmapped`.
    genres, artists : array_like, shape (n_tracks,)
        Labels.

    Returns
    -------
    np.ndarray, shape (n_tracks,)
        Per cent, or NaN for a track with no genre or no such neighbours.
    """
    together, genres, artists = _checked(together, genres, artists)
    if not (genres != "").any():
        return np.full(len(genres), np.nan)
    counted = together * (artists[:, None] != artists)
    by_genre = np.array([counted[:, genres == genre].sum(axis=1) for genre in np.unique(genres[genres != ""])])
    return np.where(genres != "", per_cent(by_genre.max(axis=0, initial=0), by_genre.sum(axis=0)), np.nan)


def border_effect(instability: np.ndarray, share: np.ndarray, genres: np.ndarray | None = None) -> float:
    """Return how much less stable a track is at a border, in points. It is at one if its `share` is under 50 per cent.

    That can be its `genre_agreement` or its `largest_genre_share`. Some genres are both more mixed and less stable than
    others. Given `genres`, tracks are compared only within their own, by least squares with a mean for each.

    Parameters
    ----------
    instability : array_like, shape (n_tracks,)
        Per cent, as from `neighbour_change`. Tracks with NaN here or in `share` are left out.
    share : array_like, shape (n_tracks,)
        Per cent.
    genres : array_like, shape (n_tracks,), optional
        Labels.

    Returns
    -------
    float
        Percentage points, or NaN if no tracks can be compared.

    Examples
    --------
    >>> border_effect(np.array([50.0, 52, 30, 32]), np.array([10, 20, 80, 90]))
    20.0
    """
    instability = checks.floats(instability, "instability", ("n_tracks",), finite=False)
    share = checks.floats(share, "share", ("n_tracks",), finite=False)
    if len(instability) != len(share):
        raise SonemapError(f"there are {len(share)} shares for {len(instability)} tracks")
    genres = np.zeros(len(share)) if genres is None else checks.labels(genres, "genres", len(share))
    known = np.isfinite(instability + share)
    columns = np.column_stack([share < 50, instability])
    at_border, instability = within(genres[known], columns[known]).T
    if not at_border.any():
        return np.nan
    return float(at_border @ instability / (at_border @ at_border))


def within(genres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Subtract each genre's mean from its tracks' values.

    Parameters
    ----------
    genres : ndarray, shape (n_tracks,)
    values : ndarray, shape (n_tracks, ...)

    Returns
    -------
    ndarray, in the shape and unit of `values`

    Examples
    --------
    >>> within(np.array(["a", "a", "b"]), np.array([[1.0], [3.0], [7.0]])).ravel()
    array([-1.,  1.,  0.])
    """
    centred = values.astype(float)
    for genre in np.unique(genres):
        centred[genres == genre] -= values[genres == genre].mean(axis=0)
    return centred


def _checked(together: ArrayLike, genres: ArrayLike, artists: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    together = checks.floats(together, "together", ("n_tracks", "n_tracks"))
    n_tracks = len(together)
    if together.shape[1] != n_tracks or together.min() < 0 or together.max() > 1:
        raise SonemapError("together must be a square matrix of shares from 0 to 1, not distances")
    return together, checks.labels(genres, "genres", n_tracks), checks.labels(artists, "artists", n_tracks)
