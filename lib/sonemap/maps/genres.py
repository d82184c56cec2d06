"""How well genres gather, on maps and before any map is made. An empty string marks a track with no genre."""

import numpy as np
import pandas as pd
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


def border_effect(instability: np.ndarray, agreement: np.ndarray, genres: np.ndarray | None = None) -> float:
    """Return how much less stable a track is where its own genre is a minority round it, in points.

    Some genres are both more mixed and less stable than others. Given `genres`, tracks are compared only within their
    own genre, by least squares with a mean for each.

    >>> border_effect(np.array([50.0, 52, 30, 32]), np.array([10, 20, 80, 90]))
    20.0
    """
    tracks = pd.DataFrame({"instability": instability, "agreement": agreement})
    tracks = tracks.assign(at_border=1.0 * (agreement < 50), genre="" if genres is None else genres).dropna()
    values = tracks[["instability", "at_border"]]
    within = values - values.groupby(tracks.genre).transform("mean")
    variation = within.at_border @ within.at_border
    return float(within.at_border @ within.instability / variation) if variation else np.nan
