"""Timbral texture and Chroma as Marsyas computes them (Mayer et al., sections III A and B)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft

from sonemap.errors import UnusableAudio
from sonemap.kernels import kernel, log
from sonemap.waveform import FEATURE_HEADROOM, checked, squared_magnitude

WINDOW, N_BINS, TEXTURE_FRAMES = 512, 257, 40
FRAME_VALUES = ("zero crossings", "centroid", "rolloff", "flux", *(f"MFCC {n}" for n in range(13)), "RMS")
PAPER_VALUES = ("centroid", "rolloff", "flux", "RMS", "zero crossings", *(f"MFCC {n}" for n in range(1, 13)))
PITCH_CLASSES = ("A", "A♯", "B", "C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯")
STATISTICS = ("mean of mean", "mean of s.d.", "s.d. of mean", "s.d. of s.d.")


@dataclass(frozen=True)
class Texture:
    """Each array holds the four `STATISTICS` in turn."""

    timbre: np.ndarray  # 4 × 17 `PAPER_VALUES`
    chroma: np.ndarray  # 4 × 12 `PITCH_CLASSES`


def texture_features(waveform: np.ndarray, sample_rate: float) -> Texture:
    """Return the 68 timbral values that the paper lists, and Chroma (48) in Marsyas's form of 2009.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio with full scale at 1.
    sample_rate : float
        In Hz. At least 13708. Frames are 512 samples at any rate, so bring a collection to one rate.

    Returns
    -------
    Texture
        ``timbre`` and ``chroma``, of shapes (68,) and (48,).

    Raises
    ------
    UnusableAudio
        If the clip is empty, not finite, or far beyond full scale.

    Examples
    --------
    >>> texture = texture_features(np.random.default_rng(0).uniform(-1, 1, 44100), 44100)
    >>> print(texture.timbre[0].round(1), texture.chroma.shape)  # white noise has its centroid in the middle
    0.5 (48,)
    """
    summary = summarise(frame_values(waveform, sample_rate))
    timbre = summary[:, [FRAME_VALUES.index(name) for name in PAPER_VALUES]]
    return Texture(timbre.ravel(), summary[:, len(FRAME_VALUES) :].ravel())


def frame_values(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the 18 `FRAME_VALUES`, then 12 chroma values, of each 512 samples: shape (n_frames, 30)."""
    waveform, _ = checked(waveform, sample_rate, full_scale=True, headroom=FEATURE_HEADROOM)
    to_mel, to_chroma = _filters(sample_rate)
    window = np.hamming(WINDOW) / WINDOW
    out = np.empty((math.ceil(len(waveform) / WINDOW), 30))
    previous = np.zeros(N_BINS)
    mel, windowed = np.empty((len(out), 40)), np.empty((64, WINDOW))
    for first in range(0, len(out), 64):
        rows = out[first : first + 64]
        _window(rows, windowed, waveform[first * WINDOW :], window)
        power = squared_magnitude(scipy.fft.rfft(windowed[: len(rows)]))
        _describe(rows, power, previous)
        mel[first : first + 64] = power[:, : len(to_mel)] @ to_mel
        rows[:, 18:] = power @ to_chroma
    out[:, 4:17] = scipy.fft.dct(np.log10(np.where(mel > 0, mel, 1)), norm="ortho")[:, :13]
    return out


def summarise(values: np.ndarray) -> np.ndarray:
    """Return the four `STATISTICS` of each column's running mean and deviation over 40 frames, shape (4, n_columns)."""
    padded = np.pad(values, [(TEXTURE_FRAMES - 1, 0), (0, 0)], mode="edge")
    running = _running(np.ascontiguousarray(padded.T))
    return np.concatenate([running.mean(axis=-1), running.std(axis=-1)])


@lru_cache(maxsize=8)
def _filters(sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return 40 mel triangles and 12 chroma filters, as columns over the bins that they reach."""
    corners = np.append(133.3333 + 66.66666 * np.arange(12), (133.3333 + 66.66666 * 12) * 1.0711703 ** np.arange(30))
    if sample_rate < 2 * corners[-1]:
        raise UnusableAudio(f"the mel filters need a sample rate of 13708 Hz or more, not {sample_rate}")
    hz = np.fft.rfftfreq(WINDOW, 1 / sample_rate)
    mel = [np.interp(hz, corners[i : i + 3], [0, 2 / (corners[i + 2] - corners[i]), 0]) for i in range(40)]

    pitch = 12 * np.log2(hz[1:] / 27.5)
    pitch = np.append(pitch[0] - 18, pitch)
    width = np.append(np.maximum(np.diff(pitch), 1), 1)
    semitones_from_class = (pitch - np.arange(12)[:, None] + 6) % 12 - 6
    chroma = np.exp(-2 * (semitones_from_class / width) ** 2)
    return np.transpose(mel)[hz < corners[-1]], (chroma / chroma.sum(axis=0)).T.copy()


@kernel
def _window(out: np.ndarray, windowed: np.ndarray, samples: np.ndarray, window: np.ndarray) -> None:
    """Window the next frames, the last filled up with zeros, and fill in their zero crossings and RMS."""
    for t in range(len(out)):
        x, crossings, energy = samples[t * WINDOW : (t + 1) * WINDOW], 1, 0.0
        windowed[t, len(x) :] = 0
        for n in range(len(x)):
            windowed[t, n] = x[n] * window[n]
            energy += np.float64(x[n]) * x[n]
        for n in range(len(x) - 1):
            crossings += np.float64(x[n]) * x[n + 1] < 0
        out[t, 0], out[t, 17] = crossings / WINDOW, np.sqrt(energy / WINDOW)


@kernel
def _describe(out: np.ndarray, power: np.ndarray, previous: np.ndarray) -> None:
    """Fill in centroid, rolloff and flux. `previous` carries the last frame's log power from call to call."""
    steps = np.empty(N_BINS)
    for t in range(len(power)):
        p = power[t]
        total = moment = 0.0
        for k in range(N_BINS):
            total += p[k]
            moment += k * p[k]
        reached, running = 0, p[0]
        while running < 0.9 * total:
            reached += 1
            running += p[reached]
        change = largest = 0.0
        for k in range(1, N_BINS):
            now = log(p[k] + 2.2250738585072014e-308)
            steps[k], previous[k] = (now - previous[k]) ** 2, now
        for k in range(1, N_BINS):
            change += steps[k]
            largest = max(largest, steps[k])
        out[t, 1] = moment / (N_BINS * total) if total > 0 else 0.5
        out[t, 2] = (reached - 1) / N_BINS if reached > 2 else 1.0
        out[t, 3] = change / (N_BINS * largest) if largest > 0 else 0.0


@kernel
def _running(padded: np.ndarray) -> np.ndarray:
    """Return each window's mean and deviation, in two passes: running sums would cancel on quiet passages."""
    out = np.empty((2, len(padded), padded.shape[1] - TEXTURE_FRAMES + 1))
    for j in range(len(padded)):
        for t in range(out.shape[2]):
            mean = spread = 0.0
            for w in range(TEXTURE_FRAMES):
                mean += padded[j, t + w] / TEXTURE_FRAMES
            for w in range(TEXTURE_FRAMES):
                spread += (padded[j, t + w] - mean) ** 2
            out[0, j, t], out[1, j, t] = mean, np.sqrt(spread / TEXTURE_FRAMES)
    return out
