"""The beat and pitch histograms of the MARSYAS set, after Tzanetakis and Cook (2002).

No release of Marsyas that we know computes these eleven values, so they are a reconstruction. Both collect the
strongest peaks of an enhanced autocorrelation. ``docs/departures.md`` lists the choices.
"""

import numpy as np
import scipy.fft

from sonemap.kernels import f32, kernel, squared_magnitude
from sonemap.waveform import checked, frames, resample

RATE = 22050
BEAT_WINDOW, ENVELOPE_STEP, PITCH_WINDOW = 65536, 16, 512
BEAT_VALUES = ("A0", "A1", "RA", "P1", "P2", "beat sum")
PITCH_VALUES = ("FA0", "UP0", "FP0", "IPO1", "pitch sum")


def beat_features(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the shares A0 and A1 of the two strongest tempi, A1 / A0, those tempi in BPM, and the total strength.

    What is missing, as in silence, is 0.

    >>> clicks = (np.arange(10 * 22050) % 13230 < 50).astype(float)  # 100 BPM
    >>> print(beat_features(clicks, 22050)[3])
    100.0
    """
    histogram = beat_histogram(waveform, sample_rate)
    edged = np.pad(histogram, 1)
    peaks = histogram * ((histogram > edged[:-2]) & (histogram >= edged[2:]))
    tempi = np.argsort(-peaks, kind="stable")[:2]
    first, second = peaks[tempi] / (histogram.sum() or 1)
    return np.array([first, second, second / (first or 1), *(tempi * (peaks[tempi] > 0)), histogram.sum()])


def beat_histogram(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return beat strength per 3 s window, indexed by BPM up to 200."""
    waveform = _at_rate(waveform, sample_rate, BEAT_WINDOW)
    envelopes = np.stack([_envelope(window) for window in frames(waveform, BEAT_WINDOW, BEAT_WINDOW // 2)])
    spectra = scipy.fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), 2 * envelopes.shape[1])
    lags, heights = _strongest_peaks(scipy.fft.irfft(np.abs(spectra) ** 2).astype(f32), 2, 414, 2067)
    tempi = np.clip(np.rint(60 * RATE / ENVELOPE_STEP / lags), 40, 200).astype(int)
    return np.bincount(tempi, heights, 201) / len(envelopes)


def pitch_features(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the main pitch class's share, the main MIDI note, the main class, the main interval, and the total.

    Classes and intervals are counted round the circle of fifths from C. Silence gives zeros.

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
    framed, window = frames(channels, PITCH_WINDOW, PITCH_WINDOW), np.hamming(PITCH_WINDOW).astype(f32)
    histogram = np.zeros(128)
    for first in range(0, framed.shape[1], 64):
        spectra = scipy.fft.rfft(framed[:, first : first + 64] * window, 2 * PITCH_WINDOW)
        lags, heights = _strongest_peaks(scipy.fft.irfft(_compressed_sum(spectra)), 3, 22, 315)
        histogram += np.bincount(np.rint(69 + 12 * np.log2(RATE / (440 * lags))).astype(int), heights, 128)
    return histogram / framed.shape[1]


def _at_rate(waveform: np.ndarray, sample_rate: float, window: int) -> np.ndarray:
    waveform, _ = checked(waveform, sample_rate, at_least_s=(window + 1) / RATE)
    return resample(waveform, sample_rate, RATE).astype(f32, copy=False)


@kernel
def _envelope(window: np.ndarray) -> np.ndarray:
    """Return the summed, smoothed envelopes of five Daubechies-4 bands, at every 16th sample."""
    root = np.sqrt(3.0)
    h0, h1, h2, h3 = np.array([1 + root, 3 + root, 3 - root, 1 - root]) / (4 * np.sqrt(2.0))
    a = np.empty(len(window) + 2)
    a[:-2] = window
    # The smoother is linear and is read every 16th sample, so each band adds one weighted sum to each step of 16.
    steps = np.zeros(len(window) // ENVELOPE_STEP)
    for level in range(4):
        size = len(window) >> level
        weights = (0.01 * 0.99 ** np.arange(ENVELOPE_STEP - 1, -1, -1)).reshape(-1, 2 << level).sum(axis=1)
        a[size], a[size + 1] = a[0], a[1]
        for n in range(size // 2):
            x0, x1, x2, x3 = a[2 * n], a[2 * n + 1], a[2 * n + 2], a[2 * n + 3]
            a[n] = h0 * x0 + h1 * x1 + h2 * x2 + h3 * x3
            value = abs(h3 * x0 - h2 * x1 + h1 * x2 - h0 * x3) + (abs(a[n]) if level == 3 else 0.0)
            steps[n >> (3 - level)] += value * weights[n & (len(weights) - 1)]
    for n in range(1, len(steps)):
        steps[n] += 0.99**ENVELOPE_STEP * steps[n - 1]
    return steps


@kernel
def _butterworth(cutoff_hz: float, high: bool) -> tuple[float, float, float, float]:
    """Return b0 (which equals b2), b1, a1 and a2 of a second-order section."""
    k = np.tan(np.pi * cutoff_hz / RATE)
    a0 = 1 + np.sqrt(2.0) * k + k * k
    b0 = (1.0 if high else k * k) / a0
    return b0, (-2 if high else 2) * b0, 2 * (k * k - 1) / a0, (1 - np.sqrt(2.0) * k + k * k) / a0


@kernel
def _step(x: float, state: tuple[float, float], c: tuple[float, float, float, float]) -> tuple[float, tuple]:
    y = c[0] * x + state[0]
    return y, (c[1] * x - c[2] * y + state[1], c[0] * x - c[3] * y)


@kernel
def _two_channels(waveform: np.ndarray) -> np.ndarray:
    """Return the signal below 1 kHz and the envelope of the rest, both above 70 Hz. One loop overlaps five filters."""
    low_pass, high_pass, rumble = _butterworth(1000.0, False), _butterworth(1000.0, True), _butterworth(70.0, True)
    s0 = s1 = s2 = s3 = s4 = (0.0, 0.0)
    out = np.empty((2, len(waveform)), f32)
    for n in range(len(waveform)):
        low, s0 = _step(waveform[n], s0, low_pass)
        high, s1 = _step(waveform[n], s1, high_pass)
        high, s2 = _step(max(high, 0.0), s2, low_pass)
        out[0, n], s3 = _step(low, s3, rumble)
        out[1, n], s4 = _step(high, s4, rumble)
    return out


def _compressed_sum(spectra: np.ndarray) -> np.ndarray:
    """Return |low|^(2/3) + |high|^(2/3)."""
    power = squared_magnitude(spectra)
    root = np.exp(np.log(np.maximum(power, f32(1e-30))) / f32(3))
    return np.where(power > 1e-30, root, 0).sum(axis=0)


@kernel
def _strongest_peaks(correlations: np.ndarray, top_factor: int, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and heights of each row's three highest peaks, less echoes at 2 to `top_factor` times."""
    lags, heights = np.full((len(correlations), 3), float(first)), np.zeros((len(correlations), 3))
    for row in range(len(correlations)):
        if correlations[row, 0] <= 0:
            continue
        r = np.maximum(correlations[row, : last + 2] / np.float64(correlations[row, 0]), 0.0)
        for factor in range(2, top_factor + 1):
            for lag in range(last + 1, -1, -1):  # downwards, so that each lag reads values not yet changed
                below = int(lag / factor + 1e-9)
                r[lag] = max(r[lag] - r[below] - (lag / factor - below) * (r[below + 1] - r[below]), 0.0)
        for lag in range(first, last + 1):
            left, peak, right = r[lag - 1], r[lag], r[lag + 1]
            if left < peak >= right:
                weakest = heights[row].argmin()
                if peak > heights[row, weakest]:
                    heights[row, weakest] = peak
                    lags[row, weakest] = lag + 0.5 * (left - right) / (left - 2 * peak + right)
    return lags.ravel(), heights.ravel()
