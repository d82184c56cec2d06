"""Playlist entries as VLC, mpv and MPD read them.

They agree on most paths. VLC reads an entry as an address, in which #, ? and % mean something; MPD reads it as a name;
and mpv does either. Each also has a way of its own to play part of a file.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from sonemap.corpus.track import Track, printable
from sonemap.errors import SonemapError

PLAYERS = ("vlc", "mpv", "mpd")
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_ON_WINDOWS = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\")


@dataclass(frozen=True)
class Library:
    """Where the music is, and where the player sees it."""

    root: Path
    prefix: str | None = None  # what the player has in place of `root`
    relative_to: Path | None = None  # or the folder from which paths start

    def place(self, path: str) -> str:
        """Return a path of the corpus as the player sees it."""
        file = self.root / path
        if self.relative_to:
            try:
                return Path(os.path.relpath(file, self.relative_to)).as_posix()
            except ValueError:  # on Windows, no relative path leads to another drive
                raise SonemapError(f"{file} is on another drive than the playlist: leave out --relative") from None
        if self.prefix is None:
            return os.fspath(file)
        if not file.is_relative_to(self.root):
            raise SonemapError(f"{printable(path)} is outside the corpus, so --prefix cannot place it")
        if _ADDRESS.match(self.prefix):
            return self.prefix.removesuffix("/") + "/" + quote(os.fsencode(path))
        slash = "\\" if "\\" in self.prefix and _ON_WINDOWS.match(self.prefix) else "/"
        return self.prefix.removesuffix(slash) + slash + path.replace("/", slash) if self.prefix else path


def obstacle(track: Track, player: str, *, piped: bool = False) -> str:
    """Return why a player cannot play a track from a list, or an empty string if it can."""
    if player == "mpd" and re.search(r"[\r\n]", track.path):
        return f"{track.path}: MPD cannot open a name with a line break in it"
    if player == "mpd" and track.cue and not track.cue.is_exact:
        return f"{track.file}: MPD needs a .cue file beside it, in UTF-8, whose FILE line is exactly this name"
    if player == "vlc" and track.cue and piped:
        return f"{track.file}: VLC plays a cue sheet's tracks only from an M3U file"
    return ""


def entry(track: Track, library: Library, player: str) -> list[str]:
    """Return the lines of an M3U file that follow a track's #EXTINF. The last is its location."""
    if player == "mpd":
        place = library.place(track.path)
        if re.search(r"[\r\n]", place):
            raise SonemapError(f"MPD cannot open {printable(place)}, which has a line break in it")
        return [_not_a_comment(place)]
    place = library.place(track.file)
    if player == "mpv" and track.cue and place.isprintable():
        return [f"edl://%{len(os.fsencode(place))}%{place},{track.cue.from_s:.3f},{track.length_s:.3f}"]
    is_plain = place.isprintable() and (player == "mpv" or not re.search(r"[#?%\[\]]|^[^/\\]{2,}:", place))
    location = _not_a_comment(place) if is_plain or _ADDRESS.match(place) else _as_address(place)
    if not track.cue:
        return [location]
    end_s = track.cue.from_s + (track.length_s or 0)
    return [f"#EXTVLCOPT:start-time={track.cue.from_s:.3f}", f"#EXTVLCOPT:stop-time={end_s:.3f}", location]


def _not_a_comment(place: str) -> str:
    return f"./{place}" if re.match(r"[#\s]", place) else place


def _as_address(place: str) -> str:
    """Return a path with its odd characters escaped: as a file address, unless it is relative.

    >>> _as_address("/music/C# minor.flac"), _as_address("D:\\\\Why?.mp3"), _as_address("../100%.ogg")
    ('file:///music/C%23%20minor.flac', 'file:///D:/Why%3F.mp3', '../100%25.ogg')
    """
    if _ON_WINDOWS.match(place):
        place = place.replace("\\", "/")
        return ("file:" if place.startswith("//") else "file:///") + quote(os.fsencode(place), safe="/:")
    return ("file://" if place.startswith("/") else "") + quote(os.fsencode(place))
