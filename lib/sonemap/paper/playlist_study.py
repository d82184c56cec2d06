"""Experiments on the level paper's playlists, repeated in every half of a collection so that they have intervals."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.features.feature import Feature
from sonemap.intervals import Resampling
from sonemap.similarity.change import playlist_change
from sonemap.similarity.distances import kl_divergences
from sonemap.similarity.neighbours import nearest_resampled

Key = TypeVar("Key")


class PlaylistStudy:
    """Playlists of `n_songs` for every track of a corpus, under any cepstral feature."""

    def __init__(self, corpus: Corpus, n_songs: int, n_coefficients: int) -> None:
        self.corpus, self.n_songs, self.n_coefficients = corpus, n_songs, n_coefficients
        self.resampling = Resampling(corpus.artists)
        self._playlists: dict[tuple[Feature, int], np.ndarray] = {}

    def playlists(self, feature: Feature, n_coefficients: int | None = None) -> np.ndarray:
        """Return each track's playlist in the whole collection and in its halves, as `nearest_resampled` does."""
        key = feature, n_coefficients or self.n_coefficients
        if key not in self._playlists:
            divergences = kl_divergences(self.corpus.gaussians(*key))
            self._playlists[key] = nearest_resampled(divergences, self.n_songs, self.resampling)
        return self._playlists[key]

    def change(self, before: np.ndarray, after: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """Return the resampled mean change between two results of `playlists`, for all seeds or those `among` marks."""
        return self.resampling.means(playlist_change(before, after, self.n_songs), among)

    def changes(
        self, compared: Mapping[Key, tuple[Feature, Feature]], among: np.ndarray | bool = True
    ) -> dict[Key, np.ndarray]:
        """Return `change` for each pair of features. What the store lacks is computed in one pass over the audio."""
        self.corpus.prepare({feature for pair in compared.values() for feature in pair})
        return {key: self.change(self.playlists(a), self.playlists(b), among) for key, (a, b) in compared.items()}
