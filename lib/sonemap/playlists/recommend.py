"""Playlists and distances for a corpus at a listening level: what `sonemap playlist` and `sonemap distances` run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sonemap import checks
from sonemap.corpus.collection import Corpus
from sonemap.corpus.opening import open_file
from sonemap.corpus.track import Track, sample_indices
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature, ascc_gaussian
from sonemap.playlists import best, profile
from sonemap.playlists.profile import DYNAMICS, PROFILE
from sonemap.playlists.rules import Rules, find_copies, near, path, smooth_order
from sonemap.playlists.search import find_track, labelled
from sonemap.similarity.distances import Distances, kl_divergences

MAX_SONGS = 1000


@dataclass(frozen=True)
class Song:
    """One entry of a playlist."""

    track: Track
    distance: float  # from the seed; the mean of these if there are several
    loudness_sone: float
    range_doublings: float  # from its quiet passages to its loud ones
    is_seed: bool


def needs(level_db_spl: float, method: str = "best") -> list[Feature]:
    """Return what every playlist reads, with the level paper's Gaussians if it is by that method."""
    profile.check_level(level_db_spl)
    return [PROFILE, DYNAMICS, ascc_gaussian(level_db_spl)] if method == "paper" else [PROFILE, DYNAMICS]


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
            return best.profile_distances(profile.at_level(self._profiles, level_db_spl), reference)
        name = set_in(method, self.corpus)
        vectors = self.corpus.vectors(name)
        if len(vectors) > 1 and (vectors != vectors[0]).any(axis=0).sum() < 2:
            raise SonemapError(f"{name} has fewer than two values that vary, so the cosine cannot rank its tracks")
        by_set = best.cosine_distances(vectors, len(inside))
        return by_set if method == name else best.blend([self.distances(level_db_spl), by_set], reference)

    @cached_property
    def rules(self) -> Rules:
        """The default rules. Tracks are one recording if they sound the same, or share both artist and title."""
        songs = [(t.artist, t.title.casefold()) if t.artist and t.title else t.key for t in self.corpus.tracks]
        timbre = None
        if self.corpus.can_give(PROFILE):
            timbre = profile.at_level(self._profiles, 80, profile.PARTS["timbre"])
        return Rules(self.corpus.artists.tolist(), find_copies(timbre, songs))

    @cached_property
    def _profiles(self) -> np.ndarray:
        return self.corpus.load(PROFILE)


def set_in(method: str, corpus: Corpus) -> str:
    """Return the feature set that a method other than best and paper is made from."""
    name = str(method).removeprefix("best+")
    if name not in corpus.sets:
        raise SonemapError(
            f"the method must be best, paper, NAME or best+NAME, not {method!r}; the names are {', '.join(corpus.sets)}"
        )
    return name


def make_playlist(
    corpus: Corpus,
    seeds: Sequence[str] | str,
    level_db_spl: float,
    *,
    n: int = 10,
    method: str = "best",
    to: str | None = None,
    per_artist: int = 2,
    exclude_artists: Collection[str] = (),
    exclude_genres: Collection[str] = (),
    with_seeds: bool = False,
    smooth: bool = False,
) -> list[Song]:
    """Return up to `n` songs that sound like the seeds when played at a peak level of 30 to 120 dB SPL.

    Parameters
    ----------
    corpus : Corpus
    seeds : str or sequence of str
        Each a path in the corpus, a file anywhere, or words from a title and artist.
    level_db_spl : float
    n : int
        Up to 1000 songs, besides the seeds.
    method : str
        "best", which knows the level; "paper", the divergence as published; a feature set's name, for the cosine
        between its centred vectors; or "best+NAME", the sum of those two distances as z-scores.
    to : str, optional
        Lead from the one seed to this track instead. Both ends are listed, with `n` songs between them.
    per_artist : int
        At most this many songs by one artist; 0 for no cap.
    exclude_artists, exclude_genres : collection of str
    with_seeds : bool
        List the seeds too.
    smooth : bool
        Order for small steps in loudness and dynamic range, instead of nearest first.

    Returns
    -------
    list of Song

    Examples
    --------
    >>> from sonemap import open_corpus
    >>> songs = make_playlist(open_corpus("emotify"), "classical/1.mp3", 60, n=3)
    >>> [song.track.genre for song in songs]
    ['classical', 'classical', 'classical']
    """
    checks.instance(corpus, "corpus", Corpus)
    seeds = _texts(seeds, "seeds")
    if not seeds or n not in range(1, MAX_SONGS + 1) or checks.whole(per_artist, "per_artist") < 0:
        raise SonemapError(f"a playlist needs a seed, 1 to {MAX_SONGS} songs, and a cap per artist of 0 or more")
    if to is not None and (len(seeds) > 1 or smooth):
        raise SonemapError("a path has one seed and an order of its own, so it takes neither more seeds nor --smooth")
    if smooth and not corpus.can_give(DYNAMICS):
        corpus.require_audio("A smooth order")
    excluded = labelled(corpus, "artist", _texts(exclude_artists, "exclude_artists"))
    excluded |= labelled(corpus, "genre", _texts(exclude_genres, "exclude_genres"))
    recommender, anchors = _with_seeds(corpus, seeds if to is None else [*seeds, to], level_db_spl, method)
    if to is not None and len(anchors) == 1:
        raise SonemapError("a path needs two different tracks")

    distances = recommender.distances(level_db_spl, method)
    listed = with_seeds or to is not None
    rules = replace(recommender.rules, per_artist=per_artist, excluded=excluded, seeds_listed=listed)
    distance = distances.rows(anchors[: len(seeds)]).mean(axis=0)
    if to is None:  # the first seed is there for now in any case, as the start of a smooth order
        order = (anchors if listed else anchors[:1]) + near(distance, anchors, n, rules)
    else:
        order = [anchors[0], *path(distances, anchors[0], anchors[1], n, rules), anchors[1]]

    chosen = recommender.corpus.subset(order)
    dynamics = np.full((len(order), 2), np.nan)
    if chosen.can_give(DYNAMICS):
        dynamics = profile.dynamics_at_level(chosen.load(DYNAMICS), level_db_spl)
    songs = [
        Song(track, float(distance[at]), float(2**loudness), float(dynamic_range), at in anchors)
        for track, at, (loudness, dynamic_range) in zip(chosen.tracks, order, dynamics, strict=True)
    ]
    if smooth:
        songs = [songs[place] for place in smooth_order(dynamics)]
    return songs if listed else songs[1:]


def _texts(values: object, name: str) -> list[str]:
    return [str(values)] if isinstance(values, str | Path) else list(map(str, checks.items(values, name)))


def _with_seeds(
    corpus: Corpus, seeds: Sequence[str], level_db_spl: float, method: str
) -> tuple[Recommender, list[int]]:
    """Return a recommender that also has any seeds from outside the corpus, and where each seed is in it."""
    tracks, places = list(corpus.tracks), []
    for text in seeds:
        found = find_track(corpus, text)
        if isinstance(found, Path):
            if method not in ("best", "paper") and corpus.sets[set_in(method, corpus)].feature.compute is None:
                raise SonemapError(f"{found} is outside the corpus, so it has no row in {set_in(method, corpus)}")
            tracks.append(open_file(found, needs(level_db_spl, method)))
        places.append(len(tracks) - 1 if isinstance(found, Path) else found)
    return Recommender(replace(corpus, tracks=tracks), len(tracks) - len(corpus)), list(dict.fromkeys(places))
