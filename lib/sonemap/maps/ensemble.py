"""Many maps of one feature set, so that what a set does can be told from what a seed does. See notebook 11.

Two tracks are *together* on a map when their units are the same or touch, corners included.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.maps.som import train_som

MAX_TRACKS = 5000


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Several maps of the same tracks, trained from different seeds.

    Parameters
    ----------
    positions : array_like, shape (n_maps, n_tracks, 2)
        Each track's unit on each map.
    """

    positions: np.ndarray

    def __post_init__(self) -> None:
        positions = checks.positions(self.positions, "positions", ("n_maps", "n_tracks", "2"))
        if positions.min() < 0:
            raise SonemapError("positions on an ensemble's maps cannot be negative")
        object.__setattr__(self, "positions", positions)

    @property
    def n_tracks(self) -> int:
        return self.positions.shape[1]

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def together(self) -> np.ndarray:
        """The share of maps on which each pair of different tracks is together, shape (n_tracks, n_tracks)."""
        if self.n_tracks > MAX_TRACKS:
            raise SonemapError(f"counting every pair is limited to {MAX_TRACKS:,} tracks: take a sample")
        counts = np.zeros((self.n_tracks, self.n_tracks), np.float32)
        for x, y in np.ascontiguousarray(self.positions.mT, np.int32):
            counts += (np.abs(x[:, None] - x) <= 1) & (np.abs(y[:, None] - y) <= 1)
        np.fill_diagonal(counts, 0)
        return counts / np.float32(len(self))


def train_ensemble(vectors: ArrayLike, seeds: Sequence[int], shape: tuple[int, int] | None = None) -> Ensemble:
    """Train one batch map for each seed. Give each set its own seeds, or maps will start from the same tracks.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
        Already scaled.
    seeds : sequence of int
        At least four, all different, such as ``range(20)``.
    shape : (width, height), optional
        By default about five tracks to a unit.

    Returns
    -------
    Ensemble
        Its ``positions`` have shape (n_maps, n_tracks, 2).
    """
    seeds = [checks.seed(seed) for seed in checks.items(seeds, "seeds")]
    if len(set(seeds)) < len(seeds):
        raise SonemapError("the seeds must all differ, or the maps will agree for that reason alone")
    if len(seeds) < 4:
        raise SonemapError(f"an ensemble needs at least 4 seeds, not {len(seeds)}")
    return Ensemble(np.array([train_som(vectors, shape, seed).positions for seed in seeds]))


def neighbour_change(these: Ensemble, those: Ensemble) -> np.ndarray:
    """Return the per cent of each track's map neighbours that differ between a map of each ensemble.

    It is 1 - 2 × shared / (count on one + count on the other), with each count averaged over all pairs of maps. Pass
    one ensemble twice for the change between two seeds: a map is then never paired with itself.

    Parameters
    ----------
    these, those : Ensemble
        Maps of the same tracks.

    Returns
    -------
    np.ndarray, shape (n_tracks,)
        Per cent, or NaN for a track that never has a neighbour.
    """
    check_same_tracks(these, those)
    if these is those and len(these) < 2:
        raise SonemapError("the change between seeds needs at least two maps")
    p, q = these.together, those.together
    if these is those:
        q = (len(these) * p - 1) / (len(these) - 1)
    return 100 - per_cent(2 * np.vecdot(p, q), p.sum(axis=1) + those.together.sum(axis=1))


def cohesion(ensemble: Ensemble, tracks: ArrayLike) -> np.ndarray:
    """Return, for each map, the per cent of a group's pairs that are together.

    Parameters
    ----------
    ensemble : Ensemble
    tracks : array_like of int, shape (n_members,)
        The indices of two or more different tracks.

    Returns
    -------
    np.ndarray, shape (n_maps,)
        Per cent.
    """
    checks.instance(ensemble, "ensemble", Ensemble)
    tracks = checks.indices(tracks, "tracks", ensemble.n_tracks)
    if len(tracks) < 2 or len(set(tracks.tolist())) < len(tracks):
        raise SonemapError("a group needs two or more tracks, each listed once")
    positions = ensemble.positions[:, tracks]
    first, second = np.triu_indices(len(tracks), 1)
    return 100 * (np.abs(positions[:, first] - positions[:, second]).max(axis=2) <= 1).mean(axis=1)


def check_same_tracks(*ensembles: Ensemble) -> None:
    sizes = [checks.instance(maps, "each set of maps", Ensemble).n_tracks for maps in ensembles]
    if len(set(sizes)) > 1:
        raise SonemapError(f"ensembles must place the same tracks; got {sizes} tracks")


def per_cent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return 100 × part / whole, and NaN where the whole is nothing."""
    return 100 * part.astype(float) / np.where(whole > 0, whole, np.nan)
