"""From distances to a playlist: near the seeds, or along a path, with no artist or recording too often."""

import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sonemap.similarity.distances import Distances


@dataclass(frozen=True, eq=False)
class Rules:
    """What a playlist may hold."""

    artists: Sequence[Collection[str]]  # of each track
    copies: Callable[[int], set[int]]  # from a track to others that are the same recording
    per_artist: int = 2  # 0 for no cap
    seeds_listed: bool = False  # if so, they count towards the cap
    excluded: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False)
class Duration:
    """How long the songs are to last in all."""

    lengths_s: np.ndarray  # of each track
    aim_s: float
    slack_s: float  # either way


def fill(
    rankings: Iterable[Iterable[int]], seeds: Sequence[int], rules: Rules, duration: Duration | None = None
) -> list[int]:
    """Take from each ranking in turn the first track that the rules allow. Stop if one has none, or time is up."""
    taken, songs, left_s = set(seeds), list[int](), duration.aim_s if duration else np.inf
    counts, at_their_cap = dict[str, int](), set[str]()

    def count(track: int) -> None:
        for artist in rules.artists[track]:
            counts[artist] = counts.get(artist, 0) + 1
            if counts[artist] == rules.per_artist:
                at_their_cap.add(artist)

    for seed in seeds if rules.seeds_listed else ():
        count(seed)

    def is_allowed(track: int) -> bool:
        if track in taken or track in rules.excluded or not at_their_cap.isdisjoint(rules.artists[track]):
            return False
        if duration and duration.lengths_s[track] > left_s + duration.slack_s:
            return False
        return taken.isdisjoint(rules.copies(track))

    for ranking in rankings:
        if (song := next(filter(is_allowed, ranking), None)) is None:
            break
        taken.add(song)
        songs.append(song)
        count(song)
        if duration and (left_s := left_s - duration.lengths_s[song]) <= duration.slack_s:
            break
    return songs


def near(
    distance: np.ndarray, seeds: Sequence[int], n: int, rules: Rules, duration: Duration | None = None
) -> list[int]:
    """Return up to `n` allowed tracks with the smallest `distance`, nearest first, without the seeds."""
    ranking = _ranked(distance)
    return fill((ranking for _ in range(n)), seeds, rules, duration)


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


def path_lasting(distances: Distances, start: int, end: int, most: int, rules: Rules, duration: Duration) -> list[int]:
    """Return the `path` that comes closest to a duration, among those with up to `most` stops, and about enough."""

    @cache
    def lasts_s(n: int) -> float:
        return duration.lengths_s[path(distances, start, end, n, rules)].sum()

    counts = range(1, min(most, len(distances)) + 1)
    enough = bisect.bisect_left(counts, duration.aim_s, key=lasts_s)
    best = min(counts[max(enough - 3, 0) : enough + 3], key=lambda n: abs(lasts_s(n) - duration.aim_s))
    return path(distances, start, end, best, rules)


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
