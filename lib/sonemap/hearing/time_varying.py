"""The model for time-varying sounds (Glasberg and Moore 2002)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.hearing.ear import FIELDS, REFERENCE_PA, filtered_frames
from sonemap.hearing.excitation import FilterBank, excitation, filter_bank
from sonemap.hearing.scales import LOWEST_CAM, erb_hz
from sonemap.hearing.specific import specific_loudness
from sonemap.waveform import checked, resample

RATE, HOP, DFT_SIZE = 32000, 32, 2048
WINDOWS = {2048: (20, 80), 1024: (80, 500), 512: (500, 1250), 256: (1250, 2540), 128: (2540, 4050), 64: (4050, 15000)}
CAM_STEP = 0.25
SHORT_TERM, LONG_TERM = (0.045, 0.02), (0.01, 0.0005)  # attack and release, per millisecond
MERGE_ERB = 0.25


@dataclass(frozen=True)
class Loudness:
    """Loudness in sone at two ears, one value for each millisecond."""

    instantaneous: np.ndarray
    short_term: np.ndarray
    long_term: np.ndarray


def time_varying_loudness(
    pressure_pa: np.ndarray, sample_rate: float, *, field: str = "free", merge_bins: bool = True
) -> Loudness:
    """Return instantaneous, short-term and long-term loudness.

    Each millisecond, six Hann windows from 2 to 64 ms give one spectrum, and I = 2 × 0.25 Cam × Σ N' over 149
    filters. Two smoothers follow, each y += a (x - y), with a larger a while the loudness rises.

    Parameters
    ----------
    pressure_pa : np.ndarray, shape (n_samples,)
        Sound pressure in pascals, the same at both ears. See `scale_to_peak_level`.
    sample_rate : float
        In Hz. The model resamples to 32 kHz.
    field : {"free", "diffuse", "eardrum"}
        Where the pressure was measured.
    merge_bins : bool
        Short windows give a smooth spectrum, so by default one component stands for the bins within a quarter of an
        ERB. Loudness stays within 1 % of that from all 959 bins, which False uses.

    Returns
    -------
    Loudness
        ``instantaneous``, ``short_term`` and ``long_term``, each of shape (n_milliseconds,), in sone at two ears.

    Raises
    ------
    SonemapError
        If the sound is not mono, not finite, under 1 ms long or above 160 dB SPL.

    Examples
    --------
    >>> tone = 0.002 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * np.arange(32000) / 32000)  # 40 dB SPL
    >>> print(time_varying_loudness(tone, 32000).short_term[500].round(2))
    1.07
    """
    checks.choice(field, "field", FIELDS)
    pressure_pa, peak = checked(pressure_pa, sample_rate, at_least_s=0.001)
    if peak > 2000:
        raise SonemapError(f"a peak of {peak:.3g} Pa is above 160 dB SPL: give the pressure in pascals")
    pressure_pa = resample(pressure_pa, sample_rate, RATE)
    bank, transforms = _analysis(bool(merge_bins))
    sums = []
    for block in filtered_frames(pressure_pa, RATE, length=DFT_SIZE, hop=HOP, pad=DFT_SIZE // 2, field=field):
        block = block.astype(np.float32)
        parts = []
        for length, basis in transforms.items():
            start = (DFT_SIZE - length) // 2  # all windows share a centre
            parts.append(basis @ block[:, start : start + length].T)
        squares = np.concatenate(parts) ** 2
        power = squares[0::2] + squares[1::2]
        sums.append(specific_loudness(excitation(power, bank), bank)[0].sum(axis=0))
    n_milliseconds = math.ceil(len(pressure_pa) / HOP)
    instantaneous = 2 * CAM_STEP * np.concatenate(sums, dtype=float)[:n_milliseconds]
    short_term = _smooth(instantaneous, *SHORT_TERM)
    return Loudness(instantaneous, short_term, _smooth(short_term, *LONG_TERM))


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
    return filter_bank(np.concatenate(frequencies), LOWEST_CAM + CAM_STEP * np.arange(149)), transforms


def _smooth(loudness: np.ndarray, attack: float, release: float) -> np.ndarray:
    smoothed, current = [], 0.0
    for value in loudness.tolist():
        rate = attack if value > current else release
        current += rate * (value - current)
        smoothed.append(current)
    return np.array(smoothed)
