"""Many maps of one feature set, so that what a set does can be told from what a seed does. See notebook 11.

Two tracks are *together* on a map when their units are the same or touch, corners included.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import stdtr

from sonemap.errors import SonemapError
from sonemap.kernels import kernel
from sonemap.maps.som import train_som

MAX_TRACKS = 5000  # every pair of tracks is counted


@dataclass(frozen=True, eq=False)
class Ensemble:
    positions: np.ndarray  # (n_maps, n_tracks, 2)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def together(self) -> np.ndarray:
        """The share of maps on which each pair of different tracks is together, shape (n_tracks, n_tracks)."""
        x, y = np.ascontiguousarray(self.positions.transpose(2, 0, 1), np.int32)
        return _count_together(x, y) / np.float32(len(self))


@dataclass(frozen=True, eq=False)
class Split:
    """Tracks that keep together under one feature set and part under another."""

    tracks: np.ndarray
    together_here: float  # per cent of their pairs, on maps that played no part in finding the group
    together_there: float
    p_value: float  # Welch's test over seeds, multiplied by the number of groups tested


def train_ensemble(vectors: np.ndarray, seeds: range, shape: tuple[int, int] | None = None) -> Ensemble:
    """Train one batch map for each seed. Give each set its own seeds, or maps will start from the same tracks."""
    if len(seeds) < 4 or len(vectors) > MAX_TRACKS:
        raise SonemapError(f"an ensemble needs at least 4 seeds and at most {MAX_TRACKS:,} tracks")
    return Ensemble(np.array([train_som(vectors, shape, seed).positions for seed in seeds]))


def neighbour_change(these: Ensemble, those: Ensemble) -> np.ndarray:
    """Return the per cent of each track's map neighbours that differ between a map of each ensemble.

    It is 1 - 2 × shared / (count on one + count on the other), with each count averaged over all pairs of maps. Pass
    one ensemble twice for the change between two seeds: a map is then never paired with itself.
    """
    p, q = these.together, those.together
    if these is those:
        q = (len(these) * p - 1) / (len(these) - 1)
    return 100 - _per_cent(2 * np.vecdot(p, q), p.sum(axis=1) + those.together.sum(axis=1))


def genre_agreement(ensemble: Ensemble, genres: np.ndarray, artists: np.ndarray) -> np.ndarray:
    """Return the per cent of each track's map neighbours by other artists that share its genre; NaN with no genre."""
    codes, known = np.unique(genres, return_inverse=True)[1], genres != ""
    counted = ensemble.together * ((artists[:, None] != artists) & known & known[:, None])
    return _per_cent((counted * (codes[:, None] == codes)).sum(axis=1), counted.sum(axis=1))


def splits(here: Ensemble, there: Ensemble, *, min_size: int = 4) -> list[Split]:
    """Rank the groups that stay together `here` and part `there` by more than seeds explain, widest gap first.

    Half of the seeds find groups in which every pair is together on 80 % of maps. The other half, and the maps
    `there`, then test each group.
    """
    finding, testing = Ensemble(here.positions[::2]), Ensemble(here.positions[1::2])
    clusters = fcluster(linkage(squareform(1 - finding.together, checks=False), "complete"), 0.2 + 1e-6, "distance")
    groups = [np.flatnonzero(clusters == label) for label in np.flatnonzero(np.bincount(clusters) >= min_size)]
    found = []
    for tracks in groups:
        a, b = cohesion(testing, tracks), cohesion(there, tracks)
        errors = np.array([a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)]) + 1e-12
        freedom = errors.sum() ** 2 / (errors**2 / [len(a) - 1, len(b) - 1]).sum()
        p_value = len(groups) * stdtr(freedom, (b.mean() - a.mean()) / np.sqrt(errors.sum()))
        if p_value < 0.05:
            found.append(Split(tracks, a.mean(), b.mean(), float(p_value)))
    return sorted(found, key=lambda split: split.together_there - split.together_here)


def cohesion(ensemble: Ensemble, tracks: np.ndarray) -> np.ndarray:
    """Return, for each map, the per cent of a group's pairs that are together."""
    each = (Ensemble(positions[None]).together for positions in ensemble.positions[:, tracks])
    return np.array([100.0 * together.sum() / (len(tracks) * (len(tracks) - 1)) for together in each], float)


def _per_cent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part.astype(float) / np.where(whole > 0, whole, np.nan)


@kernel
def _count_together(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    n = x.shape[1]
    counts = np.zeros((n, n), np.float32)
    for i in range(n):
        for som in range(len(x)):
            x_i, y_i = x[som, i], y[som, i]
            for j in range(n):
                counts[i, j] += np.float32(max(abs(x[som, j] - x_i), abs(y[som, j] - y_i)) <= 1)
        counts[i, i] = 0
    return counts
