"""Finding the music in a track whose middle is a gap: the silence or hiss before a hidden song.

A gap is ten seconds or more that lie 40 dB under the track's loud passages, or 15 dB under them and steady.
"""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from sonemap.io import EXCERPT_S, audio, stream
from sonemap.waveform import frames

BLOCK_S = 0.05  # short enough for notes to show as changes of level, which hiss lacks
SHORTEST_GAP_S, SHORTEST_MUSIC_S = 10, 6
TOLERATED_S = 5  # of gap in an excerpt
SILENCE_DB, HISS_DB, STEADY_DB = 40, 15, 2
LOUD_DBFS = -10  # stands for a track's loud passages until it has been heard in full

Span = tuple[float, float]  # start and end, in seconds


def music_beside_gaps(path: Path, tracks: Sequence[Span]) -> list[Span | None]:
    """For each track of a file whose central excerpt would lie in a gap, return its longest stretch of music.

    A few seconds of each excerpt are decoded. The whole file is, only if one of those might be a gap.
    """
    doubtful = [end - start > EXCERPT_S and _might_be_a_gap(path, (start + end) / 2) for start, end in tracks]
    if not any(doubtful):
        return [None] * len(tracks)
    levels = _levels_dbfs(frame for _, frame in stream.frames(path, 0, []))
    return [_music(levels, track) if doubt else None for track, doubt in zip(tracks, doubtful, strict=True)]


def _might_be_a_gap(path: Path, middle_s: float) -> bool:
    """Listen here and there in the excerpt: a moment settles most cases. Seeking is not exact, and need not be."""
    with stream.opened(path) as (container, first):
        for at_s in middle_s + np.linspace(-EXCERPT_S / 2, EXCERPT_S / 2 - 1, 4):
            try:
                container.seek(int(at_s / first.time_base) + (first.start_time or 0), stream=first)
                decoded = itertools.islice(container.decode(first), 2, None)  # a decoder takes a frame or two to settle
                if _levels_dbfs(_lasting(decoded, BLOCK_S))[0].max(initial=-np.inf) > LOUD_DBFS - HISS_DB:
                    continue
                levels = _levels_dbfs(_lasting(decoded, 1))
            except (av.FFmpegError, OSError):
                return True
            if not levels.size or _is_gap(levels, LOUD_DBFS):
                return True
    return False


def _lasting(decoded: Iterable[Any], duration_s: float) -> Iterable[Any]:
    heard_s = 0.0
    for frame in decoded:
        yield frame
        heard_s += frame.samples / frame.sample_rate
        if heard_s >= duration_s:
            return


def _levels_dbfs(decoded: Iterable[Any]) -> np.ndarray:
    """Return two levels for each whole block, shape (2, n_blocks): of the samples, and of their differences.

    The second leaves out rumble, which would make even hiss look unsteady.
    """
    powers, left = [np.zeros((2, 0))], np.zeros((2, 0), np.float32)
    for samples, rate in audio.channels(decoded):
        size = round(BLOCK_S * rate) * samples.shape[1]
        with np.errstate(invalid="ignore", over="ignore"):  # such samples are refused when they are analysed
            changes = np.diff(samples, axis=0, prepend=samples[:1])
            left = np.hstack([left, [samples.ravel(), changes.ravel()]])
            blocks = frames(left, size, size)
            powers.append(np.vecdot(blocks, blocks) / size)
        left = left[:, blocks[0].size :]
    return 10 * np.log10(np.nan_to_num(np.hstack(powers)) + 1e-12)


def _is_gap(levels: np.ndarray, loud_dbfs: float) -> np.ndarray:
    """Judge stretches of both levels, which run along the last axis. Percentiles let a record's crackle pass."""
    (_, least_change), (level, most_change) = np.percentile(levels, [10, 90], axis=-1)
    is_steady = most_change - least_change < STEADY_DB
    return (level < loud_dbfs - SILENCE_DB) | ((level < loud_dbfs - HISS_DB) & is_steady)


def _music(levels: np.ndarray, track: Span) -> Span | None:
    first, last = (round(time_s / BLOCK_S) for time_s in track)
    levels, second = levels[:, first:last], round(1 / BLOCK_S)
    n_blocks = levels.shape[1]
    if n_blocks <= EXCERPT_S * second:
        return None
    loud_dbfs = np.sort(levels[0])[-3 * second]
    in_gap = np.zeros(n_blocks, bool)
    hop = second // 4
    for start in hop * np.flatnonzero(_is_gap(frames(levels, SHORTEST_GAP_S * second, hop), loud_dbfs)):
        in_gap[start + second : start + (SHORTEST_GAP_S - 1) * second] = True  # either end may hold a little music
    in_excerpt = np.abs(np.arange(n_blocks) - n_blocks / 2) < EXCERPT_S / 2 * second
    if np.count_nonzero(in_gap & in_excerpt) <= TOLERATED_S * second:
        return None
    stretches = np.flatnonzero(np.diff(in_gap, prepend=True, append=True)).reshape(-1, 2)
    start_s, end_s = (first + stretches[np.diff(stretches).argmax()]) * BLOCK_S
    if end_s - start_s < SHORTEST_MUSIC_S:
        return None
    return max(float(start_s), track[0]), min(float(end_s), track[1])
