"""How well genres gather, on maps and before any map is made. An empty string marks a track with no genre."""

import numpy as np
from scipy.spatial.distance import cdist

from sonemap.maps.ensemble import Ensemble, per_cent


def genre_agreement(together: np.ndarray, genres: np.ndarray, artists: np.ndarray) -> np.ndarray:
    """Return the per cent of each track's neighbours by other artists that share its genre; NaN with no genre.

    `together`, of shape (n_tracks, n_tracks), is an ensemble's, or comes from `together_unmapped`.
    """
    codes, known = np.unique(genres, return_inverse=True)[1], genres != ""
    counted = together * ((artists[:, None] != artists) & known & known[:, None])
    return per_cent((counted * (codes[:, None] == codes)).sum(axis=1), counted.sum(axis=1))


def together_unmapped(vectors: np.ndarray, maps: Ensemble) -> np.ndarray:
    """Mark each track's nearest tracks in the feature space itself: as many as the average track has on the maps."""
    n_neighbours = max(round(float(maps.together.sum(axis=1).mean())), 1)
    centred = vectors - vectors.mean(axis=0)
    distances = np.vecdot(centred, centred) - 2 * centred @ centred.T  # squared, less a constant in each row
    np.fill_diagonal(distances, np.inf)
    together = np.zeros(distances.shape, np.float32)
    np.put_along_axis(together, np.argpartition(distances, n_neighbours - 1)[:, :n_neighbours], 1, axis=1)
    return together


def genre_layout(maps: Ensemble, members: np.ndarray) -> dict[str, float]:
    """Describe where the tracks that `members` marks lie, in per cent, averaged over the maps.

    area
        The share of the occupied units that hold one of them.
    spread
        The mean grid distance between two of them, as a share of that between any two tracks.
    """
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


def largest_genre_share(together: np.ndarray, genres: np.ndarray, artists: np.ndarray) -> np.ndarray:
    """Return the per cent of each track's neighbours by other artists that have the commonest genre among them."""
    counted = together * (artists[:, None] != artists)
    by_genre = np.array([counted[:, genres == genre].sum(axis=1) for genre in np.unique(genres[genres != ""])])
    return np.where(genres != "", per_cent(by_genre.max(axis=0, initial=0), by_genre.sum(axis=0)), np.nan)


def border_effect(instability: np.ndarray, share: np.ndarray, genres: np.ndarray | None = None) -> float:
    """Return how much less stable a track is at a border, in points. It is at one if its `share` is under 50 per cent.

    That can be its `genre_agreement` or its `largest_genre_share`. Some genres are both more mixed and less stable than
    others. Given `genres`, tracks are compared only within their own, by least squares with a mean for each.

    >>> border_effect(np.array([50.0, 52, 30, 32]), np.array([10, 20, 80, 90]))
    20.0
    """
    known = ~np.isnan(instability + share)
    genres = np.zeros(len(share)) if genres is None else genres
    at_border, instability = within(genres[known], np.column_stack([share < 50, instability])[known]).T
    return float(at_border @ instability / (at_border @ at_border)) if at_border.any() else np.nan


def within(genres: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Subtract each genre's mean from its tracks' values.

    >>> within(np.array(["a", "a", "b"]), np.array([[1.0], [3.0], [7.0]])).ravel()
    array([-1.,  1.,  0.])
    """
    centred = values.astype(float)
    for genre in np.unique(genres):
        centred[genres == genre] -= values[genres == genre].mean(axis=0)
    return centred
