"""One value for each unit of a map: the paper's Comparison view, the U-matrix and density."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import pdist

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.maps.shifts import check_same_items
from sonemap.maps.som import Map


def comparison(main: Map, others: Sequence[Map], *, threshold: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return how far apart each unit's items lie on other maps: the mean and the variance, each (width, height).

    Both pool the grid distance of every pair of the unit's items on every other map. A distance up to `threshold`
    counts as 0. Values are not rescaled, and a unit with fewer than two items is NaN.

    Parameters
    ----------
    main : Map
        The map whose units are described.
    others : sequence of Map
        One or more maps of the same items.
    threshold : float
        In grid units.

    Returns
    -------
    mean, variance : np.ndarray, shape (width, height)
        In grid units, and their square.
    """
    checks.instance(main, "main", Map)
    others = [checks.instance(other, "each of the others", Map) for other in checks.items(others, "others")]
    threshold = checks.number(threshold, "threshold", 0)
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
    """Return the mean of one value for each item over each unit, shape (width, height); NaN with under two items.

    Parameters
    ----------
    som : Map
    values : array_like, shape (n_items,)
        In any unit. A NaN makes the mean of its unit NaN.

    Returns
    -------
    np.ndarray, shape (width, height)
    """
    checks.instance(som, "som", Map)
    values = checks.floats(values, "values", ("n_items",), finite=False)
    if len(values) != len(som.positions):
        raise SonemapError(f"there are {len(values)} values for {len(som.positions)} items")
    totals = np.bincount(som.units, values, som.hits.size).reshape(som.shape)
    return totals / np.where(som.hits > 1, som.hits, np.nan)


def u_matrix(som: Map) -> np.ndarray:
    """Return the mean distance from each unit's weights to those of its four neighbours. Ridges divide clusters.

    Parameters
    ----------
    som : Map

    Returns
    -------
    np.ndarray, shape (width, height)
        In the unit of the vectors that the map was trained on.
    """
    checks.instance(som, "som", Map)
    along_x = np.linalg.norm(np.diff(som.weights, axis=0), axis=2)
    along_y = np.linalg.norm(np.diff(som.weights, axis=1), axis=2)
    gaps = np.full((4, *som.shape), np.nan)  # a unit at the edge lacks some neighbours
    gaps[0, :-1, :] = along_x
    gaps[1, 1:, :] = along_x
    gaps[2, :, :-1] = along_y
    gaps[3, :, 1:] = along_y
    return np.nanmean(gaps, axis=0)


def density(som: Map) -> np.ndarray:
    """Return the smoothed number of items per unit ("islands of music"). Each item votes for its two best units.

    Parameters
    ----------
    som : Map

    Returns
    -------
    np.ndarray, shape (width, height)
        Items per unit.

    Raises
    ------
    SonemapError
        If the map does not record each item's second-best unit.
    """
    checks.instance(som, "som", Map)
    if np.isnan(som.runners_up).any():
        raise SonemapError("density needs each item's second-best unit, which this map does not record")
    votes = 2.0 * som.hits
    np.add.at(votes, tuple(som.runners_up.T), 1)
    return gaussian_filter(votes / 3, 0.7, mode="reflect")


def pick_units(scores: np.ndarray, n: int) -> list[int]:
    """Return up to `n` units with the highest scores, kept apart so that their arrows can be told from each other.

    Parameters
    ----------
    scores : array_like, shape (width, height)
        A unit with NaN is never picked.
    n : int
        The most to pick.

    Returns
    -------
    list of int
        Units as x × height + y, highest score first.

    Examples
    --------
    >>> pick_units(np.array([[5.0, 4.0, np.nan, 1.0]]), 2)
    [0, 3]
    """
    left = checks.floats(scores, "scores", ("width", "height"), finite=False).astype(float)
    n = checks.whole(n, "n", 0)
    least_gap = max(2, max(left.shape) / 4)
    x, y = np.indices(left.shape)
    picked: list[int] = []
    while len(picked) < n and not np.isnan(left).all():
        unit = int(np.nanargmax(left))
        picked.append(unit)
        left[np.hypot(x - x.flat[unit], y - y.flat[unit]) < least_gap] = np.nan
    return picked
