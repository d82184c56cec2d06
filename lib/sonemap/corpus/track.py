"""A track, and the seeded sample."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sonemap.io import EXCERPT_S

DECODER_VERSION = 1  # raise it when a change to `audio.decode` changes the samples


@dataclass(frozen=True)
class Track:
    """One excerpt of one file. An unknown label is an empty string."""

    path: str  # relative to the corpus, with forward slashes
    genre: str = ""
    artist: str = ""
    album: str = ""
    title: str = ""
    start_s: float | None = None  # None: the middle of the file
    duration_s: float = EXCERPT_S
    digest: str = ""  # SHA-256 of the file
    sample_key: str = ""  # decides which samples the track falls in, where the digest should not

    @cached_property
    def key(self) -> str:
        """Name the audio, wherever the file lies."""
        excerpt = f"{self.digest} {self.start_s!r} {self.duration_s!r} {DECODER_VERSION}"
        return hashlib.blake2b(excerpt.encode(), digest_size=12).hexdigest()

    @property
    def name(self) -> str:
        """Return "artist – title" on one line. The file's name stands in for a missing title."""
        title = self.title or self.path.rpartition("/")[2]
        return printable(f"{self.artist} – {title}" if self.artist else title)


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


def with_one_spelling(tracks: list[Track]) -> list[Track]:
    """Give genres and artists that differ only in letter case their commonest spelling."""
    for label in ("genre", "artist"):
        counts = Counter(getattr(track, label) for track in tracks)
        commonest = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
        if len(commonest) < len(counts):
            tracks = [replace(track, **{label: commonest[getattr(track, label).casefold()]}) for track in tracks]
    return tracks
