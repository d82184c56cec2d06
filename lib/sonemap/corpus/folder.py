"""Finding the tracks in a folder of audio, as people really keep one."""

import errno
import os
import stat
from collections import deque
from pathlib import Path

from sonemap.corpus.analysis import unreadable
from sonemap.corpus.track import Listing, Track

AUDIO_SUFFIXES = tuple(
    f".{suffix}"
    for group in (
        "mp3 mp2 m4a m4b m4p mp4 aac alac flac ogg oga opus wma wav wave w64",
        "aif aiff aifc au snd caf mka webm ape wv mpc tta ac3 dsf",
    )
    for suffix in group.split()
)
_CLUTTER = ("._", ".Trash", ".git", ".AppleDouble", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def walk(root: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return a stamp for each file under `root`, and the cause for each audio file or folder that cannot be read.

    Links to folders are followed, after the real folders, unless they lead somewhere already seen or back up the tree.
    """
    stamps, skipped = {}, {}
    seen = {(status.st_dev, status.st_ino) for status in map(os.stat, root.parents)}
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        try:
            status = (root / folder).stat()
            if (status.st_dev, status.st_ino) in seen:
                continue
            seen.add((status.st_dev, status.st_ino))
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            skipped[folder or "."] = unreadable(error)
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith(_CLUTTER):
                continue
            try:
                status = entry.stat()
            except OSError as error:
                if is_audio(path) and error.errno != errno.ELOOP:
                    skipped[path] = unreadable(error)
                continue
            if stat.S_ISREG(status.st_mode):
                stamps[path] = stamp(status)
            elif stat.S_ISDIR(status.st_mode):
                (folders.append if entry.is_symlink() else folders.appendleft)(path + "/")
            elif is_audio(path):
                skipped[path] = "not a regular file"
    return stamps, skipped


def stamp(status: os.stat_result) -> str:
    """Return what changes whenever a file does, even if a tagger puts its modification time back."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_audio(path: str) -> bool:
    return path.lower().endswith(AUDIO_SUFFIXES)


def list_audio(found: Listing, *, genre_from_folders: bool = False) -> None:
    """Fill in a listing's tracks. A label comes from ``tracks.csv``, or else the top folder if asked, or else tags."""
    tracks = {path: Track(path) for path in found.stamps if is_audio(path)}
    sources = ["top folders (genre)"] * genre_from_folders + ["tags"]
    if name := next((path for path in found.stamps if path.lower() == "tracks.csv"), None):
        from sonemap.io.labels import read_sheet

        sheet = read_sheet(found.root / name, found.stamps)
        unlisted = len(tracks.keys() - sheet.tracks.keys())
        sources.insert(0, sheet.description + (f", which leaves out {unlisted} of the files" if unlisted else ""))
        tracks |= sheet.tracks
        found.skipped = sheet.absent | found.skipped
    if genre_from_folders:
        for path, track in tracks.items():
            track.genre = track.genre or (path.partition("/")[0] if "/" in path else "")
    found.tracks, found.labels_from, found.use_tags = list(tracks.values()), ", then ".join(sources), True
