"""Playlists and distances for a corpus at a listening level: what `sonemap playlist` and `sonemap distances` run."""

import difflib
import os
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.corpus.opening import open_file
from sonemap.corpus.track import Track, printable, sample_indices
from sonemap.errors import SonemapError
from sonemap.features import stored
from sonemap.playlists import best, profile
from sonemap.playlists import rules as playlist
from sonemap.similarity.distances import Distances, kl_divergences

METHODS = ("best", "paper")
MAX_SONGS = 1000


@dataclass(frozen=True)
class Song:
    track: Track
    distance: float  # from the seed; the mean of these if there are several
    loudness_sone: float
    range_doublings: float  # from its quiet passages to its loud ones
    is_seed: bool


def needs(level_db_spl: float, method: str = "best") -> list[stored.Feature]:
    """Return the features that a playlist reads."""
    if method not in METHODS:
        raise SonemapError(f"the method must be best or paper, not {method!r}")
    profile.check_level(level_db_spl)
    return [stored.PROFILE, stored.DYNAMICS, *([stored.ascc(level_db_spl)] if method == "paper" else [])]


@dataclass(frozen=True, eq=False)
class Recommender:
    """A corpus with its profiles loaded. Its last `n_guests` tracks are seeds from outside, which shape nothing."""

    corpus: Corpus
    n_guests: int = 0

    def distances(self, level_db_spl: float, method: str = "best") -> Distances:
        """Return what playlists are ranked by."""
        features = needs(level_db_spl, method)
        if method == "paper":
            return kl_divergences(self.corpus.gaussians(features[-1]))
        own = self.corpus.tracks[: len(self.corpus) - self.n_guests]
        return best.profile_distances(
            profile.at_level(self._profiles, level_db_spl), sample_indices(own, best.N_REFERENCE)
        )

    @cached_property
    def rules(self) -> playlist.Rules:
        """The default rules. Tracks are one recording if they sound the same, or share both artist and title."""
        songs = [(t.artist, t.title.casefold()) if t.artist and t.title else t.key for t in self.corpus.tracks]
        timbre = profile.at_level(self._profiles, 80, profile.PARTS["timbre"])
        return playlist.Rules(self.corpus.artists.tolist(), playlist.find_copies(timbre, songs))

    @cached_property
    def _profiles(self) -> np.ndarray:
        return self.corpus.load(stored.PROFILE)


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
    seeds : str or sequence of str
        Each a path in the corpus, a file anywhere, or words from a title and artist.
    to : str, optional
        Lead from the one seed to this track instead. Both ends are listed, with `n` songs between them.
    per_artist : int
        At most this many songs by one artist; 0 for no cap.
    with_seeds : bool
        List the seeds too.
    smooth : bool
        Order for small steps in loudness and dynamic range, instead of nearest first.

    Examples
    --------
    >>> from sonemap import open_corpus
    >>> songs = make_playlist(open_corpus("emotify"), "classical/1.mp3", 60, n=3)
    >>> [song.track.genre for song in songs]
    ['classical', 'classical', 'classical']
    """
    seeds = [seeds] if isinstance(seeds, str) else list(seeds)
    if not seeds or not 1 <= n <= MAX_SONGS or per_artist < 0:
        raise SonemapError(f"a playlist needs a seed, 1 to {MAX_SONGS} songs, and a cap per artist of 0 or more")
    if to is not None and (len(seeds) > 1 or smooth):
        raise SonemapError("a path has one seed and an order of its own, so it takes neither more seeds nor --smooth")
    excluded = _labelled(corpus, "artist", exclude_artists) | _labelled(corpus, "genre", exclude_genres)
    tracks, anchors = list(corpus.tracks), []
    for text in seeds if to is None else [*seeds, to]:
        found = find_track(corpus, text)
        if isinstance(found, Path):
            tracks.append(replace(open_file(found, needs(level_db_spl, method)).tracks[0], path=str(found)))
        anchors.append(len(tracks) - 1 if isinstance(found, Path) else found)
    anchors = list(dict.fromkeys(anchors))
    if to is not None and len(anchors) == 1:
        raise SonemapError("a path needs two different tracks")

    recommender = Recommender(replace(corpus, tracks=tracks), len(tracks) - len(corpus))
    distances = recommender.distances(level_db_spl, method)
    listed = with_seeds or to is not None
    rules = replace(recommender.rules, per_artist=per_artist, excluded=excluded, seeds_listed=listed)
    distance = distances.rows(anchors[: len(seeds)]).mean(axis=0)
    if to is None:
        order = anchors + playlist.near(distance, anchors, n, rules)
    else:
        order = [anchors[0], *playlist.path(distances, anchors[0], anchors[1], n, rules), anchors[1]]
    if not listed:
        del order[1 : len(anchors)]  # the first seed stays for now, as the start of a smooth order
    dynamics = profile.dynamics_at_level(recommender.corpus.subset(order).load(stored.DYNAMICS), level_db_spl)
    places = playlist.smooth_order(dynamics) if smooth else range(len(order))
    return [
        Song(
            tracks[order[at]],
            float(distance[order[at]]),
            float(2 ** dynamics[at, 0]),
            float(dynamics[at, 1]),
            order[at] in anchors,
        )
        for at in places[0 if listed else 1 :]
    ]


def find_track(corpus: Corpus, text: str) -> int | Path:
    """Return the index of the one track that `text` means, or the path of a file outside the corpus."""
    paths = {track.path: at for at, track in enumerate(corpus.tracks)}
    spellings = [
        text,
        *(unicodedata.normalize(form, text).replace("\\", "/").removeprefix("./") for form in ("NFC", "NFD")),
    ]
    file = Path(os.path.expanduser(text))  # noqa: PTH111 - unlike pathlib, it lets "~words" be
    if is_file := os.path.isfile(file):  # noqa: PTH113 - unlike pathlib, it lets text be too long for a name
        file = file.parent.resolve() / file.name
        spellings += [file.relative_to(corpus.root).as_posix()] if file.is_relative_to(corpus.root) else []
    for spelling in spellings:
        if spelling in paths:
            return paths[spelling]
        if spelling in corpus.skipped:
            raise SonemapError(f"{spelling} was skipped: {corpus.skipped[spelling]}")
    if is_file:
        return file

    words = _plain(text).split()
    matches = [
        at
        for at, name in enumerate(_plain(track.name) for track in corpus.tracks)
        if all(word in name for word in words)
    ]
    exact = [
        at
        for at in matches
        if words in (_plain(corpus.tracks[at].title).split(), _plain(corpus.tracks[at].name).split())
    ]
    matches = exact or matches
    if not matches or not words:
        raise SonemapError(f"{text!r} is not a file, and no title or artist in {corpus.name} has those words")
    if len(matches) > 1:
        listing = "".join(f"\n  {printable(corpus.tracks[at].path)}  ({corpus.tracks[at].name})" for at in matches[:20])
        more = f"\n  and {len(matches) - 20} more" * (len(matches) > 20)
        raise SonemapError(
            f"{text!r} matches {len(matches)} tracks. Add words, or give one of these paths:{listing}{more}"
        )
    return matches[0]


def _plain(text: str) -> str:
    """Drop letter case, accents, and the dash between artist and title."""
    text = text.casefold().replace(" – ", " ").replace(" - ", " ").replace("’", "'")
    return (
        text
        if text.isascii()
        else "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    )


def _labelled(corpus: Corpus, label: str, names: Collection[str]) -> frozenset[int]:
    """Return the tracks that have one of these artists or genres. A name that no track has is taken for a slip."""
    if not names:
        return frozenset()
    plain = {value: _plain(value) for value in {getattr(track, label) for track in corpus.tracks}}
    wanted = {_plain(name.strip()) for name in names}
    if unknown := sorted(wanted - set(plain.values())):
        close = difflib.get_close_matches(unknown[0], plain, cutoff=0.4)
        raise SonemapError(
            f"no track has the {label} {unknown[0]!r}" + (f"; the closest are {', '.join(close)}" if close else "")
        )
    return frozenset(at for at, track in enumerate(corpus.tracks) if plain[getattr(track, label)] in wanted)
