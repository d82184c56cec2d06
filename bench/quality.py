"""Playlist quality beside musly on the same audio, what each ingredient adds, and the cost of interpolating."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pymusly
from threadpoolctl import threadpool_limits

from bench.timing import heading, row
from sonemap import auditory_spectrogram, load_audio, open_corpus
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track
from sonemap.features.feature import Feature, extract
from sonemap.intervals import Resampling
from sonemap.io import audio
from sonemap.playlists import profile
from sonemap.playlists.best import profile_distances
from sonemap.playlists.quality import quality, resampled_quality, tuning_half
from sonemap.similarity.change import playlist_change
from sonemap.similarity.distances import Distances
from sonemap.similarity.neighbours import nearest
from sonemap.waveform import resample

STORED = [profile.PROFILE, profile.QUIET_PROFILE]
LEVELS = [*range(30, 60), 62, 65, 68, 75, 80, 85, 90, 95, 105, 110, 115]
RATE, GAMES = 44100, ("wesnoth", "singularity", "warzone2100")


class Musly:
    def __init__(self, clips: Iterable[np.ndarray], method: str = "timbre") -> None:
        self.method = method
        analyser = pymusly.MuslyJukebox(method=method)
        self.tracks = [analyser.track_from_audiodata(resample(clip, RATE, 22050).tolist()) for clip in clips]
        self.choose(np.arange(len(self.tracks)))

    def choose(self, rows: np.ndarray) -> "Musly":
        """Make these tracks the collection, which sets musly's own hubness correction."""
        self.jukebox, tracks = pymusly.MuslyJukebox(method=self.method), [self.tracks[at] for at in rows]
        self.jukebox.set_style(tracks)
        self.entries = list(zip(self.jukebox.add_tracks(tracks), tracks, strict=True))
        return self

    def matrix(self) -> np.ndarray:
        return np.array([self.jukebox.compute_similarity(entry, self.entries) for entry in self.entries])


def excerpt(corpus: Corpus, track: Track) -> np.ndarray:
    return audio.decode(corpus.root / track.file, start_s=track.start_s, duration_s=track.duration_s).waveform


@threadpool_limits.wrap(1)
def run(options: Namespace) -> None:
    corpus = open_corpus(options.folder, needs=profile.features_for(30), sample=1000)
    genres, artists = corpus.genres, corpus.artists
    profiles, musly = profile.at_level(corpus.load, 80), Musly(excerpt(corpus, track) for track in corpus.tracks)
    tuning = tuning_half(track.artist for track in corpus.tracks)

    heading(
        "`best` at 80 dB beside musly, in per cent",
        "Collection",
        "Measure",
        "best",
        "musly",
        "Difference (95 % interval)",
    )
    for name, chosen in (("all", np.ones_like(tuning)), ("tuning artists", tuning), ("held-out artists", ~tuning)):
        at = np.flatnonzero(chosen)
        _compare(f"{corpus.name}, {name} ({len(at)})", profiles[at], musly.choose(at), genres[at], artists[at])
    stored_and_exact = {corpus.name: [_stored_and_exact(excerpt(corpus, track)) for track in corpus.tracks]}
    stored_and_exact |= _games(options.games)

    heading("What each ingredient adds", "Variant", "Genre", "Artist", "Never listed")
    variants: dict[str, dict] = {
        "whole method": {},
        "no whitening": {"whitening": 0},
        "no hubness correction": {"correct_hubs": False},
    }
    variants |= {f"no {part}": {"parts": [other for other in profile.PARTS if other != part]} for part in profile.PARTS}
    for name, settings in variants.items():
        row(
            name,
            *(
                f"{np.nanmean(v):.1f}"
                for v in quality(profile_distances(profiles, **settings), genres, artists).values()
            ),
        )
    _interpolation(stored_and_exact)


def _compare(name: str, profiles: np.ndarray, musly: Musly, genres: np.ndarray, artists: np.ndarray) -> None:
    resampling = Resampling(artists, genres=genres)
    ours = resampled_quality(profile_distances(profiles), genres, artists, resampling)
    theirs = resampled_quality(Distances(musly.matrix(), np.eye(len(genres))), genres, artists, resampling)
    for measure in ours:
        gap = "{:+.1f} ({:+.1f} to {:+.1f})".format(*resampling.interval(ours[measure] - theirs[measure]))
        row(name, measure, f"{ours[measure][0]:.1f}", f"{theirs[measure][0]:.1f}", gap)


def _games(folder: Path) -> dict[str, list]:
    """Cut game music into at most four clips a piece. The game stands for the genre, and the piece for the artist."""
    files = [
        (game, file)
        for game in GAMES
        for file in sorted((folder / game).rglob("*"))
        if file.suffix in (".ogg", ".opus") and "music" in file.parts
    ]
    if not files:
        print("The second collection is left out: install wesnoth-1.16-music, singularity-music and warzone2100-music.")
        return {}
    labels, profiles = [], []

    def clips() -> Iterator[np.ndarray]:
        for piece, (game, file) in enumerate(files):
            waveform = load_audio(file)[0][10 * RATE : -10 * RATE]
            for part in np.array_split(waveform, n) if (n := min(4, len(waveform) // (30 * RATE))) else ():
                labels.append((game, piece))
                profiles.append(_stored_and_exact(part[: 30 * RATE]))
                yield part[: 30 * RATE]

    musly = Musly(clips())
    games, pieces = map(np.array, zip(*labels, strict=True))
    _compare(f"game music ({len(games)})", _stored(profiles, 80), musly, games, pieces)
    return {"game music": profiles}


def _stored_and_exact(clip: np.ndarray) -> tuple[dict[Feature, np.ndarray], np.ndarray]:
    heard = auditory_spectrogram(clip, RATE, peak_db_spl=LEVELS)
    music = profile.outside_gaps(heard[LEVELS.index(80)])
    exact = np.array([profile.describe(one[music]) for one in heard], np.float32)
    return dict(zip(STORED, extract(clip, STORED), strict=True)), exact


def _stored(clips: list, level: float) -> np.ndarray:
    return profile.at_level(lambda feature: np.array([stored[feature] for stored, _ in clips]), level)


def _interpolation(collections: dict[str, list]) -> None:
    bands = [(30, 39), (40, 49), (50, 59), (60, 80), (81, 120)]
    heading(
        "Members of a 10-song playlist that differ from those by exact profiles, at the worst level (%)",
        "Collection",
        *(f"{low} to {high} dB" for low, high in bands),
    )
    for name, clips in collections.items():
        changes = {}
        for at, level in enumerate(LEVELS):
            both = np.array([exact[at] for _, exact in clips]), _stored(clips, level)
            changes[level] = playlist_change(*(nearest(profile_distances(one), 10) for one in both), 10).mean()
        row(name, *(f"{max(changes[level] for level in LEVELS if low <= level <= high):.1f}" for low, high in bands))
