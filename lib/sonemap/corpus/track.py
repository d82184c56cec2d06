"""A track, and the seeded sample."""

import hashlib
import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sonemap.io import EXCERPT_S, SEPARATOR


class CuePart(NamedTuple):
    """Where a cue sheet's track lies."""

    file: str
    from_s: float
    is_exact: bool = True  # its sheet is a file that names the audio byte for byte


@dataclass(unsafe_hash=True)  # never changed once made, but a frozen one takes four times as long to make
class Track:
    """One excerpt of one file. An unknown label is an empty string."""

    path: str  # relative to the corpus, with forward slashes; a cue sheet's track is like album.cue/track0002
    genre: str = ""  # the first, if there are several
    artist: str = ""
    album: str = ""
    title: str = ""
    start_s: float | None = None  # None: the middle of the file
    duration_s: float = EXCERPT_S
    digest: str = ""  # SHA-256 of the file
    sample_key: str = ""  # decides which samples the track falls in, where the digest should not
    other_genres: tuple[str, ...] = ()
    other_artists: tuple[str, ...] = ()
    length_s: float | None = None  # of the whole track, if it is known
    replaygain_db: float | None = None  # what a player that obeys its tags adds
    cue: CuePart | None = None
    decoder: int = 1  # the last version of `audio.decode` that changed this kind of file's samples
    problem: str = ""  # what is amiss in the file, though it can be used

    @cached_property
    def key(self) -> str:
        """Name the audio, wherever the file lies."""
        excerpt = f"{self.digest} {self.start_s!r} {self.duration_s!r} {self.decoder}"
        return hashlib.blake2b(excerpt.encode(), digest_size=12).hexdigest()

    @property
    def file(self) -> str:
        """Return the path of the file that holds the audio."""
        return self.cue.file if self.cue else self.path

    def every(self, label: str) -> tuple[str, ...]:
        """Return all of the track's values for a label: none, one, or for "genre" and "artist" perhaps several."""
        first = getattr(self, label)
        return (first, *getattr(self, f"other_{label}s", ())) if first else ()

    @property
    def name(self) -> str:
        """Return "artist – title" on one line. The file's name stands in for a missing title."""
        title = self.title or self.path.rpartition("/")[2]
        artists = SEPARATOR.join((self.artist, *self.other_artists))
        return printable(f"{artists} – {title}" if artists else title)


def printable(text: str) -> str:
    """Replace control characters, and bytes of a file name that are not text.

    >>> printable("two\\nlines")
    'two lines'
    """
    if text.isprintable():
        return text
    spaced = "".join(" " if character.isspace() else character for character in text)
    return "".join(character if character.isprintable() else "�" for character in spaced)


def sample_indices(tracks: Sequence[Track], size: int | None, seed: int = 0) -> list[int]:
    """Return a seeded sample, in corpus order. Tracks keep their place in it when others come, go or are renamed."""
    if size is None or size >= len(tracks):
        return list(range(len(tracks)))
    keys = [hashlib.sha256(f"{seed} {(track.sample_key or track.digest)[:16]}".encode()).digest() for track in tracks]
    return sorted(heapq.nsmallest(size, range(len(tracks)), key=keys.__getitem__))
