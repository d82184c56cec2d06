"""The distances and rules that playlists are made from, for a corpus at a listening level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.corpus.kept import kept
from sonemap.corpus.track import Track, sample_indices
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature, ascc_gaussian
from sonemap.playlists import best, profile
from sonemap.playlists.copies import Copies, same_excerpts
from sonemap.playlists.profile import PROFILE
from sonemap.playlists.rules import Rules
from sonemap.similarity.distances import Distances, kl_divergences

LARGE = 5000  # tracks; reading and placing more than this would be most of the wait for a playlist


def needs(level_db_spl: float, method: str = "best") -> list[Feature]:
    """Return the features that a method reads for every track, besides a set that it names."""
    profile.check_level(level_db_spl)
    if method == "paper":
        return [PROFILE, ascc_gaussian(level_db_spl)]
    return profile.features_for(level_db_spl) if str(method).startswith("best") else [PROFILE]


@dataclass(frozen=True, eq=False)
class Recommender:
    """A corpus with its profiles loaded. Its last `n_outside` tracks are seeds from elsewhere, which shape nothing."""

    corpus: Corpus
    n_outside: int = 0

    def distances(self, level_db_spl: float, method: str = "best") -> Distances:
        """Return what playlists are ranked by, for any method that `make_playlist` takes."""
        profile.check_level(level_db_spl)
        if method == "paper":
            return kl_divergences(self.corpus.gaussians(ascc_gaussian(level_db_spl)))
        if method == "best":
            return best.distances_between(self._places(level_db_spl))
        name = set_in(method, self.corpus)
        vectors = self.corpus.vectors(name)
        if len(vectors) > 1 and (vectors != vectors[0]).any(axis=0).sum() < 2:
            raise SonemapError(f"{name} has fewer than two values that vary, so the cosine cannot rank its tracks")
        by_set = best.cosine_distances(vectors, len(self._inside))
        return by_set if method == name else best.blend([self.distances(level_db_spl), by_set], self._reference)

    def rules(self, seeds: Sequence[int] | None = None) -> Rules:
        """Return the default rules, for a playlist from these seeds or else from any."""
        tracks = self.corpus.tracks
        artists = [track.every("artist") for track in tracks]
        if not self.corpus.can_give(PROFILE):
            return Rules(artists, same_excerpts(tracks))
        copies = Copies(tracks, lambda rows: self._profiles(rows, 80, profile.PARTS["timbre"]), seeds or ())
        if seeds is None:
            copies.consider(range(len(tracks)))
        return Rules(artists, copies.of)

    def _places(self, level_db_spl: float) -> np.ndarray:
        """Return `best.places`. Those of a large collection are kept for its next playlist at this level."""
        if len(self._inside) <= LARGE:
            return self._places_afresh(level_db_spl)
        settings = [best.VERSION, float(level_db_spl), *(feature.key for feature in needs(level_db_spl))]
        depends_on = " ".join([str(settings), *(track.key + track.sample_key for track in self._inside)])
        n = len(self._inside)
        inside = kept(self.corpus.store, depends_on, lambda: self._places_afresh(level_db_spl)[:n]).reshape(n, -1)
        if not self.n_outside:
            return inside
        profiles = self._profiles([*self._reference, *range(n, len(self.corpus))], level_db_spl)
        return np.vstack([inside, best.places(profiles, range(len(self._reference)))[-self.n_outside :]])

    def _places_afresh(self, level_db_spl: float) -> np.ndarray:
        return best.places(profile.at_level(self._load, level_db_spl), self._reference)

    def _profiles(self, rows: Sequence[int], level_db_spl: float, part: slice = slice(None)) -> np.ndarray:
        """Return some tracks' profiles. A small collection is read once, and of a large one only these are read."""
        if len(self._inside) <= LARGE:
            return profile.at_level(lambda feature: self._load(feature)[rows], level_db_spl, part)
        some = replace(self.corpus, tracks=[self.corpus.tracks[at] for at in rows])
        return profile.at_level(some.load, level_db_spl, part)

    @cached_property
    def _inside(self) -> Sequence[Track]:
        return self.corpus.tracks[: len(self.corpus) - self.n_outside]

    @cached_property
    def _reference(self) -> list[int]:
        return sample_indices(self._inside, best.N_REFERENCE)

    @cached_property
    def _load(self) -> Callable[[Feature], np.ndarray]:
        return cache(self.corpus.load)


def set_in(method: str, corpus: Corpus) -> str:
    """Return the feature set that a method other than best and paper is made from."""
    name = str(method).removeprefix("best+")
    if name not in corpus.sets:
        raise SonemapError(
            f"the method must be best, paper, NAME or best+NAME, not {method!r}; the names are {', '.join(corpus.sets)}"
        )
    return name
