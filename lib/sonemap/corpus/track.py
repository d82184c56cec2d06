"""A track, a list of them as found on disk, and the seeded sample."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

LABELS = ("genre", "artist", "album", "title")
EXCERPT_S = 30.0
MAX_EXCERPT_S = 3600.0
DECODER_VERSION = 1  # raise it when a change to `audio.decode` changes the samples


@dataclass(slots=True)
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
    lot: str = ""  # decides which samples the track falls in, where the digest should not
    _key: str = field(default="", repr=False, compare=False)

    @property
    def key(self) -> str:
        """Name the audio, wherever the file lies."""
        if not self._key:
            excerpt = f"{self.digest} {self.start_s!r} {self.duration_s!r} {DECODER_VERSION}"
            self._key = hashlib.blake2b(excerpt.encode(), digest_size=12).hexdigest()
        return self._key

    @property
    def name(self) -> str:
        """Return "artist – title" on one line. The file's name stands in for a missing title."""
        title = self.title or self.path.rpartition("/")[2]
        return printable(f"{self.artist} – {title}" if self.artist else title)


@dataclass
class Listing:
    """The tracks that a source names, before any is analysed."""

    name: str
    root: Path
    tracks: list[Track]
    labels_from: str
    use_tags: bool = False
    skipped: dict[str, str] = field(default_factory=dict)  # path: cause
    stamps: dict[str, str] = field(default_factory=dict)  # path: what changes whenever the file does
    shipped: Path | None = None
    default_sample: int | None = None


def printable(text: str) -> str:
    """Replace control characters, and bytes of a file name that are not text.

    >>> printable("two\\nlines")
    'two lines'
    """
    return text if text.isprintable() else "".join(c if c.isprintable() else " " if c.isspace() else "�" for c in text)


def sample_indices(tracks: Sequence[Track], size: int | None, seed: int = 0) -> list[int]:
    """Return a seeded sample, in corpus order. Tracks keep their place in it when others come, go or are renamed."""
    if size is None or size >= len(tracks):
        return list(range(len(tracks)))
    lots = [hashlib.sha256(f"{seed} {(track.lot or track.digest)[:16]}".encode()).digest() for track in tracks]
    return sorted(heapq.nsmallest(size, range(len(tracks)), key=lots.__getitem__))


def merge_spellings(tracks: Sequence[Track]) -> None:
    """Give genres and artists that differ only in letter case their commonest spelling."""
    for label in ("genre", "artist"):
        counts = Counter(getattr(track, label) for track in tracks)
        best = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
        if len(best) < len(counts):
            for track in tracks:
                setattr(track, label, best[getattr(track, label).casefold()])
