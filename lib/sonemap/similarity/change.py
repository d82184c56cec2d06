"""The level paper's two measures of how much similarity changes: triplets (section 4.1) and playlists (4.2)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import NotApplicable, SonemapError
from sonemap.kernels import kernel
from sonemap.similarity.distances import DistanceMatrix, Distances, as_distances, check_matrix_size

MAX_EXACT_TRACKS = 5000
N_SAMPLED = 600_000


class TripletChange(NamedTuple):
    per_cent: float
    standard_error: float  # 0 when every triplet was counted


def triplet_change(
    before: Distances | ArrayLike, after: Distances | ArrayLike, *, exact: bool | None = None, seed: int = 0
) -> TripletChange:
    """Return the share of all sets of three tracks whose closest pair differs between two distances.

    By default the count is exact up to 5,000 tracks. Beyond, it is estimated from 600,000 seeded triplets.

    Parameters
    ----------
    before, after : Distances or array_like, shape (n_tracks, n_tracks)
        Between the same tracks. A plain matrix must be finite and symmetric.
    exact : bool, optional
        True counts every triplet and False samples them, whatever the size.
    seed : int
        Of the sample.

    Returns
    -------
    TripletChange
        ``per_cent`` and its ``standard_error``. Unrelated distances give about 66.7.

    Raises
    ------
    NotApplicable
        If there are under three tracks.
    """
    first, second = as_distances(before, "before"), as_distances(after, "after")
    seed = checks.seed(seed)
    n = len(first)
    if len(second) != n:
        raise SonemapError(f"both distances must be between the same tracks; got {n} and {len(second)}")
    if n < 3:
        raise NotApplicable(f"Triplets need three tracks, and there are {n}.")
    if exact is None:
        exact = n <= MAX_EXACT_TRACKS
    if exact:
        unchanged = _count_unchanged(_ranks(first), _ranks(second))
        return TripletChange(100 * (1 - unchanged / math.comb(n, 3)), 0.0)

    rng = np.random.default_rng(seed)
    changed: list[bool] = []
    while len(changed) < N_SAMPLED:
        i, j, k = rng.integers(n, size=(3, 2000))
        differs = _closest_pair(first, i, j, k) != _closest_pair(second, i, j, k)
        distinct = (i != j) & (i != k) & (j != k)
        changed += differs[distinct].tolist()
    share = float(np.mean(changed))
    return TripletChange(100 * share, 100 * math.sqrt(share * (1 - share) / len(changed)))


def playlist_change(before: ArrayLike, after: ArrayLike, n_songs: int) -> np.ndarray:
    """Return, for each seed, the per cent of its first `n_songs` neighbours that were replaced. Order does not count.

    Parameters
    ----------
    before, after : array_like of int, shape (..., n_seeds, list_length)
        Track indices, nearest first, as from `nearest`. A list that is too short ends in -1. Only the lengths of the
        lists may differ.
    n_songs : int
        How many songs of each list count.

    Returns
    -------
    np.ndarray, shape (..., n_seeds)
        Per cent replaced, or NaN where a list is too short.

    Raises
    ------
    SonemapError
        If given distances in place of lists, or lists for different seeds.

    Examples
    --------
    >>> T, U, S, X, W = range(5)  # the paper's own example
    >>> playlist_change(np.array([[T, U, S, X]]), np.array([[W, T, U, S]]), 4)
    array([25.])
    """
    before, after = _playlists(before, "before"), _playlists(after, "after")
    if before.shape[:-1] != after.shape[:-1]:
        raise SonemapError(f"both must hold lists for the same seeds; got shapes {before.shape} and {after.shape}")
    n_songs = checks.whole(n_songs, "n_songs")
    if not 0 < n_songs <= min(before.shape[-1], after.shape[-1]):
        raise SonemapError(f"cannot compare {n_songs} songs in lists of {before.shape[-1]} and {after.shape[-1]}")
    # Once the two lists are sorted together, a song that is in both stands next to itself.
    both = np.sort(np.concatenate([before[..., :n_songs], after[..., :n_songs]], axis=-1, dtype=np.int32))
    shared = (both[..., 1:] == both[..., :-1]).sum(axis=-1)
    too_short = both[..., 0] < 0
    return np.where(too_short, np.nan, 100 * (1 - shared / n_songs))


def chance_change(n_tracks: ArrayLike, n_songs: int) -> float | np.ndarray:
    """Return the expected per cent change between unrelated playlists, 100 (1 - n_songs / (n_tracks - 1)).

    Parameters
    ----------
    n_tracks : int or array_like
        The size of the collection, seed included.
    n_songs : int
        The length of a playlist.

    Returns
    -------
    float or array_like
        Per cent, with the shape of `n_tracks`.

    Raises
    ------
    NotApplicable
        If the collection cannot fill a playlist.
    """
    n_songs = checks.whole(n_songs, "n_songs", 1)
    sizes = checks.numbers(n_tracks, "n_tracks")
    if (sizes <= n_songs).any():
        raise NotApplicable(f"Playlists of {n_songs} songs need more than {sizes.min()} tracks.")
    return 100 * (1 - n_songs / (sizes - 1))


def first_crossing(steps: ArrayLike, change: ArrayLike, target: float) -> float:
    """Return the step at which a rising curve first reaches `target`, along straight lines; NaN if it never does.

    Parameters
    ----------
    steps : array_like, shape (n_points,)
        Where the curve was measured, such as differences of level in dB.
    change : array_like, shape (n_points,)
        Its value at each step, or NaN where that is unknown.
    target : float
        In the unit of `change`.

    Returns
    -------
    float
        In the unit of `steps`.

    Examples
    --------
    >>> first_crossing(np.array([0, 10, 20]), np.array([0, 40, 60]), 50)
    15.0
    """
    steps = checks.numbers(steps, "steps", ("n_points",))
    change = checks.numbers(change, "change", ("n_points",), finite=False)
    if len(steps) != len(change):
        raise SonemapError(f"there are {len(change)} values for {len(steps)} steps")
    reached = np.flatnonzero(change >= checks.number(target, "target"))
    if len(reached) == 0:
        return math.nan
    around = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(target, change[around], steps[around]))


def _playlists(values: ArrayLike, name: str) -> np.ndarray:
    lists = checks.array(values, name)
    advice = f"{name} must hold lists of track indices, not distances or other values: see nearest"
    if lists.dtype.kind not in "iu" or lists.ndim == 0 or lists.size == 0 or lists.min() < -1:
        raise SonemapError(advice)
    is_square = lists.ndim == 2 and lists.shape[0] == lists.shape[1] > 2
    if is_square and not lists.diagonal().any() and np.array_equal(lists, lists.T):
        raise SonemapError(advice)
    return lists


def _closest_pair(distances: Distances | DistanceMatrix, i: np.ndarray, j: np.ndarray, k: np.ndarray) -> np.ndarray:
    return np.argmin([distances.between(i, j), distances.between(i, k), distances.between(j, k)], axis=0)


def _ranks(distances: Distances | DistanceMatrix) -> np.ndarray:
    """Return each track's place in each other's order of distance. Ties go to the earlier track."""
    n = len(distances)
    check_matrix_size(n)
    ranks = np.empty((n, n), np.int16)
    places = np.arange(n, dtype=np.int16)
    for track, row in enumerate(distances.each_row()):
        row[track] = -np.inf
        order = np.argsort(row)
        if not np.diff(row[order]).all():  # only ties need the slower, stable sort
            order = np.argsort(row, kind="stable")
        ranks[track, order] = places
    return ranks


@kernel
def _count_unchanged(a: np.ndarray, b: np.ndarray) -> int:
    """Count, for each pair, the third tracks that both of the pair rank beyond each other, under both rankings.

    Ranks take 16 bits, so the processor tests 16 at a time. Eight values of i share each pass over row j.
    """
    unchanged, n = 0, len(a)
    for first in range(0, n, 8):
        for j in range(first + 1, n):
            for i in range(first, min(first + 8, j)):
                a_ij, a_ji, b_ij, b_ji, count = a[i, j], a[j, i], b[i, j], b[j, i], np.int16(0)
                for k in range(n):
                    count = np.int16(
                        count + ((a[i, k] > a_ij) & (a[j, k] > a_ji) & (b[i, k] > b_ij) & (b[j, k] > b_ji))
                    )
                unchanged += int(count)
    return unchanged
