"""Cue sheets: the tracks of an album that is kept as one file."""

import re
from dataclasses import dataclass

import chardet

from sonemap.errors import SonemapError

FRAMES_PER_S = 75
WESTERN_ODDS = 1.3  # a few names say little about their code page, and this one is the commonest
_ENCODINGS = "utf-8 utf-8-sig utf-16 cp1250 cp1251 cp1252 cp932 cp949 gb18030 big5".split()  # noqa: SIM905
_KEYWORDS = re.compile(rb'\b(TRACK|INDEX|FLAGS|ISRC) [ -~]*|\b(REM|PERFORMER|TITLE|FILE|WAVE)\b|"')
_LINE = re.compile(r"\s*(?:REM\s+)?(\w+)\s+(.*)", re.IGNORECASE)
_TAGS = {"performer": "artist", "title": "title", "genre": "genre"}
_ALBUM_TAGS = _TAGS | {"title": "album"}


@dataclass
class CueTrack:
    number: int  # its place among the sheet's audio tracks, from 1
    tags: dict[str, list[str]]  # by the names that `tags.read_tags` uses
    file: str = ""
    index: str = ""  # where it starts, as minutes:seconds:frames

    @property
    def start_s(self) -> float:
        if not (time := re.fullmatch(r"(\d{1,5}):(\d\d?)[:.](\d\d?)", self.index)):
            raise SonemapError(f"track {self.number} has no INDEX 01 of the form mm:ss:ff")
        minutes, seconds, frames = map(int, time.groups())
        return 60 * minutes + seconds + frames / FRAMES_PER_S


def read_cue_sheet(content: bytes) -> list[CueTrack]:
    # The keywords are English in any language, so only the names can tell the encoding.
    names = b" ".join(_KEYWORDS.sub(b" ", content).split())
    guesses = chardet.detect_all(names, include_encodings=_ENCODINGS, ignore_threshold=True)
    best = max(
        guesses, key=lambda guess: guess["confidence"] * (WESTERN_ODDS if guess["encoding"] == "Windows-1252" else 1)
    )
    return parse_cue_sheet(content.decode(best["encoding"] or "utf-8", "replace"))


def parse_cue_sheet(text: str) -> list[CueTrack]:
    """Return the audio tracks. What the sheet says before the first holds for each that does not say otherwise.

    >>> sheet = 'TITLE "Live"\\nFILE "a.flac" WAVE\\nTRACK 01 AUDIO\\nTITLE "Intro"\\nINDEX 01 01:02:15'
    >>> [(track.file, track.start_s, track.tags) for track in parse_cue_sheet(sheet)]
    [('a.flac', 62.2, {'album': ['Live'], 'title': ['Intro']})]
    """
    tracks, album, track, file = list[CueTrack](), dict[str, list[str]](), None, ""
    for line in filter(None, map(_LINE.match, text.splitlines())):
        command, value = line[1].lower(), line[2].strip()
        if command == "file":
            file = _unquoted(value if value.endswith('"') else value.rsplit(maxsplit=1)[0] if value else "")
        elif command == "track":
            track = CueTrack(len(tracks) + 1, dict(album), file)
            if value.lower().endswith("audio"):
                tracks.append(track)
        elif command == "index" and track and (start := re.fullmatch(r"0?1\s+(.*)", value)):
            track.file, track.index = file, start[1]  # its pause may lie at the end of the file before
        elif (command in _TAGS or command.startswith("replaygain")) and _unquoted(value):
            tags, names = (track.tags, _TAGS) if track else (album, _ALBUM_TAGS)
            tags[names.get(command, command)] = [_unquoted(value)]
    return tracks


def _unquoted(value: str) -> str:
    return value[1:-1] if value.startswith('"') and value.endswith('"') else value
