"""The level paper's two measures of how much similarity changes: triplets (section 4.1) and playlists (4.2)."""

import math
from typing import NamedTuple

import numpy as np

from sonemap.errors import NotApplicable
from sonemap.kernels import kernel
from sonemap.similarity.distances import Distances, check_matrix_size

MAX_EXACT_TRACKS = 5000
N_SAMPLED = 600_000


class TripletChange(NamedTuple):
    per_cent: float
    standard_error: float  # 0 when every triplet was counted


def triplet_change(before: Distances, after: Distances, *, exact: bool | None = None, seed: int = 0) -> TripletChange:
    """Return the share of all sets of three tracks whose closest pair differs between two distances.

    By default the count is exact up to 5,000 tracks. Beyond, it is estimated from 600,000 seeded triplets.
    """
    n = len(before)
    if n < 3:
        raise NotApplicable(f"Triplets need three tracks, and there are {n}.")
    if n <= MAX_EXACT_TRACKS if exact is None else exact:
        return TripletChange(100 * (1 - _count_unchanged(_ranks(before), _ranks(after)) / math.comb(n, 3)), 0.0)
    rng, changed = np.random.default_rng(seed), list[bool]()
    while len(changed) < N_SAMPLED:
        i, j, k = rng.integers(n, size=(3, 2000))
        closest = [np.argmin([d.between(i, j), d.between(i, k), d.between(j, k)], axis=0) for d in (before, after)]
        changed += (closest[0] != closest[1])[(i != j) & (i != k) & (j != k)].tolist()
    share = float(np.mean(changed))
    return TripletChange(100 * share, 100 * math.sqrt(share * (1 - share) / len(changed)))


def playlist_change(before: np.ndarray, after: np.ndarray, n_songs: int) -> np.ndarray:
    """Return, for each seed, the per cent of its first `n_songs` neighbours that were replaced. Order does not count.

    The lists are along the last axis. One that is too short, and so ends in -1, gives NaN. The paper's own example:

    >>> T, U, S, X, W = range(5)
    >>> playlist_change(np.array([[T, U, S, X]]), np.array([[W, T, U, S]]), 4)
    array([25.])
    """
    if not 0 < n_songs <= min(before.shape[-1], after.shape[-1]):
        raise ValueError(f"cannot compare {n_songs} songs in lists of {before.shape[-1]} and {after.shape[-1]}")
    both = np.sort(np.concatenate([before[..., :n_songs], after[..., :n_songs]], axis=-1, dtype=np.int32))
    shared = (both[..., 1:] == both[..., :-1]).sum(axis=-1)
    return np.where(both[..., 0] < 0, np.nan, 100 * (1 - shared / n_songs))


def chance_change(n_tracks: int, n_songs: int) -> float:
    """Return the expected per cent change between unrelated playlists, 100 (1 - n_songs / (n_tracks - 1))."""
    return 100 * (1 - n_songs / (n_tracks - 1))


def first_crossing(steps: np.ndarray, change: np.ndarray, target: float) -> float:
    """Return the step at which a rising curve first reaches `target`, along straight lines; NaN if it never does.

    >>> first_crossing(np.array([0, 10, 20]), np.array([0, 40, 60]), 50)
    15.0
    """
    reached = np.flatnonzero(change >= target)
    around = slice(max(reached[0] - 1, 0), reached[0] + 1) if len(reached) else None
    return float(np.interp(target, change[around], steps[around])) if around else math.nan


def _ranks(distances: Distances) -> np.ndarray:
    """Return each track's place in each other's order of distance. Ties go to the earlier track."""
    check_matrix_size(len(distances))
    ranks, places = np.empty((len(distances),) * 2, np.int16), np.arange(len(distances), dtype=np.int16)
    for track, row in enumerate(distances.each_row()):
        row[track] = -1
        order = np.argsort(row)
        ranks[track, order if np.diff(row[order]).all() else np.argsort(row, kind="stable")] = places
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
