"""The distances and rules that playlists are made from, for a corpus at a listening level."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import sample_indices
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature, ascc_gaussian
from sonemap.playlists import best, profile
from sonemap.playlists.profile import PROFILE
from sonemap.playlists.rules import Rules, find_copies
from sonemap.similarity.distances import Distances, kl_divergences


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
        inside = self.corpus.tracks[: len(self.corpus) - self.n_outside]
        reference = sample_indices(inside, best.N_REFERENCE)
        if method == "best":
            return best.profile_distances(profile.at_level(self._load, level_db_spl), reference)
        name = set_in(method, self.corpus)
        vectors = self.corpus.vectors(name)
        if len(vectors) > 1 and (vectors != vectors[0]).any(axis=0).sum() < 2:
            raise SonemapError(f"{name} has fewer than two values that vary, so the cosine cannot rank its tracks")
        by_set = best.cosine_distances(vectors, len(inside))
        return by_set if method == name else best.blend([self.distances(level_db_spl), by_set], reference)

    @cached_property
    def rules(self) -> Rules:
        """The default rules."""
        tracks, timbre = self.corpus.tracks, None
        if self.corpus.can_give(PROFILE):
            timbre = profile.at_level(self._load, 80, profile.PARTS["timbre"])
        return Rules([track.every("artist") for track in tracks], find_copies(timbre, tracks))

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
