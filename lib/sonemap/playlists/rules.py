"""From distances to a playlist: near the seeds, or along a path, with no artist or recording too often."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sonemap.similarity.distances import Distances

SAME_RECORDING = 0.05  # root-mean-square difference of timbre at 80 dB; docs/playlists.md gives the evidence


@dataclass(frozen=True, eq=False)
class Rules:
    """What a playlist may hold."""

    artists: Sequence[int]
    copies: Callable[[int], set[int]]  # a track, and others that are the same recording
    per_artist: int = 2  # 0 for no cap
    seeds_listed: bool = False  # if so, they count towards the cap
    excluded: frozenset[int] = frozenset()


def sound_the_same(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Mark the pairs of timbre profiles that are one recording, shape (len(these), len(those))."""
    squared = np.vecdot(these, these)[:, None] + np.vecdot(those, those) - 2 * these @ those.T
    return squared < SAME_RECORDING**2 * these.shape[1]


def find_copies(timbre: np.ndarray | None, songs: Sequence[object]) -> Callable[[int], set[int]]:
    """Return a function from a track to all that sound the same, or have the same entry in `songs`."""
    by_song: dict[object, set[int]] = {}
    for track, song in enumerate(songs):
        by_song.setdefault(song, set()).add(track)

    @cache
    def copies(track: int) -> set[int]:
        if timbre is None:
            return by_song[songs[track]]
        alike = sound_the_same(timbre[[track]], timbre)
        return by_song[songs[track]].union(np.flatnonzero(alike).tolist())

    return copies


def fill(rankings: Iterable[Iterable[int]], seeds: Sequence[int], rules: Rules) -> list[int]:
    """Take from each ranking in turn the first track that the rules allow. Stop early if one has none."""
    barred, songs = set(rules.excluded).union(*map(rules.copies, seeds)), []
    counts = Counter(rules.artists[seed] for seed in seeds if rules.seeds_listed)
    for ranking in rankings:
        allowed = (t for t in ranking if t not in barred and counts[rules.artists[t]] < (rules.per_artist or np.inf))
        if (song := next(allowed, None)) is None:
            break
        barred |= rules.copies(song)
        counts[rules.artists[song]] += 1
        songs.append(song)
    return songs


def near(distance: np.ndarray, seeds: Sequence[int], n: int, rules: Rules) -> list[int]:
    """Return the `n` allowed tracks with the smallest `distance`, nearest first, without the seeds."""
    ranking = _ranked(distance)
    return fill((ranking for _ in range(n)), seeds, rules)


def path(distances: Distances, start: int, end: int, n: int, rules: Rules) -> list[int]:
    """Return `n` tracks that lead from `start` to `end`, without those two.

    Stop k aims at the share t = k / (n + 1) of the way. It minimises (1 - t) d(start) + t d(end), which keeps it near
    the line between the two, plus how far d(start) - d(end) is from its value at that share.
    """
    from_start, from_end = distances.rows([start, end])
    progress = from_start - from_end
    reach = np.delete(progress, [start, end])
    if not len(reach):
        return []
    shares = np.arange(1, min(n, len(reach)) + 1) / (min(n, len(reach)) + 1)
    aims = reach.min() + shares * np.ptp(reach)
    costs = ((1 - t) * from_start + t * from_end + np.abs(progress - aim) for t, aim in zip(shares, aims, strict=True))
    return sorted(fill(map(_ranked, costs), [start, end], rules), key=progress.__getitem__)


def smooth_order(points: np.ndarray) -> list[int]:
    """Return an order of the points, from the first, with a small sum of squared steps.

    With loudness and dynamic range as the coordinates, this is the ordering that the level paper suggests. It starts
    from the given order and reverses stretches of it for as long as that helps (2-opt).

    Parameters
    ----------
    points : np.ndarray, shape (n_songs, n_coordinates)

    Returns
    -------
    list of int

    Examples
    --------
    >>> smooth_order(np.array([[0.0], [3.0], [1.0], [2.0]]))
    [0, 2, 3, 1]
    """
    n = len(points)
    order, improved = np.arange(n), True
    while improved:
        improved = False
        for i in range(1, n - 1):
            p = points[order]
            steps = np.square(np.diff(p, axis=0)).sum(axis=1)
            gains = steps[i - 1] - np.square(p[i:] - p[i - 1]).sum(axis=1)
            gains[:-1] += steps[i:] - np.square(p[i + 1 :] - p[i]).sum(axis=1)
            if gains.max() > 1e-6:
                stretch = slice(i, i + gains.argmax() + 1)
                order[stretch], improved = order[stretch][::-1], True
    return order.tolist()


def _ranked(costs: np.ndarray) -> Iterator[int]:
    """Yield every index, cheapest first. Few are usually needed, so all but the first 64 are sorted only on demand."""
    order = np.argpartition(costs, min(64, len(costs) - 1))
    for part in (order[:64], order[64:]):
        yield from part[np.argsort(costs[part])].tolist()
