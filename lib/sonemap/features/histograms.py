"""The beat and pitch histograms of the MARSYAS set, after Tzanetakis and Cook (2002).

No release of Marsyas that we know computes these eleven values, so they are a reconstruction. Both collect the
strongest peaks of an enhanced autocorrelation. ``docs/departures.md`` lists the choices.
"""

import numpy as np
import scipy.fft
from scipy.signal import butter, lfilter, sosfilt

from sonemap.waveform import checked, frames, resample, squared_magnitude

RATE = 22050
BEAT_WINDOW, ENVELOPE_STEP, PITCH_WINDOW = 65536, 16, 512
BEAT_VALUES = ("A0", "A1", "RA", "P1", "P2", "beat sum")
PITCH_VALUES = ("FA0", "UP0", "FP0", "IPO1", "pitch sum")

DAUBECHIES_4 = np.array([1 + 3**0.5, 3 + 3**0.5, 3 - 3**0.5, 1 - 3**0.5]) / (4 * 2**0.5)
BELOW_1_KHZ = butter(2, 1000, "lowpass", fs=RATE, output="sos")
ABOVE_1_KHZ = butter(2, 1000, "highpass", fs=RATE, output="sos")
ABOVE_70_HZ = butter(2, 70, "highpass", fs=RATE, output="sos")


def beat_features(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the shares A0 and A1 of the two strongest tempi, A1 / A0, those tempi in BPM, and the total strength.

    What is missing, as in silence, is 0.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at any gain, at least 2.98 s long.
    sample_rate : float
        In Hz. The analysis is at 22050 Hz.

    Returns
    -------
    np.ndarray, shape (6,)
        In the order of `BEAT_VALUES`.

    Examples
    --------
    >>> clicks = (np.arange(10 * 22050) % 13230 < 50).astype(float)  # 100 BPM
    >>> print(beat_features(clicks, 22050)[3])
    100.0
    """
    histogram = beat_histogram(waveform, sample_rate)
    edged = np.pad(histogram, 1)
    is_peak = (histogram > edged[:-2]) & (histogram >= edged[2:])
    peaks = np.where(is_peak, histogram, 0)
    if not peaks.any():
        return np.zeros(len(BEAT_VALUES))
    strongest = np.argsort(-peaks, kind="stable")[:2]
    first, second = peaks[strongest] / histogram.sum()
    tempi = np.where(peaks[strongest] > 0, strongest, 0)
    return np.array([first, second, second / first, *tempi, histogram.sum()])


def beat_histogram(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return beat strength per 3 s window, indexed by BPM up to 200."""
    waveform = _at_rate(waveform, sample_rate, BEAT_WINDOW)
    envelopes = np.stack([_envelope(window) for window in frames(waveform, BEAT_WINDOW, BEAT_WINDOW // 2)])
    spectra = scipy.fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), 2 * envelopes.shape[1])
    correlations = scipy.fft.irfft(np.abs(spectra) ** 2).astype(np.float32)
    lags, heights = _strongest_peaks(correlations, top_factor=2, first=414, last=2067)  # 200 to 40 BPM
    tempi = np.clip(np.rint(60 * RATE / ENVELOPE_STEP / lags), 40, 200).astype(int)
    return np.bincount(tempi, heights, 201) / len(envelopes)


def pitch_features(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the main pitch class's share, the main MIDI note, the main class, the main interval, and the total.

    Classes and intervals are counted round the circle of fifths from C. Silence gives zeros.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at any gain, at least 24 ms long.
    sample_rate : float
        In Hz. The analysis is at 22050 Hz.

    Returns
    -------
    np.ndarray, shape (5,)
        In the order of `PITCH_VALUES`.

    Examples
    --------
    >>> t = np.arange(22050) / 22050
    >>> print(pitch_features(sum(np.sin(2 * np.pi * 220 * h * t) / h for h in range(1, 7)), 22050)[1])
    57.0
    """
    notes = pitch_histogram(waveform, sample_rate)
    if not notes.any():
        return np.zeros(5)
    classes = np.bincount(7 * np.arange(len(notes)) % 12, notes)
    first, second = np.argsort(-classes, kind="stable")[:2]
    interval = min((first - second) % 12, (second - first) % 12)
    return np.array([classes[first] / classes.sum(), notes.argmax(), first, interval, notes.sum()])


def pitch_histogram(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return pitch strength per frame, indexed by MIDI note, by the method of Tolonen and Karjalainen (2000)."""
    channels = _two_channels(_at_rate(waveform, sample_rate, PITCH_WINDOW))
    framed, window = frames(channels, PITCH_WINDOW, PITCH_WINDOW), np.hamming(PITCH_WINDOW).astype(np.float32)
    histogram = np.zeros(128)
    for first in range(0, framed.shape[1], 64):
        spectra = scipy.fft.rfft(framed[:, first : first + 64] * window, 2 * PITCH_WINDOW)
        correlations = scipy.fft.irfft(_compressed_sum(spectra))
        lags, heights = _strongest_peaks(correlations, top_factor=3, first=22, last=315)  # 1 kHz to 70 Hz
        midi_notes = np.rint(69 + 12 * np.log2(RATE / (440 * lags))).astype(int)
        histogram += np.bincount(midi_notes, heights, 128)
    return histogram / framed.shape[1]


def _at_rate(waveform: np.ndarray, sample_rate: float, window: int) -> np.ndarray:
    waveform, _ = checked(waveform, sample_rate, at_least_s=(window + 1) / RATE)
    return resample(waveform, sample_rate, RATE).astype(np.float32, copy=False)


def _envelope(window: np.ndarray) -> np.ndarray:
    """Return the summed, smoothed envelopes of five Daubechies-4 bands, at every 16th sample."""
    h0, h1, h2, h3 = DAUBECHIES_4
    # The smoother, y = 0.01 x + 0.99 y, is read every 16th sample, so each band adds one weighted sum to each step.
    weights = 0.01 * 0.99 ** np.arange(ENVELOPE_STEP)[::-1]
    steps = np.zeros(len(window) // ENVELOPE_STEP)
    approximation = window.astype(np.float64)
    for _level in range(4):
        wrapped = np.append(approximation, approximation[:2])
        x0, x1, x2, x3 = wrapped[:-2:2], wrapped[1:-2:2], wrapped[2::2], wrapped[3::2]
        approximation = h0 * x0 + h1 * x1 + h2 * x2 + h3 * x3
        detail = h3 * x0 - h2 * x1 + h1 * x2 - h0 * x3
        weights = weights[0::2] + weights[1::2]  # each level has half as many samples
        steps += np.abs(detail).reshape(len(steps), -1) @ weights
    steps += np.abs(approximation) * weights
    return lfilter([1], [1, -(0.99**ENVELOPE_STEP)], steps)


def _two_channels(waveform: np.ndarray) -> np.ndarray:
    """Return the signal below 1 kHz and the envelope of the rest, both above 70 Hz."""
    rectified = np.maximum(sosfilt(ABOVE_1_KHZ, waveform), 0)
    band_pass = np.vstack([BELOW_1_KHZ, ABOVE_70_HZ])
    return np.array([sosfilt(band_pass, waveform), sosfilt(band_pass, rectified)], np.float32)


def _compressed_sum(spectra: np.ndarray) -> np.ndarray:
    """Return |low|^(2/3) + |high|^(2/3)."""
    power = squared_magnitude(spectra)
    root = np.exp(np.log(np.maximum(power, np.float32(1e-30))) / np.float32(3))
    return np.where(power > 1e-30, root, 0).sum(axis=0)


def _strongest_peaks(correlations: np.ndarray, top_factor: int, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and heights of each row's three highest peaks, from lag `first` to lag `last`."""
    sounding = correlations[correlations[:, 0] > 0, : last + 2].astype(np.float64)
    enhanced = _without_echoes(sounding / sounding[:, :1], top_factor)
    before, here, after = enhanced[:, first - 1 : -2], enhanced[:, first:-1], enhanced[:, first + 1 :]
    peaks = np.where((here > before) & (here >= after), here, 0)

    highest = np.argsort(-peaks, axis=1, kind="stable")[:, :3]
    rows, ranks = np.nonzero(np.take_along_axis(peaks, highest, axis=1))
    columns = highest[rows, ranks]
    left, heights, right = before[rows, columns], here[rows, columns], after[rows, columns]
    top_of_parabola = 0.5 * (left - right) / (left - 2 * heights + right)
    return first + columns + top_of_parabola, heights


def _without_echoes(correlations: np.ndarray, top_factor: int) -> np.ndarray:
    """Subtract from each row its own copies, stretched 2 to `top_factor` times, keeping what stays positive."""
    enhanced = np.maximum(correlations, 0)
    for factor in range(2, top_factor + 1):
        below, remainder = np.divmod(np.arange(enhanced.shape[1]), factor)
        lower, upper = enhanced[:, below], enhanced[:, below + 1]
        enhanced = np.maximum(enhanced - lower - remainder / factor * (upper - lower), 0)
    return enhanced
