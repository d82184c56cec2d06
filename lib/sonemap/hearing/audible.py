"""A sound without the parts that the model finds inaudible, so that its threshold can be listened to."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonemap import checks
from sonemap.hearing import THRESHOLD
from sonemap.hearing.scales import hz_to_cam
from sonemap.hearing.spectrogram import CAMS, FRAME_RATE, auditory_spectrogram
from sonemap.waveform import checked


def audible_part(waveform: np.ndarray, sample_rate: float, *, peak_db_spl: float) -> np.ndarray:
    """Return a clip with each band silenced wherever it is below the threshold of hearing at a given level.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at any gain.
    sample_rate : float
        In Hz.
    peak_db_spl : float
        Level of the largest sample, from 0 to 140 dB SPL.

    Returns
    -------
    np.ndarray, shape (n_samples,), float32
        What is left, at the gain of `waveform`.

    Notes
    -----
    This shows the threshold alone. A band is kept whole or not at all, even if it is audible only through the spread of
    excitation from another, and nothing is compressed. Frequencies beyond the model's bands follow the nearest band.

    Examples
    --------
    >>> hum = np.sin(2 * np.pi * 100 * np.arange(44100) / 44100)
    >>> [round(float(audible_part(hum, 44100, peak_db_spl=level).std()), 1) for level in (10, 60)]
    [0.0, 0.7]
    """
    waveform, _ = checked(waveform, sample_rate, at_least_s=2 / FRAME_RATE)
    level = checks.number(peak_db_spl, "peak_db_spl", checks.MIN_DB_SPL, checks.MAX_DB_SPL)
    hop = round(sample_rate / FRAME_RATE)
    n_hops = math.ceil(len(waveform) / hop)
    padded = np.pad(waveform, (3 * hop, (n_hops + 3) * hop - len(waveform)))

    is_audible = auditory_spectrogram(waveform, sample_rate, peak_db_spl=level) > THRESHOLD
    window = np.hanning(4 * hop + 1)[:-1]
    bin_cams = hz_to_cam(np.fft.rfftfreq(len(window), 1 / sample_rate))
    kept = np.zeros(len(padded))
    for number, frame in enumerate(sliding_window_view(padded, 4 * hop)[::hop]):
        bands = is_audible[np.clip(number - 2, 0, len(is_audible) - 1)]  # the model's frame with the nearest centre
        spectrum = np.fft.rfft(window * frame) * np.interp(bin_cams, CAMS, bands)
        kept[number * hop : (number + 4) * hop] += window * np.fft.irfft(spectrum)
    kept /= window @ window / hop
    return kept[3 * hop : 3 * hop + len(waveform)].astype(np.float32)
