"""Experiments on maps over many seeds, repeated in every half of a collection so that they have intervals."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.features.table import own_scaling
from sonemap.intervals import Resampling
from sonemap.maps.ensemble import Ensemble, train_ensemble
from sonemap.maps.som import default_shape

N_SPLITS = 20
SEEDS_IN_A_HALF = 12  # what the seeds add to the gap between halves widens the intervals, so more is better

# The paper scales MARSYAS, and says nothing of the other sets. Each choice gives MARSYAS's scaling and the others'.
# None is a set's own: raw for RP and RH, and z-scores for the rest.
SCALINGS = {
    "default": (None, None),
    "z-scores": ("z-score", "z-score"),
    "min-max": ("min-max", "min-max"),
    "MARSYAS only": ("z-score", "none"),
}

Key = TypeVar("Key")
Maps = Mapping[Any, Ensemble]


class MapStudy:
    """`n_seeds` maps of each of several named sets of vectors. No two sets share a seed.

    A half's maps have as many units as the whole's, so that a neighbourhood is the same share of the collection.
    """

    def __init__(self, vectors: Mapping[Any, np.ndarray], corpus: Corpus, n_seeds: int, seed: int = 0) -> None:
        self.vectors, self.n_seeds, self.seed = vectors, n_seeds, seed
        self.resampling = Resampling(corpus.artists, N_SPLITS, genres=corpus.genres, seed=seed)
        self.n_tracks = len(corpus)
        self._positions: dict[bytes, dict[Any, np.ndarray]] = {}

    def maps(self, tracks: np.ndarray | None = None) -> Maps:
        """Return each set's maps of the whole collection, or of some of its tracks."""
        tracks = np.arange(self.n_tracks) if tracks is None else tracks
        if tracks.tobytes() not in self._positions:
            self._positions[tracks.tobytes()] = self._train(tracks)
        return {name: Ensemble(positions) for name, positions in self._positions[tracks.tobytes()].items()}

    def measure(self, experiment: Callable[[Maps, np.ndarray], Mapping[Key, float]]) -> dict[Key, np.ndarray]:
        """Call ``experiment(maps, tracks)`` for every collection, and return each of its results, resampled."""
        return self.resampling.each(lambda tracks: experiment(self.maps(tracks), tracks))

    def _train(self, tracks: np.ndarray) -> dict[Any, np.ndarray]:
        n_seeds = self.n_seeds if len(tracks) == self.n_tracks else min(SEEDS_IN_A_HALF, self.n_seeds)
        positions = {}
        for at, (name, vectors) in enumerate(self.vectors.items()):
            first = self.seed + at * self.n_seeds
            maps = train_ensemble(vectors[tracks], range(first, first + n_seeds), default_shape(self.n_tracks))
            positions[name] = maps.positions.astype(np.int16)
        return positions


def scaling_of(name: str, choice: str) -> str | None:
    """Return how a set is scaled under one of `SCALINGS`. Only a join of sets can be left at None.

    >>> scaling_of("rp", "default"), scaling_of("ssd", "default"), scaling_of("ssd", "MARSYAS only")
    ('none', 'z-score', 'none')
    """
    for_marsyas, for_others = SCALINGS[choice]
    chosen = for_marsyas if name == "marsyas" else for_others
    return chosen if "+" in name else chosen or own_scaling(name)
