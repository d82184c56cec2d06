"""The model for time-varying sounds (Glasberg and Moore 2002)."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import soxr

from sonemap import checks
from sonemap.hearing.course import CAM_STEP, CAMS, CURVES, Loudness
from sonemap.hearing.ear import FIELDS, REFERENCE_PA, at_the_ears, check_pressure, filtered_frames
from sonemap.hearing.excitation import FilterBank, excitation, filter_bank
from sonemap.hearing.scales import erb_hz
from sonemap.hearing.specific import specific_loudness
from sonemap.hearing.stationary import THRESHOLD_SONE

RATE, HOP, DFT_SIZE = 32000, 32, 2048
WINDOWS = {2048: (20, 80), 1024: (80, 500), 512: (500, 1250), 256: (1250, 2540), 128: (2540, 4050), 64: (4050, 15000)}
SHORT_TERM, LONG_TERM = (0.045, 0.02), (0.01, 0.0005)  # attack and release, per millisecond
MERGE_ERB = 0.25
STRETCH_MS = 10_000  # that are worked on at a time
REACH_MS = 100  # a frame depends on no sample that is further away: half the ear's filter, and half the longest window
DECAY_MS = 1000  # in which short-term loudness falls below the threshold from any level

Piece = tuple[np.ndarray, float]  # pressure at the two ears, shape (2, n_samples), and its sample rate


def time_varying_loudness(
    pressure_pa: np.ndarray, sample_rate: float, *, field: str = "free", merge_bins: bool = True, specific: bool = False
) -> Loudness:
    """Return instantaneous, short-term and long-term loudness.

    Each millisecond, six Hann windows from 2 to 64 ms give one spectrum, and I = 0.25 Cam × Σ N' over 149
    filters and both ears, with no inhibition between them.
    Two smoothers follow, each y += a (x - y), with a larger a while the loudness rises.

    Parameters
    ----------
    pressure_pa : np.ndarray, shape (n_samples,) or (2, n_samples)
        Sound pressure in pascals: the same at both ears, or at each. See `calibrate`.
    sample_rate : float
        In Hz. The model resamples to 32 kHz.
    field : {"free", "diffuse", "eardrum"}
        Where the pressure was measured.
    merge_bins : bool
        Short windows give a smooth spectrum, so by default one component stands for the bins within a quarter of an
        ERB. Loudness stays within 1 % of that from all 959 bins, which False uses.
    specific : bool
        Keep the specific loudness too, which takes 0.6 MB for each second.

    Returns
    -------
    Loudness
        ``instantaneous``, ``short_term`` and ``long_term``, in sone at two ears, for each millisecond of ``time_s``.
        They run past the end of the sound, until the short-term loudness is below the threshold of hearing.

    Raises
    ------
    SonemapError
        If the sound has more than two channels, is empty or not finite, or is above 160 dB SPL.

    Examples
    --------
    >>> tone = 0.002 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(32000) / 32000)  # 40 dB SPL
    >>> print(time_varying_loudness(tone, 32000).short_term[500].round(2))
    1.07
    """
    checks.choice(field, "field", FIELDS)
    ears = at_the_ears(pressure_pa, sample_rate)
    check_pressure(np.abs(ears).max())
    pieces = ((ears[:, start : start + RATE], sample_rate) for start in range(0, ears.shape[1], RATE))
    stretches = list(loudness_in_stretches(pieces, field, bool(merge_bins), bool(specific)))

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(stretch, name) for stretch in stretches])

    curves = {name: joined(name) for name in (*CURVES, "time_s")}
    return Loudness(**curves, duration_s=stretches[-1].duration_s, specific=joined("specific") if specific else None)


def loudness_in_stretches(
    pieces: Iterable[Piece], field: str, merge_bins: bool = True, specific: bool = False
) -> Iterator[Loudness]:
    """Yield `time_varying_loudness` ten seconds at a time. Only the last stretch knows the sound's duration."""
    short_term = long_term = np.zeros(1)
    for start_ms, pressure, duration_s in _stretches(pieces):
        left, right = pressure
        patterns = _specific_loudness(left, field, merge_bins)
        patterns += patterns if np.array_equal(left, right) else _specific_loudness(right, field, merge_bins)
        patterns = patterns[REACH_MS if start_ms else 0 :]
        is_last = math.isfinite(duration_s)
        patterns = np.pad(patterns, [(0, DECAY_MS), (0, 0)]) if is_last else patterns[:STRETCH_MS]

        time_s = (start_ms + np.arange(len(patterns))) / 1000
        instantaneous = CAM_STEP * patterns.sum(axis=1, dtype=float)
        short_term = _smooth(instantaneous, short_term[-1], *SHORT_TERM)
        long_term = _smooth(short_term, long_term[-1], *LONG_TERM)
        n = np.flatnonzero((time_s < duration_s) | (short_term >= THRESHOLD_SONE))[-1] + 1
        kept = patterns[:n] if specific else None
        yield Loudness(instantaneous[:n], short_term[:n], long_term[:n], time_s[:n], duration_s, kept)


def _stretches(pieces: Iterable[Piece]) -> Iterator[tuple[int, np.ndarray, float]]:
    """Yield each stretch's start, its pressure with `REACH_MS` on either side, and for the last the whole duration."""
    held, start_ms, n_samples = np.zeros((2, 0)), 0, 0
    for samples in _at_32_khz(pieces):
        held, n_samples = np.hstack([held, samples]), n_samples + samples.shape[1]
        while held.shape[1] >= (needed := HOP * (STRETCH_MS + REACH_MS * (2 if start_ms else 1))):
            yield start_ms, held[:, :needed], math.inf
            held, start_ms = held[:, needed - 2 * HOP * REACH_MS :], start_ms + STRETCH_MS
    yield start_ms, np.pad(held, [(0, 0), (0, HOP * REACH_MS)]), max(n_samples, 1) / RATE


def _at_32_khz(pieces: Iterable[Piece]) -> Iterator[np.ndarray]:
    for rate, group in itertools.groupby(pieces, lambda piece: piece[1]):
        resampler = soxr.ResampleStream(rate, RATE, 2, dtype="float64")
        for samples, _ in group:
            yield resampler.resample_chunk(np.ascontiguousarray(samples.T, float)).T
        yield resampler.resample_chunk(np.zeros((0, 2)), last=True).T


def _specific_loudness(pressure_pa: np.ndarray, field: str, merge_bins: bool) -> np.ndarray:
    """Return N' at one ear, shape (n_milliseconds, 149)."""
    bank, transforms = _analysis(merge_bins)
    patterns = []
    for block in filtered_frames(pressure_pa, RATE, length=DFT_SIZE, hop=HOP, pad=DFT_SIZE // 2, field=field):
        block = block.astype(np.float32)
        parts = []
        for length, basis in transforms.items():
            start = (DFT_SIZE - length) // 2  # all windows share a centre
            parts.append(basis @ block[:, start : start + length].T)
        squares = np.concatenate(parts) ** 2
        power = squares[0::2] + squares[1::2]
        patterns.append(specific_loudness(excitation(power, bank), bank)[0])
    return np.hstack(patterns).T


@cache
def _analysis(merge_bins: bool) -> tuple[FilterBank, dict[int, np.ndarray]]:
    """Return the filters and, for each window, the rows (cosine, sine, cosine...) of its scaled DFT."""
    bins = np.fft.rfftfreq(DFT_SIZE, 1 / RATE)
    frequencies, transforms = [], {}
    for length, (low, high) in WINDOWS.items():
        left, groups = bins[(bins > low) & (bins <= high)], []
        while len(left):
            width_hz = min(MERGE_ERB * float(erb_hz(left[0])), 0.5 * RATE / length) if merge_bins else 0
            group, left = np.split(left, [max(1, int(width_hz / bins[1]))])
            groups.append((group.mean(), len(group)))
        centres, counts = np.array(groups).T
        window = np.hanning(length + 1)[:-1]
        phase = 2 * np.pi * np.outer(centres, np.arange(length)) / RATE
        gain = np.sqrt(2 * counts / (DFT_SIZE * window @ window)) / REFERENCE_PA
        basis = np.stack([np.cos(phase), np.sin(phase)], axis=1) * window * gain[:, None, None]
        transforms[length] = basis.reshape(-1, length).astype(np.float32)
        frequencies.append(centres)
    return filter_bank(np.concatenate(frequencies), CAMS), transforms


def _smooth(loudness: np.ndarray, current: float, attack: float, release: float) -> np.ndarray:
    smoothed, current = [], float(current)
    for value in loudness.tolist():
        rate = attack if value > current else release
        current += rate * (value - current)
        smoothed.append(current)
    return np.array(smoothed)
