"""What every model asks of its input, and the one resampler."""

import numpy as np
import soxr

from sonemap.errors import UnusableAudio

SAMPLE_RATE = 44100
MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 4000, 768_000


def checked(waveform: np.ndarray, sample_rate: float, *, at_least_s: float = 0.0) -> tuple[np.ndarray, float]:
    """Return a mono waveform as a contiguous float array, with its largest magnitude.

    Raises
    ------
    UnusableAudio
        If it is not one-dimensional, not floating point, too short or not finite, or the rate is implausible.
    """
    waveform = np.asarray(waveform)
    if waveform.ndim != 1:
        raise UnusableAudio(f"need mono audio of shape (n_samples,), not {waveform.shape}: average the channels")
    if waveform.dtype.kind != "f":
        raise UnusableAudio(f"need floats with full scale at 1, not {waveform.dtype}: divide 16-bit audio by 32768")
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise UnusableAudio(f"the sample rate must be {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz, not {sample_rate}")
    if len(waveform) < max(1, round(at_least_s * sample_rate)):
        raise UnusableAudio(f"too short: {len(waveform) / sample_rate:.3g} s, where {at_least_s:.3g} s is needed")
    peak = float(max(waveform.max(), -waveform.min()))
    if not np.isfinite(peak):
        raise UnusableAudio("holds samples that are not finite (NaN or infinity)")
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
    shape = (*waveform.shape[:-1], max((waveform.shape[-1] - length) // hop + 1, 0), length)
    strides = (*waveform.strides[:-1], hop * waveform.strides[-1], waveform.strides[-1])
    return np.lib.stride_tricks.as_strided(waveform, shape, strides, writeable=False)
