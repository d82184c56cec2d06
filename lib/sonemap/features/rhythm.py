"""Rhythm Patterns, Statistical Spectrum Descriptors and Rhythm Histograms (Mayer et al., section III).

These follow the authors' later program, rp_extract, layout included. Notebook 05 shows what each one sees.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from sonemap import data
from sonemap.waveform import FEATURE_HEADROOM, checked, frames, resample, squared_magnitude

BARK_EDGES_HZ = np.array([
    0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720,
    2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000, 15500,
])  # fmt: skip
WINDOWS = {44100: 1024, 22050: 512, 11025: 256}
SEGMENT_S = 2**18 / 44100
MODULATION_HZ = np.arange(1, 61) / SEGMENT_S
STATISTICS = ("mean", "variance", "skewness", "kurtosis", "median", "min", "max")
CONTOUR_PHON = np.array([3, 20, 40, 60, 80, 100])
GAIN = 0.0875 * 2**15


@dataclass(frozen=True)
class RhythmFeatures:
    """The last axis of each array is the feature vector."""

    rp: np.ndarray  # 60 modulation frequencies × 24 bands
    ssd: np.ndarray  # 7 statistics × 24 bands
    rh: np.ndarray  # 60 modulation frequencies


def rhythm_features(waveform: np.ndarray, sample_rate: float) -> RhythmFeatures:
    """Return RP (1440), SSD (168) and RH (60): each the median over the clip's 5.9 s segments.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio with full scale at 1, at least 5.944 s long. From 45 s, the first and last segments are left out.
    sample_rate : float
        In Hz. As in rp_extract, values differ between 44100, 22050 and 11025 Hz, so bring a collection to one rate
        (`load_audio` does). Other rates become 22050 Hz if they are lower than that, and 44100 Hz if not.

    Returns
    -------
    RhythmFeatures
        ``rp``, ``ssd`` and ``rh``, of shapes (1440,), (168,) and (60,).

    Raises
    ------
    UnusableAudio
        If the clip is too short, not finite, or far beyond full scale.

    Examples
    --------
    >>> t = np.arange(6 * 44100) / 44100
    >>> pulsing = 0.2 * (1 + np.sin(2 * np.pi * 4 * t)) * np.sin(2 * np.pi * 1000 * t)
    >>> print(MODULATION_HZ[rhythm_features(pulsing, 44100).rh.argmax()].round(1))
    4.0
    """
    each = segment_features(waveform, sample_rate)
    return RhythmFeatures(*(np.median(values, axis=0) for values in (each.rp, each.ssd, each.rh)))


def segment_features(waveform: np.ndarray, sample_rate: float) -> RhythmFeatures:
    """Return the three vectors of each segment, shape (n_segments, size)."""
    waveform, _ = checked(waveform, sample_rate, at_least_s=SEGMENT_S, full_scale=True, headroom=FEATURE_HEADROOM)
    rate = _analysis_rate(sample_rate)
    length = 256 * WINDOWS[rate]
    waveform = resample(waveform, sample_rate, rate)
    if len(waveform) < length:  # by a sample or two, from rounding in the resampler
        waveform = np.pad(waveform, (0, length - len(waveform)))
    segments = frames(waveform, length, length)
    if len(waveform) >= 45 * rate:
        segments = segments[1:-1]
    sone = np.stack([sonogram(segment, rate) for segment in segments])
    modulation = np.abs(scipy.fft.rfft(sone, 512)[..., 1:61]).mT / 256
    fluctuation_weight = 1 / (MODULATION_HZ / 4 + 4 / MODULATION_HZ)
    rp = modulation * fluctuation_weight[:, None]
    return RhythmFeatures(rp.reshape(len(sone), -1), _statistics(sone).reshape(len(sone), -1), modulation.sum(axis=-1))


def sonogram(segment: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return one segment's loudness in sone, shape (24 Bark bands, 511 frames)."""
    window, to_bands, contours_db, slopes = _constants(sample_rate)
    framed = frames(segment.astype(np.float32, copy=False), len(window), len(window) // 2)
    power = np.empty((24, len(framed)), np.float32)
    for first in range(0, len(framed), 128):
        spectra = squared_magnitude(scipy.fft.rfft(framed[first : first + 128] * window))
        power[:, first : first + 128] = to_bands @ spectra[:, : to_bands.shape[1]].T
    level_db = np.float32(10 / np.log(10)) * np.log(np.maximum(power, 1))
    # Straight lines between the equal-loudness contours, as a sum of ramps.
    phon = 3 + (slopes * np.maximum(level_db - contours_db, 0)).sum(axis=0)
    log_sone_from_40 = (phon - 40) * np.float32(np.log(2) / 10)  # loudness doubles with every 10 phon
    log_sone_below_40 = 2.642 * np.log(phon / 40)
    return np.exp(np.where(phon >= 40, log_sone_from_40, log_sone_below_40))


def _analysis_rate(sample_rate: float) -> int:
    if sample_rate in WINDOWS:
        return int(sample_rate)
    return 22050 if sample_rate < 22050 else 44100


def _statistics(sone: np.ndarray) -> np.ndarray:
    ordered = np.sort(sone, axis=-1)
    low, median, high = ordered[..., 0], ordered[..., ordered.shape[-1] // 2], ordered[..., -1]
    mean = sone.mean(axis=-1, dtype=np.float64)
    deviation = sone - mean[..., None]
    square = deviation * deviation
    variance = square.mean(axis=-1)
    spread = np.where(low == high, np.inf, variance)  # a constant band has skewness and kurtosis 0
    skewness = np.vecdot(square, deviation) / sone.shape[-1] / spread**1.5
    kurtosis = np.vecdot(square, square) / sone.shape[-1] / spread**2
    return np.stack([mean, variance, skewness, kurtosis, median, low, high], axis=1)


@cache
def _constants(sample_rate: int) -> tuple[np.ndarray, ...]:
    """Return the window, the map from the power spectrum to masked Bark bands, and the ramps from dB to phon."""
    window = np.hanning(WINDOWS[sample_rate])
    bins = np.fft.rfftfreq(len(window), 1 / sample_rate)
    bins = bins[bins < BARK_EDGES_HZ[-1]]
    in_band = (BARK_EDGES_HZ[:-1, None] <= bins) & (bins < BARK_EDGES_HZ[1:, None])
    d = np.subtract.outer(np.arange(24), np.arange(24)) + 0.474
    masking = 10 ** ((15.81 + 7.5 * d - 17.5 * np.hypot(1, d)) / 10)
    masking[masking < 1e-20] = 0
    to_bands = masking @ in_band * np.where(bins > 0, 2, 1) * GAIN**2 / (2 * np.pi * window @ window)

    hz, *contours = data.columns("equal-loudness-contours")
    contours_db = np.array([np.interp(BARK_EDGES_HZ[1:], hz, contour) for contour in contours])
    slopes = np.diff(np.diff(CONTOUR_PHON)[:, None] / np.diff(contours_db, axis=0), axis=0, prepend=0)
    arrays = window, to_bands, contours_db[:-1, :, None], slopes[..., None]
    return tuple(array.astype(np.float32) for array in arrays)
