"""Cepstral coefficients: the level paper's ASCCs, and the level-blind baselines from librosa."""

from functools import cache
from numbers import Real

import numpy as np

from sonemap import checks
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.waveform import checked

FLOOR = 1e-30  # sone per Cam. The paper names no floor; this one only guards log(0).
LEAST_VARIANCE = 1e-6  # a clip that never rises above the floor still gets finite divergences


def cepstral_coefficients(spectrogram: np.ndarray, *, floor: float = FLOOR, log: bool = True) -> np.ndarray:
    """Return auditory spectrum cepstral coefficients (Eq. 3 of Terrell et al.).

    C(n) = Σ_i log max(N'_i, floor) cos(n (i - 0.5) π / M), for n = 1 to M - 1. The paper keeps the first 12, 20 or 29.

    Parameters
    ----------
    spectrogram : np.ndarray, shape (..., n_frames, M)
        Specific loudness N' in sone per Cam.
    floor : float
        In sone per Cam. Smaller values are raised to it.
    log : bool
        False leaves out the logarithm, which compresses what the ear model has compressed already.

    Returns
    -------
    np.ndarray, shape (..., n_frames, M - 1)

    Examples
    --------
    >>> cepstral_coefficients(np.exp([[1.0, 0.0]])).round(3)  # cos(π / 4)
    array([[0.707]])
    """
    check_floor(floor)
    spectrogram = checks.floats(spectrogram, "spectrogram")
    if spectrogram.ndim == 0 or spectrogram.size == 0 or spectrogram.shape[-1] < 2:
        raise SonemapError(f"spectrogram must have shape (..., n_frames, n_bands), not {spectrogram.shape}")
    if spectrogram.min() < 0:
        raise SonemapError("specific loudness cannot be negative: give sone per Cam, not decibels")
    bands = np.maximum(spectrogram, floor)
    if log:
        bands = np.log(bands)
    return bands @ cosines(bands.shape[-1])[:, 1:].astype(bands.dtype)


@cache
def cosines(n_bands: int) -> np.ndarray:
    """Return the unscaled DCT-II, shape (n_bands, n_coefficients), from coefficient 0."""
    return np.cos(np.outer(np.arange(n_bands) + 0.5, np.arange(n_bands)) * np.pi / n_bands)


def mfcc(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return librosa's MFCCs 1 to 52, on the same frames and number of bands as the ASCCs: shape (n_frames, 52)."""
    import librosa  # its first call takes seconds

    waveform, peak = checked(waveform, sample_rate)
    if peak == 0:
        raise UnusableAudio("silent")
    hop = round(sample_rate / 100)
    power = librosa.feature.melspectrogram(y=waveform, sr=sample_rate, n_fft=2 * hop, hop_length=hop, n_mels=53)
    # Relative to the peak, so that librosa's fixed floor of -100 dB cannot make the result depend on the gain.
    return librosa.feature.mfcc(S=librosa.power_to_db(power / power.max()), n_mfcc=53)[1:].T


def librosa_chroma(waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return the mean and deviation of librosa's chroma, from a window that resolves semitones: shape (24,)."""
    import librosa

    waveform, _ = checked(waveform, sample_rate)
    chroma = librosa.feature.chroma_stft(y=waveform, sr=sample_rate, n_fft=4096, hop_length=2048, tuning=0.0)
    return np.concatenate([chroma.mean(axis=1), chroma.std(axis=1)])


def check_floor(floor: float) -> None:
    if not isinstance(floor, Real) or not FLOOR <= float(floor) < np.inf:
        raise SonemapError(f"the floor must be at least {FLOOR} sone per Cam, not {floor}")


def gaussian(coefficients: np.ndarray) -> np.ndarray:
    """Fit one diagonal Gaussian to frames of coefficients.

    Parameters
    ----------
    coefficients : array_like, shape (n_frames, n_coefficients)
        Of one clip at one level.

    Returns
    -------
    np.ndarray, shape (2, n_coefficients)
        The means, then the variances, which are at least 1e-6.
    """
    values = checks.numbers(coefficients, "coefficients", ("n_frames", "n_coefficients")).astype(np.float64)
    mean = values.mean(axis=0)
    values -= mean
    return np.stack([mean, np.maximum(np.einsum("ij,ij->j", values, values) / len(values), LEAST_VARIANCE)])
