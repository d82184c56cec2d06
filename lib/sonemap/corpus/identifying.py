"""From a list of files to their tracks, each with its digest, labels and excerpt."""

import zlib
from collections.abc import Mapping
from dataclasses import replace

from sonemap.corpus import analysis, labelling
from sonemap.corpus.collection import Corpus
from sonemap.corpus.folder import is_audio, is_cue_sheet
from sonemap.corpus.store import Facts
from sonemap.corpus.track import CuePart, Track
from sonemap.io import EXCERPT_S

LONGEST_PADDING_S = 0.3  # that an MP3 encoder adds, at 8 kHz


def identified(corpus: Corpus, stamps: Mapping[str, str], use_tags: bool) -> Corpus:
    """Give each track its file's facts, and its tags for the labels that it lacks. Leave out what is not audio."""
    if not stamps:
        return corpus
    facts = analysis.identify(corpus.root, corpus.paths, stamps, _cue_stamps(stamps), corpus.store, corpus.jobs)
    corpus = corpus.without({path: facts[path][0].error for path in corpus.paths if facts[path][0].error})
    listed, found = list[Track](), list[Facts]()
    for file in corpus.tracks:
        for one in _tracks_in(file, facts[file.path]):
            listed.append(file)
            found.append(one)
    tags = found if use_tags else [Facts("")] * len(found)
    genres = _labels([file.genre for file in listed], [one.genre for one in tags])
    artists = _labels([file.artist for file in listed], [one.artist for one in tags])
    tracks = list(map(_track, listed, found, tags, genres, artists))
    if use_tags and not any(track.genre or track.artist or track.title for track in tracks):
        corpus = replace(corpus, labels_from="file names only: there are no tags")
    return replace(corpus, tracks=tracks)


def _cue_stamps(stamps: Mapping[str, str]) -> dict[str, str]:
    """Return a stamp for the sheets beside each file that has any, so that it is read again when they change."""
    with_sheets: dict[str, list[str]] = {_folder(path): [] for path in stamps if is_cue_sheet(path)}
    for path in sorted(stamps) if with_sheets else ():  # which file a sheet means also depends on the others' names
        if _folder(path) in with_sheets and (is_cue_sheet(path) or is_audio(path)):
            with_sheets[_folder(path)].append(path.rpartition("/")[2] + (stamps[path] if is_cue_sheet(path) else ""))
    marks = {folder: f" {zlib.crc32(ascii(files).encode())}" for folder, files in with_sheets.items()}
    return {path: marks[_folder(path)] for path in stamps if marks and _folder(path) in marks}


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _tracks_in(listed: Track, facts: list[Facts]) -> list[Facts]:
    """A file is its cue sheet's tracks, unless ``tracks.csv`` has chosen an excerpt of it."""
    is_chosen = listed.start_s is not None or listed.duration_s != EXCERPT_S
    return facts[:1] if is_chosen or len(facts) == 1 else facts[1:]


def _labels(given: list[str], tags: list[str]) -> list[tuple[str, ...]]:
    separated = labelling.separated(tags)
    labels = [label or separated[tag] for label, tag in zip(given, tags, strict=True)]
    names = labelling.in_one_spelling(labels)
    return [names[label] for label in labels]


def _track(listed: Track, facts: Facts, tags: Facts, genres: tuple[str, ...], artists: tuple[str, ...]) -> Track:
    path, title, cue, sample_key = listed.path, listed.title or tags.title, None, listed.sample_key
    if facts.cue_path:
        path, title = listed.path[: listed.path.rfind("/") + 1] + facts.cue_path, tags.title
        cue = CuePart(listed.path, facts.from_s, bool(facts.cue_is_exact))
        sample_key = f"{facts.cue_path[-4:]}{facts.digest}"  # so that an album is not all in a sample or all out
    start_s, duration_s = _excerpt(listed, facts)
    return Track(
        path,
        genres[0],
        artists[0],
        listed.album or tags.album,
        title,
        start_s,
        duration_s,
        facts.digest,
        sample_key,
        other_genres=genres[1:],
        other_artists=artists[1:],
        length_s=facts.length_s,
        replaygain_db=facts.replaygain_db,
        cue=cue,
        decoder=facts.decoder,
        problem=facts.problem,
    )


def _excerpt(listed: Track, facts: Facts) -> tuple[float | None, float]:
    """Return the start and duration. Where the music is only part of the file, they say so, and the key differs."""
    if listed.start_s is not None or facts.music_from_s is None or facts.music_to_s is None:
        return listed.start_s, listed.duration_s
    if not facts.cue_path and facts.length_s + LONGEST_PADDING_S <= listed.duration_s:  # all of it is used
        return None, listed.duration_s
    music_s = max(facts.music_to_s - facts.music_from_s, 0)
    duration_s = min(listed.duration_s, music_s)
    return facts.music_from_s + (music_s - duration_s) / 2, duration_s
