"""Finding out what a file holds: its tracks, their tags and lengths, and where their music is."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from sonemap.corpus.folder import is_audio, stamp
from sonemap.corpus.store import Facts
from sonemap.errors import SonemapError
from sonemap.io import cue, gaps, stream, tags

SURROUND_DECODER = 2  # the version of `audio.decode` since which silent channels do not count


def survey(path: Path, file_stamp: str, cue_sheets: Mapping[str, str]) -> list[Facts]:
    """Return the facts of a whole file, then of each track that a cue sheet gives it.

    `cue_sheets` has the stamp of each sheet in the file's folder, by name.
    """
    with stream.opened(path) as (_, first):
        decoder = SURROUND_DECODER if first.codec_context.layout.nb_channels > 2 else 1
    problems: list[str] = []
    length, own_tags = stream.measure(path, problems), tags.read_tags(path)
    sheet, listed = _cue_tracks(path, own_tags, cue_sheets)
    if len(listed) == 1:  # a sheet for an album that is already split only fills in tags
        own_tags, listed = listed[0].tags | own_tags, []
    try:
        spans = _spans(listed, length.seconds)
    except SonemapError as error:
        problems.append(f"taken as one track, since in {sheet} {error}")
        listed, spans = [], []
    music = gaps.music_beside_gaps(path, [(0, length.seconds), *spans])

    def facts(track_tags: tags.Tags, span: gaps.Span, music: gaps.Span | None) -> Facts:
        music_from_s, music_to_s = music or (None, None)
        return Facts(
            file_stamp,
            digest(path),
            **tags.labels(track_tags),
            replaygain_db=tags.replaygain_db(track_tags),
            from_s=span[0],
            length_s=max(span[1] - span[0], 0),
            music_from_s=music_from_s,
            music_to_s=music_to_s,
            decoder=decoder,
            problem="; ".join(dict.fromkeys(problems)),
        )

    whole = (0.0, length.seconds)
    found = [facts(own_tags, whole, music[0] or (whole if length.padded else None))]
    shared = {name: values for name, values in own_tags.items() if name != "title"}
    for track, span, stretch in zip(listed, spans, music[1:], strict=True):
        inherited = {name: values for name, values in shared.items() if name != "artists" or "artist" not in track.tags}
        track_tags = {"title": [f"Track {track.number}"]} | inherited | track.tags
        found.append(facts(track_tags, span, stretch or span)._replace(cue_path=f"{sheet}/track{track.number:04}"))
    return found


def digest(path: Path) -> str:
    """Return the file's SHA-256. An album in one file is read once, not for each of its tracks."""
    return _digest(path, stamp(path, path.stat()))


@lru_cache(maxsize=8)
def _digest(path: Path, _stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cue_tracks(path: Path, own_tags: tags.Tags, cue_sheets: Mapping[str, str]) -> tuple[str, list[cue.CueTrack]]:
    """Return the name of the sheet that describes a file, and the file's tracks in it.

    A sheet often names the WAV that was ripped, and not what it was encoded to or renamed.
    """
    sheets = {name: _read(path.parent / name, sheet_stamp) for name, sheet_stamp in cue_sheets.items()}
    for plain in (_name, _stem):
        for name, tracks in sheets.items():
            if listed := [track for track in tracks if plain(track.file) == plain(path.name)]:
                return name, listed
    for name, tracks in sheets.items():
        files = {track.file for track in tracks}
        is_orphan = len(files) == 1 and not (path.parent / PureWindowsPath(*files).name).exists()
        if is_orphan and (_stem(name) in (_stem(path.name), _name(path.name)) or _is_alone(path)):
            return name, tracks
    return path.name, cue.parse_cue_sheet(own_tags.get("cuesheet", [""])[0])


def _name(file: str) -> str:
    return unicodedata.normalize("NFC", file.replace("\\", "/").rpartition("/")[2]).casefold()


def _stem(file: str) -> str:
    return _name(file).rpartition(".")[0]


def _is_alone(path: Path) -> bool:
    return not any(is_audio(other.name) and other != path for other in path.parent.glob("[!.]*"))


@lru_cache(maxsize=4096)
def _read(sheet: Path, _stamp: str) -> list[cue.CueTrack]:
    try:
        return cue.read_cue_sheet(sheet)
    except OSError as error:
        raise OSError(error.errno, f"{sheet.name}: {error.strerror}") from None


def _spans(tracks: Sequence[cue.CueTrack], length_s: float) -> list[gaps.Span]:
    """Each track runs to the start of the next, as a player has it."""
    starts = [track.start_s for track in tracks]
    if starts != sorted(set(starts)):
        raise SonemapError("the tracks' times are not in order")
    return [(start, min(end, length_s)) for start, end in zip(starts, [*starts[1:], length_s], strict=False)]
