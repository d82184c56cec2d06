"""What every model asks of its input, and the one resampler."""

from numbers import Real

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from sonemap.errors import UnusableAudio

SAMPLE_RATE = 44100
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 4000, 768_000
MAX_PEAK = 8.0  # times full scale. Decoded MP3s reach about 1.5, and 16-bit values cast to float reach 32768.
FEATURE_HEADROOM = 4.0  # a clip that has been accepted may be turned up or filtered before its features are taken


def checked(
    waveform: ArrayLike, sample_rate: float, *, at_least_s: float = 0.0, full_scale: bool = False, headroom: float = 1.0
) -> tuple[np.ndarray, float]:
    """Return a mono waveform as a contiguous float array, with its largest magnitude.

    With `full_scale`, the samples are meant to lie within ±1, and a peak above `headroom` × `MAX_PEAK` is refused.

    Raises
    ------
    UnusableAudio
        If it is not mono, not floating point, too short, too large or not finite, or the rate is implausible.
    """
    try:
        waveform = np.asarray(waveform)
    except (TypeError, ValueError):
        raise UnusableAudio("need mono audio of shape (n_samples,), not rows of different lengths") from None
    if waveform.dtype.kind not in "fiu":
        raise UnusableAudio("need an array of real samples: to read a file, use load_audio")
    if waveform.ndim != 1:
        raise UnusableAudio(f"need mono audio of shape (n_samples,), not {waveform.shape}: average the channels")
    if waveform.dtype.kind != "f":
        raise UnusableAudio(f"need floats with full scale at 1, not {waveform.dtype}: divide 16-bit audio by 32768")
    if not isinstance(sample_rate, Real) or not MIN_SAMPLE_RATE <= float(sample_rate) <= MAX_SAMPLE_RATE:
        raise UnusableAudio(f"the sample rate must be {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz, not {sample_rate}")
    if len(waveform) < max(1, round(at_least_s * sample_rate)):
        raise UnusableAudio(f"too short: {len(waveform) / sample_rate:.3g} s, where {at_least_s:.3g} s is needed")
    peak = float(max(waveform.max(), -waveform.min()))
    if not np.isfinite(peak):
        raise UnusableAudio("holds samples that are not finite (NaN or infinity)")
    if full_scale and peak > headroom * MAX_PEAK:
        raise UnusableAudio(f"the peak is {peak:.5g}, far beyond full scale at 1: divide 16-bit values by 32768")
    return np.ascontiguousarray(waveform, np.float64 if waveform.itemsize > 4 else np.float32), peak


def resample(waveform: np.ndarray, sample_rate: float, to: float) -> np.ndarray:
    """Return mono audio at another sample rate, in Hz."""
    return waveform if sample_rate == to else soxr.resample(waveform, sample_rate, to)


def frames(waveform: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Return a view of the complete frames, shape (n_frames, length).

    >>> frames(np.arange(7), 4, 2)
    array([[0, 1, 2, 3],
           [2, 3, 4, 5]])
    """
    if waveform.shape[-1] < length:
        return np.empty((*waveform.shape[:-1], 0, length), waveform.dtype)
    return sliding_window_view(waveform, length, axis=-1)[..., ::hop, :]


def squared_magnitude(spectra: np.ndarray) -> np.ndarray:
    """Return |z|² of a complex array, without the square root that ``np.abs`` would take."""
    return spectra.real**2 + spectra.imag**2
