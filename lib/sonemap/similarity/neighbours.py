"""Every track's nearest tracks, found tile by tile."""

import numpy as np

from sonemap.errors import NotApplicable, SonemapError
from sonemap.intervals import Resampling
from sonemap.kernels import kernel
from sonemap.similarity.distances import Distances

TILE = 512


def nearest(distances: Distances, n: int, *, groups: np.ndarray | None = None) -> np.ndarray:
    """Return the `n` nearest tracks to each, nearest first: shape (n_tracks, n).

    A track is never its own neighbour, nor that of another in its group, if whole-number `groups` are given.
    Distances are symmetric, so each tile serves its rows and its columns. Memory grows with n_tracks × n.

    >>> from sonemap.similarity.distances import kl_divergences
    >>> nearest(kl_divergences(np.array([[[0.0], [1.0]], [[5.0], [1.0]], [[1.0], [1.0]]])), 1).ravel()
    array([2, 2, 0])
    """
    size = len(distances)
    groups = np.arange(size) if groups is None else np.unique(groups, return_inverse=True)[1]
    if n < 1:
        raise SonemapError(f"a playlist needs at least one song, not {n}")
    if n > (others := size - np.bincount(groups).max()):
        raise NotApplicable(f"This needs {n} neighbours for each track, and some track can have only {others}.")
    dtype = distances.left.dtype
    best, found = np.full((size, n), np.finfo(dtype).max, dtype), np.zeros((size, n), np.int64)
    worst, space = best[:, -1].copy(), np.empty(TILE * TILE, dtype)
    for top in range(0, size, TILE):
        for side in range(top, size, TILE):
            rows, columns = distances.left[top : top + TILE], distances.right[side : side + TILE]
            tile = np.matmul(rows, columns.T, out=space[: len(rows) * len(columns)].reshape(len(rows), -1))
            _offer(tile, top, side, groups, best, found, worst)
    return found


def nearest_resampled(
    distances: Distances, n: int, resampling: Resampling, *, groups: np.ndarray | None = None
) -> np.ndarray:
    """Return what `nearest` does, then the same within each track's own half: shape (1 + n_splits, n_tracks, n).

    Where a half has too few tracks, the list ends in -1. Memory grows with n_tracks², so this is for samples.
    """
    whole = nearest(distances, n, groups=groups)
    groups = np.arange(len(distances)) if groups is None else np.unique(groups, return_inverse=True)[1]
    rankings = np.argsort(distances.matrix(), axis=1)
    return np.concatenate(
        [whole[None], _first_in_own_half(rankings, resampling.in_first_half, groups, n)], dtype=np.int32
    )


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
    for row in range(len(tile)):
        i = top + row
        for first in range(row + 1 if top == side else 0, tile.shape[1], 64):
            values, limits, limit = tile[row, first : first + 64], worst[side + first :], worst[i]
            hits = 0
            for k in range(len(values)):  # most stretches hold nothing new, and this test runs on vectors
                hits += values[k] < max(limit, limits[k])
            for k in range(len(values) if hits else 0):
                j = side + first + k
                if values[k] < worst[i] and groups[i] != groups[j]:
                    worst[i] = _insert(best[i], found[i], values[k], j)
                if values[k] < limits[k] and groups[i] != groups[j]:
                    worst[j] = _insert(best[j], found[j], values[k], i)


@kernel
def _insert(best: np.ndarray, found: np.ndarray, value: float, track: int) -> float:
    at = len(best) - 1
    while at and best[at - 1] > value:
        best[at], found[at] = best[at - 1], found[at - 1]
        at -= 1
    best[at], found[at] = value, track
    return best[-1]
