"""Finding out what a file holds: its tracks, their tags and lengths, and where their music is."""

import hashlib
from functools import lru_cache
from pathlib import Path

from sonemap.corpus.cue_albums import CueAlbum, cue_albums
from sonemap.corpus.folder import stamp
from sonemap.corpus.store import Facts
from sonemap.errors import SonemapError
from sonemap.io import cue, gaps, stream, tags

DECODER = 2  # the version of `audio.decode` since which silent channels and trailing tags do not count


def survey(path: Path, file_stamp: str, cue_stamp: str) -> list[Facts]:
    """Return the facts of a whole file, then of each track that a cue sheet gives it.

    `cue_stamp` stands for the cue sheets in the file's folder, and is empty if there are none.
    """
    with stream.opened(path) as (_, first):
        is_surround = first.codec_context.layout.nb_channels > 2
    problems: list[str] = []
    length, own_tags = stream.measure(path, problems), tags.read_tags(path)
    album = cue_albums(path.parent, cue_stamp).get(path.name) if cue_stamp else None
    if album and not album.tracks:
        problems.append(f"no track can be read from {album.sheet}")
    if not album or not album.tracks:
        album = CueAlbum(path.name, cue.parse_cue_sheet(own_tags.get("cuesheet", [""])[0]))
    try:
        spans = _spans(album, length.seconds)
    except SonemapError as error:
        problems.append(f"taken as one track, since in {album.sheet} {error}")
        spans = []
    if len(album.tracks) == 1:  # a sheet for an album that is already split only fills in tags
        own_tags, spans = album.tracks[0].tags | own_tags, []
    music = gaps.music_beside_gaps(path, [(0, length.seconds), *spans])

    def facts(track_tags: tags.Tags, span: gaps.Span, music: gaps.Span | None) -> Facts:
        music_from_s, music_to_s = music or (None, None)
        return Facts(
            file_stamp,
            digest(path),
            **tags.labels(track_tags),  # type: ignore[arg-type]
            replaygain_db=tags.replaygain_db(track_tags),
            from_s=span[0],
            length_s=max(span[1] - span[0], 0),
            music_from_s=music_from_s,
            music_to_s=music_to_s,
            decoder=DECODER if is_surround or length.has_trailing_tag else 1,
            problem="; ".join(dict.fromkeys(problems)),
        )

    whole = (0.0, length.seconds)
    found = [facts(own_tags, whole, music[0] or (whole if length.is_gapless else None))]
    shared = {name: values for name, values in own_tags.items() if name != "title"}
    for track, span, stretch in zip(album.tracks, spans, music[1:], strict=False):
        listed = tags.without_placeholders(track.tags)
        inherited = {name: values for name, values in shared.items() if name != "artists" or "artist" not in listed}
        one = facts({"title": [f"Track {track.number}"]} | inherited | listed, span, stretch or span)
        found.append(one._replace(cue_is_exact=album.is_exact, cue_path=f"{album.sheet}/track{track.number:04}"))
    return found


def digest(path: Path) -> str:
    """Return the file's SHA-256. An album in one file is read once, not for each of its tracks."""
    return _digest(path, stamp(path, path.stat()))


@lru_cache(maxsize=8)
def _digest(path: Path, _stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _spans(album: CueAlbum, length_s: float) -> list[gaps.Span]:
    """Each track runs to the start of the next, as a player has it."""
    starts = [track.start_s for track in album.tracks]
    if starts != sorted(set(starts)):
        raise SonemapError("the tracks' times are not in order")
    if starts and starts[-1] >= length_s and not album.is_exact:  # perhaps a song with the name of its album
        raise SonemapError("the tracks run past the end of this file")
    return [(start, min(end, length_s)) for start, end in zip(starts, [*starts[1:], length_s], strict=False)]
