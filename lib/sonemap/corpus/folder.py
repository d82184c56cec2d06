"""Finding the tracks in a folder of audio, as people really keep one."""

import errno
import os
import stat
import zlib
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from sonemap.corpus.collection import Corpus
from sonemap.corpus.paths import locate
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.io.labels import read_labels

HAS_CHANGE_TIME = os.name != "nt"  # on Windows, st_ctime is when a file was created
AUDIO_SUFFIXES = tuple(
    f".{suffix}"
    for group in (
        "mp3 mp2 mp1 mpa mpga m2a m4a m4b m4p m4r mp4 3gp 3ga aac adts alac flac ogg oga opus spx wma asf xwma",
        "wav wave w64 rf64 bwf aif aiff aifc afc au snd caf voc sph nist sox ircam 8svx mka webm weba",
        "ape wv mpc mpp mp+ tta tak shn osq rka bonk qoa vqf dsf dff dsdiff wsd",
        "ac3 eac3 ec3 dts dtshd thd mlp aob amr awb ra rm oma omg aa3",
        "ofr la aa aax mid midi mod s3m xm it",  # music that cannot be decoded, and is therefore named as skipped
    )
    for suffix in group.split()
)
_CLUTTER = ("._", ".Trash", ".git", ".AppleDouble", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def walk(root: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return a stamp for each file under `root`, and the cause for each audio file or folder that cannot be read.

    Links to folders are followed, after the real folders, unless they lead somewhere already seen or back up the tree.
    """
    stamps, skipped = {}, {}
    seen = set(root.parents)  # by real path, since some drives give every folder the same inode number
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        real = (root / folder).resolve()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            skipped[folder or "."] = f"cannot be read ({error.strerror})"
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith(_CLUTTER):
                continue
            try:
                status = entry.stat()
                if stat.S_ISREG(status.st_mode):
                    stamps[path] = stamp(entry, status)
                    continue
            except OSError as error:
                if is_audio(path) and error.errno != errno.ELOOP:
                    skipped[path] = f"cannot be read ({error.strerror})"
                continue
            if stat.S_ISDIR(status.st_mode) and entry.is_symlink():
                folders.append(path + "/")
            elif stat.S_ISDIR(status.st_mode):
                folders.appendleft(path + "/")
            elif is_audio(path):
                skipped[path] = "not a regular file"
    return dict(sorted(stamps.items())), skipped


def stamp(path: os.PathLike, status: os.stat_result) -> str:
    """Return what changes whenever a file does, even if a tagger puts its modification time back."""
    if HAS_CHANGE_TIME:
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with Path(path).open("rb") as file:  # tags lie at either end
        start = file.read(8192)
        file.seek(max(status.st_size - 8192, 0))
        return f"{status.st_size} {status.st_mtime_ns} {zlib.crc32(start + file.read())}"


def is_audio(path: str) -> bool:
    return path.lower().endswith(AUDIO_SUFFIXES)


def is_cue_sheet(path: str) -> bool:
    return path[-4:].lower() == ".cue"


def labels_file(paths: Collection[str]) -> str | None:
    return next((path for path in paths if path.lower() == "tracks.csv"), None)


def as_audio_folder(empty: Corpus, paths: Collection[str], *, genre_from_folders: bool = False) -> Corpus:
    """List a folder's tracks. A label comes from ``tracks.csv``, or else the top folder if asked, or else tags."""
    tracks, absent, sources = {path: Track(path) for path in paths if is_audio(path)}, dict[str, str](), []
    if name := labels_file(paths):
        columns, listed, absent = tracks_listed(empty.root / name, paths)
        sources.append(f"{name} (columns {', '.join(columns)})")
        if unlisted := tracks.keys() - listed.keys():
            sources[0] += f", which leaves out {len(unlisted)} of the files"
        tracks |= listed
    if genre_from_folders:
        sources.append("top folders (genre)")
        for path, track in tracks.items():
            if "/" in path and not track.genre:
                tracks[path] = replace(track, genre=path.partition("/")[0])
    return replace(
        empty.without(absent),
        tracks=[tracks[path] for path in sorted(tracks)],
        labels_from=", then ".join([*sources, "tags"]),
    )


def tracks_listed(file: Path, paths: Collection[str]) -> tuple[list[str], dict[str, Track], dict[str, str]]:
    """Match the rows of a ``tracks.csv`` to files. Return its columns, its tracks, and why other rows are skipped."""
    tracks, first_rows, absent = dict[str, Track](), dict[str, int](), {}
    try:
        columns, rows = read_labels(file)
        located = locate([values["path"] for values in rows.values()], paths, file.parent)
        for (row, values), path in zip(rows.items(), located, strict=True):
            if path is None:
                absent[values["path"]] = f"named in row {row} of {file.name}, but there is no such file"
                continue
            track = replace(Track(**values), path=path)
            if tracks.setdefault(path, track) != track:
                raise SonemapError(f"rows {first_rows[path]} and {row} give {path} different values; keep one")
            first_rows.setdefault(path, row)
        if rows and not tracks:
            row = min(rows)
            raise SonemapError(
                f"none of its files is there (row {row}: {rows[row]['path']}); paths start at its folder"
            )
    except SonemapError as error:
        raise SonemapError(f"{file}: {error}") from None
    return columns, tracks, absent
