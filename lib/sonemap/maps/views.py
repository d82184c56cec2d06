"""One value for each unit of a map: the paper's Comparison view, the U-matrix and density."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist

from sonemap.errors import SonemapError
from sonemap.maps.shifts import check_same_items
from sonemap.maps.som import Map


def comparison(main: Map, others: Sequence[Map], *, threshold: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return how far apart each unit's items lie on other maps: the mean and the variance, each (width, height).

    Both pool the grid distance of every pair of the unit's items on every other map. A distance up to `threshold`
    counts as 0. Values are not rescaled, and a unit with fewer than two items is NaN.
    """
    if not others:
        raise SonemapError("the Comparison view needs at least one other map")
    check_same_items(main.positions, *(other.positions for other in others))
    moments = np.full((2, *main.shape), np.nan)
    by_unit = np.split(np.argsort(main.units), np.cumsum(main.hits)[:-1])
    for (x, y), items in zip(np.ndindex(main.shape), by_unit, strict=True):
        if len(items) > 1:
            gaps = np.concatenate([pdist(other.positions[items]) for other in others])
            gaps[gaps <= threshold] = 0
            moments[:, x, y] = gaps.mean(), gaps.var()
    return moments[0], moments[1]


def unit_means(som: Map, values: np.ndarray) -> np.ndarray:
    """Return the mean of one value for each item over each unit, shape (width, height); NaN with under two items."""
    totals = np.bincount(som.units, values, som.hits.size).reshape(som.shape)
    return totals / np.where(som.hits > 1, som.hits, np.nan)


def u_matrix(som: Map) -> np.ndarray:
    """Return the mean distance from each unit's weights to those of its four neighbours. Ridges divide clusters."""
    total, count = np.zeros((2, *som.shape))
    for axis in (0, 1):
        gaps = np.linalg.norm(np.diff(som.weights, axis=axis), axis=2)
        for side in ((0, 1), (1, 0)):
            padding = [side if axis == at else (0, 0) for at in (0, 1)]
            total += np.pad(gaps, padding)
            count += np.pad(np.ones_like(gaps), padding)
    return total / count


def density(som: Map) -> np.ndarray:
    """Return the smoothed number of items per unit ("islands of music"). Each item votes for its two best units."""
    votes = 2.0 * som.hits
    np.add.at(votes, tuple(som.runners_up.T), 1)
    return gaussian_filter(votes / 3, 0.7, mode="reflect")


def pick_units(scores: np.ndarray, n: int) -> list[int]:
    """Return up to `n` units with the highest scores, kept apart so that their arrows can be told from each other.

    >>> pick_units(np.array([[5.0, 4.0, np.nan, 1.0]]), 2)
    [0, 3]
    """
    left, picked = scores.astype(float), list[int]()
    x, y = np.indices(scores.shape)
    while len(picked) < n and not np.isnan(left).all():
        picked.append(int(np.nanargmax(left)))
        left[np.hypot(x - x.flat[picked[-1]], y - y.flat[picked[-1]]) < max(2, max(scores.shape) / 4)] = np.nan
    return picked
