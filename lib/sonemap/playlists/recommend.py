"""Making a playlist: what `sonemap playlist` runs."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sonemap import checks
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.playlists import loudness
from sonemap.playlists.loudness import DYNAMICS
from sonemap.playlists.recommender import Recommender, needs
from sonemap.playlists.request import Named, Request, look_up
from sonemap.playlists.rules import Duration, near, path, path_lasting, smooth_order


@dataclass(frozen=True)
class Song:
    """One entry of a playlist."""

    track: Track
    distance: float  # from the seed; the mean of these if there are several
    loudness_sone: float  # of its excerpt, from a player whose volume stays where it is
    range_doublings: float  # from its quiet passages to its loud ones
    is_seed: bool


def make_playlist(
    corpus: Corpus,
    seeds: Sequence[str] | str,
    level_db_spl: float,
    *,
    n: int | None = None,
    minutes: float | None = None,
    method: str = "best",
    to: str | None = None,
    per_artist: int = 2,
    exclude_artists: Collection[str] = (),
    exclude_genres: Collection[str] = (),
    with_seeds: bool = False,
    smooth: bool = False,
    replaygain: bool = False,
) -> list[Song]:
    """Return up to `n` songs that sound like the seeds when played at a peak level of 30 to 120 dB SPL.

    Parameters
    ----------
    corpus : Corpus
    seeds : str or sequence of str
        Each a path in the corpus, a file or a folder anywhere, or words from an artist and a title or an album.
    level_db_spl : float
        Songs are compared with each one's peak at this level. Their loudness is given with full scale at it.
    n : int, optional
        Up to 1000 songs, besides the seeds. The default is 10, or as many as fill `minutes`.
    minutes : float, optional
        How long all that is listed is to last, to within 5 % or 90 s. A path gets the number of stops that is closest.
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
    replaygain : bool
        Give loudness, and order by it, as a player that obeys ReplayGain tags would play each song.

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
    request = Request(
        _texts(seeds, "seeds"),
        level_db_spl,
        n=n,
        minutes=minutes,
        method=method,
        to=to,
        per_artist=per_artist,
        exclude_artists=_texts(exclude_artists, "exclude_artists"),
        exclude_genres=_texts(exclude_genres, "exclude_genres"),
        with_seeds=with_seeds,
        smooth=smooth,
        replaygain=replaygain,
    )
    return songs_for(request, look_up(request, checks.instance(corpus, "corpus", Corpus)), corpus)


def songs_for(request: Request, named: Named, corpus: Corpus) -> list[Song]:
    """Make the playlist, once the request's names have been looked up."""
    recommender, seeds, ends = _with_seeds(corpus, named, request)
    tracks, anchors = recommender.corpus.tracks, [*seeds, *ends]
    distances = recommender.distances(request.level_db_spl, request.method)
    distance = distances.mean_row(seeds)

    excluded = frozenset(at for at, track in enumerate(tracks) if track.path in named.excluded)
    rules = replace(
        recommender.rules(anchors), per_artist=request.per_artist, excluded=excluded, seeds_listed=request.lists_seeds
    )
    duration = _duration(request, tracks, anchors if request.lists_seeds else [])
    if duration and duration.aim_s <= duration.slack_s:
        songs = []
    elif not ends:
        songs = near(distance, seeds, request.most_songs, rules, duration)
    elif duration:
        songs = path_lasting(distances, seeds[0], ends[0], request.most_songs, rules, duration)
    else:
        songs = path(distances, seeds[0], ends[0], request.most_songs, rules)

    # The first seed is there for now in any case, as the start of a smooth order.
    order = [*(seeds if request.lists_seeds else seeds[:1]), *songs, *ends]
    dynamics = _as_played(replace(recommender.corpus, tracks=[tracks[at] for at in order]), request)
    listed = [
        Song(tracks[at], float(distance[at]), float(2**doublings), float(dynamic_range), at not in songs)
        for at, (doublings, dynamic_range) in zip(order, dynamics, strict=True)
    ]
    if request.smooth:
        listed = [listed[place] for place in smooth_order(dynamics)]
    return listed if request.lists_seeds else listed[1:]


def _texts(values: object, name: str) -> list[str]:
    return [str(values)] if isinstance(values, str | Path) else list(map(str, checks.items(values, name)))


def _with_seeds(corpus: Corpus, named: Named, request: Request) -> tuple[Recommender, list[int], list[int]]:
    """Return a recommender that also has any seeds from outside the corpus, and where the seeds and the end are."""
    places = {track.path: at for at, track in enumerate(corpus.tracks)}
    wanted = {track.path: track for tracks in (*named.seeds, named.end) for track in tracks}
    outside = replace(
        corpus, tracks=[t for t in wanted.values() if t.path not in places and t.path not in corpus.skipped]
    )
    if at_hand := [track for track in outside.tracks if corpus.has_audio or Path(track.path).is_absolute()]:
        files = replace(outside, tracks=at_hand, has_audio=True, how_to_get_audio="")
        outside = outside.without(files.prepare(needs(request.level_db_spl, request.method)).skipped)
    places |= {path: at for at, path in enumerate(outside.paths, len(corpus))}
    for tracks in filter(None, (*named.seeds, named.end)):  # an album may have a silent track, and still be a seed
        if not any(track.path in places for track in tracks):
            raise SonemapError(f"{tracks[0].path} was skipped: {outside.skipped[tracks[0].path]}")
    seeds = [places[track.path] for tracks in named.seeds for track in tracks if track.path in places]
    recommender = Recommender(replace(corpus, tracks=[*corpus.tracks, *outside.tracks]), len(outside))
    return recommender, list(dict.fromkeys(seeds)), [places[track.path] for track in named.end]


def _duration(request: Request, tracks: Sequence[Track], listed_seeds: list[int]) -> Duration | None:
    if request.minutes is None:
        return None
    lengths_s = np.array([track.length_s for track in tracks], float)
    return Duration(lengths_s, 60 * request.minutes - lengths_s[listed_seeds].sum(), request.slack_s)


def _as_played(chosen: Corpus, request: Request) -> np.ndarray:
    if not chosen.can_give(DYNAMICS):
        return np.full((len(chosen), 2), np.nan)
    gains_db = [track.replaygain_db if request.replaygain else 0 for track in chosen.tracks]
    if untagged := (gains_db if request.lists_seeds else gains_db[1:]).count(None):
        warnings.warn(f"songs with no ReplayGain tag are taken as they are: {untagged} here", stacklevel=4)
    return loudness.as_played(chosen.load(DYNAMICS), request.level_db_spl, [gain or 0 for gain in gains_db])
