"""Finding the tracks that are one recording, by their timbre at 80 dB. docs/playlists.md gives the evidence."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sonemap.corpus.track import Track
from sonemap.playlists.profile import SIZES

SAME_RECORDING, SAME_IF_NAMED_ALIKE = 0.05, 0.12  # root-mean-square differences
SAME_LENGTH_S = 2


class Copies:
    """Which tracks are one recording, among those that a playlist considers.

    Those are few, so a track's timbre is read when it comes up, and compared with the seeds and earlier candidates.
    """

    def __init__(
        self, tracks: Sequence[Track], timbre_of: Callable[[Sequence[int]], np.ndarray], seeds: Sequence[int] = ()
    ) -> None:
        self._tracks, self._timbre_of = tracks, timbre_of
        self._copies: dict[int, set[int]] = {}
        self._order: list[int] = []  # the track in each row of the timbre so far
        self._timbre = np.empty((len(tracks), SIZES["timbre"]), np.float32)
        if seeds:
            self._read(seeds)

    def of(self, track: int) -> set[int]:
        """Return a track's copies among those that have been considered."""
        if track not in self._copies:
            self.consider([track])
        return self._copies[track]

    def consider(self, tracks: Sequence[int]) -> None:
        """Compare some new tracks with each other, and with all before them."""
        first_new = len(self._order)
        self._read(tracks)
        timbre = self._timbre[: len(self._order)]
        for earlier, later, difference in _close_pairs(timbre, SAME_IF_NAMED_ALIKE, first_new):
            a, b = self._order[earlier], self._order[later]
            if difference < SAME_RECORDING or _named_alike(self._tracks[a], self._tracks[b]):
                self._copies[a].add(b)
                self._copies[b].add(a)

    def _read(self, tracks: Sequence[int]) -> None:
        self._timbre[len(self._order) : len(self._order) + len(tracks)] = self._timbre_of(tracks)
        self._order += tracks
        self._copies |= {track: set() for track in tracks}


def same_excerpts(tracks: Sequence[Track]) -> Callable[[int], set[int]]:
    """Return what stands in for `Copies.of` where there are no profiles."""
    by_key: dict[str, set[int]] = {}
    for at, track in enumerate(tracks):
        by_key.setdefault(track.key, set()).add(at)
    return lambda at: by_key[tracks[at].key]


def same_recordings(timbre: np.ndarray) -> list[tuple[int, int]]:
    """Return every pair of tracks that sound the same, each as the earlier track and the later."""
    return sorted((earlier, later) for earlier, later, _ in _close_pairs(timbre, SAME_RECORDING))


def _close_pairs(timbre: np.ndarray, limit: float, first_new: int = 0) -> Iterator[tuple[int, int, float]]:
    """Yield each row from `first_new` on after any earlier row that is within the limit, and their difference."""
    norms = np.vecdot(timbre, timbre)
    for first in range(first_new, len(timbre), 512):
        block, so_far = slice(first, first + 512), slice(first + 512)
        squared = (norms[block, None] + norms[so_far] - 2 * (timbre[block] @ timbre[so_far].T)) / timbre.shape[1]
        for row, earlier in np.argwhere(squared < limit**2).tolist():
            if earlier < first + row:
                yield earlier, first + row, max(squared[row, earlier], 0) ** 0.5


def _named_alike(a: Track, b: Track) -> bool:
    is_as_long = abs((a.length_s or 0) - (b.length_s or 0)) <= SAME_LENGTH_S
    is_one_song = (a.artist, a.title.casefold()) == (b.artist, b.title.casefold())
    return bool(a.artist and a.title) and is_one_song and is_as_long
