"""What a listener asks of a playlist, checked and looked up before any track is analysed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sonemap import checks
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.playlists.loudness import DYNAMICS
from sonemap.playlists.profile import check_level
from sonemap.playlists.recommender import set_in
from sonemap.playlists.search import find_tracks, labelled

USUAL_SONGS, MAX_SONGS, MAX_MINUTES = 10, 1000, 6000


@dataclass(frozen=True)
class Request:
    """The arguments of `make_playlist`."""

    seeds: Sequence[str]
    level_db_spl: float
    n: int | None
    minutes: float | None
    method: str
    to: str | None
    per_artist: int
    exclude_artists: Sequence[str]
    exclude_genres: Sequence[str]
    with_seeds: bool
    smooth: bool
    replaygain: bool

    def __post_init__(self) -> None:
        check_level(self.level_db_spl)
        has_songs = self.n is None or self.n in range(1, MAX_SONGS + 1)
        if not self.seeds or not has_songs or checks.whole(self.per_artist, "per_artist") < 0:
            raise SonemapError(f"a playlist needs a seed, 1 to {MAX_SONGS} songs, and a cap per artist of 0 or more")
        if self.minutes is not None:
            checks.number(self.minutes, "minutes", 0.1, MAX_MINUTES)
        if self.to is not None and (len(self.seeds) > 1 or self.smooth):
            raise SonemapError(
                "a path has one seed and an order of its own, so it takes neither more seeds nor --smooth"
            )

    @property
    def most_songs(self) -> int:
        return int(self.n or (USUAL_SONGS if self.minutes is None else MAX_SONGS))

    @property
    def slack_s(self) -> float:
        """How far the playlist may be from its `minutes`, either way."""
        return min(90, 0.05 * 60 * (self.minutes or 0))

    @property
    def lists_seeds(self) -> bool:
        return self.with_seeds or self.to is not None


class Named(NamedTuple):
    seeds: list[list[Track]]  # the tracks of each
    end: list[Track]  # of a path: one track, or none
    excluded: frozenset[str]  # paths


def look_up(request: Request, corpus: Corpus) -> Named:
    """Find the tracks that a request names, and refuse what this corpus cannot do."""
    if request.smooth and not corpus.can_give(DYNAMICS):
        corpus.require_audio("A smooth order")
    if request.minutes is not None and any(track.length_s is None for track in corpus.tracks):
        corpus.require_audio("A length in minutes")
    excluded = labelled(corpus, "artist", request.exclude_artists) | labelled(corpus, "genre", request.exclude_genres)
    seeds = [find_tracks(corpus, text) for text in request.seeds]
    end = [] if request.to is None else find_tracks(corpus, str(request.to))
    if end and (len(seeds[0]) > 1 or len(end) > 1 or seeds[0] == end):
        raise SonemapError("a path needs two different tracks, and neither an album nor a folder")
    if request.method not in ("best", "paper"):
        name = set_in(request.method, corpus)
        feature = corpus.sets[name].feature
        for track in [track for tracks in (*seeds, end) for track in tracks] if feature.compute is None else ():
            if track.path not in corpus.own_values[feature]:
                where = "is outside the corpus, so it " if Path(track.path).is_absolute() else ""
                raise SonemapError(f"{track.path} {where}has no row in {name}")
    return Named(seeds, end, excluded)
