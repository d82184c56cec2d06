"""Matching a folder's cue sheets to its audio files, which have often been encoded or renamed since the rip."""

import os
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sonemap.corpus.folder import is_audio, is_cue_sheet
from sonemap.io.cue import CueTrack, read_cue_sheet


class CueAlbum(NamedTuple):
    sheet: str  # the name of the file that holds it
    tracks: Sequence[CueTrack]
    is_exact: bool = False  # the sheet is a file that names the audio byte for byte, as MPD needs


@lru_cache(maxsize=8)
def cue_albums(folder: Path, _stamp: str) -> dict[str, CueAlbum]:
    """Return the sheet of each audio file that has one, by name. A sheet's tracks belong to one file only."""
    names = sorted(file.name for file in folder.iterdir() if not file.name.startswith("._"))
    audio, found = list(filter(is_audio, names)), []
    for sheet in filter(is_cue_sheet, names):
        try:
            content = (folder / sheet).read_bytes() if (folder / sheet).is_file() else b""
        except OSError as error:
            raise OSError(error.errno, f"{sheet}: {error.strerror}") from None
        tracks = read_cue_sheet(content)
        files = {track.file for track in tracks} or {""}
        for named in files:
            if file := _file_named(named, audio) or (len(files) == 1 and _file_beside(sheet, audio)):
                is_exact = named == file and os.fsencode(file) in content
                found.append((file, CueAlbum(sheet, [track for track in tracks if track.file == named], is_exact)))
    return dict(sorted(found, key=lambda pair: (bool(pair[1].tracks), pair[1].is_exact)))  # the last for a file wins


def _file_named(named: str, audio: Sequence[str]) -> str | None:
    """Try the name as it is, then regardless of case and folders, then of the suffix too."""
    likely = (file for plain in (str, _name, _stem) for file in audio if plain(file) == plain(named))
    return next(likely, None) if named else None


def _file_beside(sheet: str, audio: Sequence[str]) -> str | None:
    """Return the file that has the sheet's own name, or else the only one there is."""
    same_name = (file for file in audio if _stem(sheet) in (_stem(file), _name(file)))
    return next(same_name, audio[0] if len(audio) == 1 else None)


def _name(file: str) -> str:
    return unicodedata.normalize("NFC", file.replace("\\", "/").rpartition("/")[2]).casefold()


def _stem(file: str) -> str:
    return _name(file).rpartition(".")[0]
