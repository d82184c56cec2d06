"""The outer and middle ear: a fixed gain at each frequency, and the filter that applies it to a waveform."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.hearing.scales import checked_frequencies, look_up
from sonemap.waveform import SAMPLE_RATE, checked, frames

REFERENCE_PA = 20e-6
BLOCK = 256  # frames; a block's arrays fit the processor's cache
MAX_COMPONENTS = 5000
FIELDS = {"free": 1, "diffuse": 2, "eardrum": None}  # the column of the outer-ear table

Noise = tuple[ArrayLike, ArrayLike]  # the frequencies of a steady noise's components, and their levels in dB SPL


def ear_gain_db(frequency_hz: ArrayLike, *, field: str = "free") -> np.ndarray:
    """Return the gain from the sound field to the cochlea.

    Parameters
    ----------
    frequency_hz : array_like
        Of any shape. Beyond the ends of the tables, their last values hold.
    field : {"free", "diffuse", "eardrum"}
        Where the sound is measured. "eardrum" leaves out the outer ear.

    Returns
    -------
    np.ndarray
        In dB, with the shape of `frequency_hz`.

    Examples
    --------
    >>> ear_gain_db(np.array([100, 1000, 3000])).round(1) + 0
    array([-12.4,   0. ,   8. ])
    """
    frequency_hz = checked_frequencies(frequency_hz)
    column = FIELDS[checks.choice(field, "field", FIELDS)]
    outer = look_up("outer-ear", frequency_hz, column=column) if column else 0
    return outer + look_up("middle-ear", frequency_hz)


def components_at_cochlea(
    frequencies_hz: ArrayLike, levels_db_spl: ArrayLike, field: str = "free"
) -> tuple[np.ndarray, np.ndarray]:
    """Return the frequencies of a steady sound's components, and the power with which each reaches the cochlea."""
    frequencies = np.atleast_1d(checks.numbers(frequencies_hz, "frequencies_hz", finite=False)).astype(float)
    levels = np.atleast_1d(checks.numbers(levels_db_spl, "levels_db_spl", finite=False)).astype(float)
    if frequencies.shape != levels.shape or frequencies.ndim != 1 or not 0 < len(levels) <= MAX_COMPONENTS:
        raise SonemapError(
            f"need one level per frequency, for 1 to {MAX_COMPONENTS} components; "
            f"got shapes {frequencies.shape} and {levels.shape}"
        )
    if not np.all((frequencies > 0) & (frequencies < np.inf) & (levels <= 160)):
        raise SonemapError("frequencies must be positive and finite, and levels at most 160 dB SPL")
    return frequencies, 10 ** ((levels + ear_gain_db(frequencies, field=field)) / 10)


def noise_at_cochlea(noise: Noise, field: str = "free") -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(noise, tuple | list | np.ndarray) or len(noise) != 2:
        raise SonemapError("noise must be a pair: the frequencies of its components in Hz, and their levels in dB SPL")
    return components_at_cochlea(noise[0], noise[1], field)


def at_the_ears(waveform: ArrayLike, sample_rate: float = SAMPLE_RATE) -> np.ndarray:
    """Return a sound as the left and right ears get it, shape (2, n_samples). One channel goes to both."""
    channels = checks.numbers(waveform, "the sound", finite=False)
    if channels.ndim not in (1, 2) or len(np.atleast_2d(channels)) not in (1, 2):
        raise UnusableAudio(
            f"need one channel, or one for each ear, in shape (2, n_samples); this has {len(np.atleast_2d(channels))}"
        )
    checked_channels = [checked(channel, sample_rate)[0] for channel in np.atleast_2d(channels)]
    return np.broadcast_to(checked_channels, (2, channels.shape[-1]))


def check_pressure(peak_pa: float) -> None:
    if peak_pa > 2000:
        raise SonemapError(f"a peak of {peak_pa:.3g} Pa is above 160 dB SPL: is the sound's level as you meant it?")


def filtered_frames(
    waveform: np.ndarray, sample_rate: float, *, length: int, hop: int, pad: int = 0, field: str = "free"
) -> Iterator[np.ndarray]:
    """Yield the complete frames of a waveform as it reaches the cochlea, in blocks of shape (up to 256, length).

    The filter has linear phase and its delay is removed. The result gets `pad` zeros on each side before it is framed.
    Each block is a view that is valid until the next is asked for.

    This stays in double precision: at 120 dB SPL the rounding noise of single precision is audible in digital silence.
    """
    n_taps, response = _response(sample_rate, field)
    step = len(response) - n_taps + 1  # new samples from each transform
    span = length + (BLOCK - 1) * hop  # samples in a whole block of frames
    pairs = np.empty((2, len(response)), np.complex128)
    held, n_held = np.zeros(span + 4 * step + 2 * pad), pad
    for start in range(0, len(waveform), 4 * step):
        # Overlap-save. The filter is real, so the real and imaginary parts of one transform carry two stretches.
        wanted = min(4 * step, len(waveform) - start)
        batch = pairs[: math.ceil(wanted / (2 * step))]
        _pack(batch, waveform, start - n_taps // 2, step)
        batch = scipy.fft.fft(batch, overwrite_x=True)
        batch *= response
        _unpack(held[n_held:], scipy.fft.ifft(batch, overwrite_x=True, norm="forward"), step)
        n_held += wanted
        last = start + wanted == len(waveform)
        if last:
            held[n_held:] = 0
            n_held += pad
        used = 0
        while n_held - used >= (length if last else span):
            block = frames(held[used : min(used + span, n_held)], length, hop)
            yield block
            used += len(block) * hop
        n_held -= used
        held[:n_held] = held[used : used + n_held]


@lru_cache(maxsize=8)
def _response(sample_rate: float, field: str) -> tuple[int, np.ndarray]:
    """Return the length of the filter (128 ms), and its scaled DFT at a size that suits overlap-save."""
    n_taps = 2 * round(0.064 * sample_rate) + 1
    gain = 10 ** (ear_gain_db(np.fft.rfftfreq(n_taps, 1 / sample_rate), field=field) / 20)
    taps = np.roll(np.fft.irfft(gain, n_taps), n_taps // 2)
    return n_taps, np.fft.fft(taps, 5 * 2 ** n_taps.bit_length(), norm="forward")


def _pack(pairs: np.ndarray, waveform: np.ndarray, start: int, step: int) -> None:
    """Fill the real and imaginary parts in turn with stretches `step` apart. The waveform is zero beyond its ends."""
    for pair in pairs:
        for part in (pair.real, pair.imag):
            samples = waveform[max(start, 0) : start + len(part)]
            if len(samples) < len(part):
                part[:] = 0
            n_before = max(-start, 0)
            part[n_before : n_before + len(samples)] = samples
            start += step


def _unpack(out: np.ndarray, pairs: np.ndarray, step: int) -> None:
    """Lay the last `step` samples of each stretch end to end. The earlier ones have wrapped round."""
    stretches = out[: 2 * len(pairs) * step].reshape(len(pairs), 2, step)
    stretches[:, 0] = pairs[:, -step:].real
    stretches[:, 1] = pairs[:, -step:].imag
