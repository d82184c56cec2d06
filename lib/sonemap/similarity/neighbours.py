"""Every track's nearest tracks, found tile by tile."""

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import NotApplicable, SonemapError
from sonemap.intervals import Resampling
from sonemap.kernels import kernel
from sonemap.similarity.distances import DistanceMatrix, Distances, as_distances

TILE = 512


def nearest(distances: Distances | ArrayLike, n: int, *, groups: ArrayLike | None = None) -> np.ndarray:
    """Return the `n` nearest tracks to each, nearest first.

    Distances are symmetric, so each tile serves its rows and its columns. Memory grows with n_tracks × n.

    Parameters
    ----------
    distances : Distances or array_like, shape (n_tracks, n_tracks)
        A plain matrix must be finite and symmetric.
    n : int
        The length of each list.
    groups : array_like, shape (n_tracks,), optional
        Labels, such as artists. A track is never its own neighbour, nor that of another in its group.

    Returns
    -------
    np.ndarray, shape (n_tracks, n)
        Track indices.

    Raises
    ------
    NotApplicable
        If some track has fewer than `n` others to choose from.

    Examples
    --------
    >>> from sonemap.similarity.distances import kl_divergences
    >>> nearest(kl_divergences(np.array([[[0.0], [1.0]], [[5.0], [1.0]], [[1.0], [1.0]]])), 1).ravel()
    array([2, 2, 0])
    """
    table = as_distances(distances)
    size = len(table)
    n = checks.whole(n, "n")
    if n < 1:
        raise SonemapError(f"a playlist needs at least one song, not {n}")
    groups = _group_numbers(groups, size)
    others = size - np.bincount(groups, minlength=1).max()
    if n > others:
        raise NotApplicable(f"This needs {n} neighbours for each track, and some track can have only {others}.")
    if isinstance(table, DistanceMatrix):
        allowed = np.where(groups[:, None] == groups, np.inf, table.values)
        return np.argsort(allowed, axis=1, kind="stable")[:, :n].copy()
    if not (np.isfinite(table.left).all() and np.isfinite(table.right).all()):
        raise SonemapError("distances must be finite, with no NaN or infinity")

    dtype = table.left.dtype
    best = np.full((size, n), np.finfo(dtype).max, dtype)
    found = np.zeros((size, n), np.int64)
    worst = best[:, -1].copy()
    buffer = np.empty(TILE * TILE, dtype)
    for top in range(0, size, TILE):
        for side in range(top, size, TILE):
            rows, columns = table.left[top : top + TILE], table.right[side : side + TILE]
            tile = buffer[: len(rows) * len(columns)].reshape(len(rows), len(columns))
            np.matmul(rows, columns.T, out=tile)
            _offer(tile, top, side, groups, best, found, worst)
    return found


def nearest_resampled(
    distances: Distances, n: int, resampling: Resampling, *, groups: np.ndarray | None = None
) -> np.ndarray:
    """Return what `nearest` does, then the same within each track's own half: shape (1 + n_splits, n_tracks, n).

    Where a half has too few tracks, the list ends in -1. Memory grows with n_tracks², so this is for samples.
    """
    whole = nearest(distances, n, groups=groups)
    n_tracks = len(whole)
    if resampling.members.shape[1] != n_tracks:
        raise SonemapError(f"the resampling is of {resampling.members.shape[1]} tracks, not {n_tracks}")
    rankings = np.argsort(as_distances(distances).matrix(), axis=1)
    halves = _first_in_own_half(rankings, resampling.in_first_half, _group_numbers(groups, n_tracks), int(n))
    return np.concatenate([whole[None], halves], dtype=np.int32)


def _group_numbers(groups: ArrayLike | None, n_tracks: int) -> np.ndarray:
    if groups is None:
        return np.arange(n_tracks)
    return np.unique(checks.labels(groups, "groups", n_tracks), return_inverse=True)[1]


@kernel
def _first_in_own_half(rankings: np.ndarray, in_first_half: np.ndarray, groups: np.ndarray, n: int) -> np.ndarray:
    found = np.full((len(in_first_half), len(rankings), n), -1, np.int32)
    for split, half in enumerate(in_first_half):
        for track, ranking in enumerate(rankings):
            count = 0
            for other in ranking:
                if half[other] == half[track] and groups[other] != groups[track]:
                    found[split, track, count] = other
                    count += 1
                    if count == n:
                        break
    return found


@kernel
def _offer(
    tile: np.ndarray, top: int, side: int, groups: np.ndarray, best: np.ndarray, found: np.ndarray, worst: np.ndarray
) -> None:
    """Offer each distance in a tile to both of its tracks. `worst` is the distance that ends each track's list."""
    for row in range(len(tile)):
        i = top + row
        above_diagonal = row + 1 if top == side else 0
        for first in range(above_diagonal, tile.shape[1], 64):
            values, limits, limit = tile[row, first : first + 64], worst[side + first :], worst[i]
            hits = 0
            for k in range(len(values)):  # most stretches hold nothing new, and this test runs on vectors
                hits += values[k] < max(limit, limits[k])
            if hits == 0:
                continue
            for k in range(len(values)):
                j = side + first + k
                if values[k] < worst[i] and groups[i] != groups[j]:
                    worst[i] = _insert(best[i], found[i], values[k], j)
                if values[k] < limits[k] and groups[i] != groups[j]:
                    worst[j] = _insert(best[j], found[j], values[k], i)


@kernel
def _insert(best: np.ndarray, found: np.ndarray, value: float, track: int) -> float:
    """Put a track in its place in a sorted list, and return the distance that now ends the list."""
    at = len(best) - 1
    while at and best[at - 1] > value:
        best[at], found[at] = best[at - 1], found[at - 1]
        at -= 1
    best[at], found[at] = value, track
    return best[-1]
