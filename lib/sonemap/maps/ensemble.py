"""Many maps of one feature set, so that what a set does can be told from what a seed does. See notebook 11.

Two tracks are *together* on a map when their units are the same or touch, corners included.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonemap.errors import SonemapError
from sonemap.kernels import kernel
from sonemap.maps.som import train_som

MAX_TRACKS = 5000


@dataclass(frozen=True, eq=False)
class Ensemble:
    positions: np.ndarray  # (n_maps, n_tracks, 2)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def together(self) -> np.ndarray:
        """The share of maps on which each pair of different tracks is together, shape (n_tracks, n_tracks)."""
        if self.positions.shape[1] > MAX_TRACKS:
            raise SonemapError(f"counting every pair is limited to {MAX_TRACKS:,} tracks: take a sample")
        x, y = np.ascontiguousarray(self.positions.transpose(2, 0, 1), np.int32)
        return _count_together(x, y) / np.float32(len(self))


def train_ensemble(vectors: np.ndarray, seeds: range, shape: tuple[int, int] | None = None) -> Ensemble:
    """Train one batch map for each seed. Give each set its own seeds, or maps will start from the same tracks."""
    if len(seeds) < 4:
        raise SonemapError(f"an ensemble needs at least 4 seeds, not {len(seeds)}")
    return Ensemble(np.array([train_som(vectors, shape, seed).positions for seed in seeds]))


def neighbour_change(these: Ensemble, those: Ensemble) -> np.ndarray:
    """Return the per cent of each track's map neighbours that differ between a map of each ensemble.

    It is 1 - 2 × shared / (count on one + count on the other), with each count averaged over all pairs of maps. Pass
    one ensemble twice for the change between two seeds: a map is then never paired with itself.
    """
    p, q = these.together, those.together
    if these is those:
        q = (len(these) * p - 1) / (len(these) - 1)
    return 100 - per_cent(2 * np.vecdot(p, q), p.sum(axis=1) + those.together.sum(axis=1))


def cohesion(ensemble: Ensemble, tracks: np.ndarray) -> np.ndarray:
    """Return, for each map, the per cent of a group's pairs that are together."""
    positions = ensemble.positions[:, tracks]
    first, second = np.triu_indices(len(tracks), 1)
    return 100 * (np.abs(positions[:, first] - positions[:, second]).max(axis=2) <= 1).mean(axis=1)


def per_cent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return 100 × part / whole, and NaN where the whole is nothing."""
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
