"""The auditory spectrogram straight from its equations: the definition that the fast model is tested against.

Read `plain_spectrogram` first. Each function after it is one equation, in the order in which sound meets them. All is
in double precision, and nothing of the model is shared with the fast code but the data tables.

Power is mean-square pressure over (20 µPa)², so a tone at L dB SPL has power 10^(L/10). A *component* is one bin of a
frame's spectrum, and a *band* is one auditory filter.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import fftconvolve

from sonemap import checks, data
from sonemap.errors import UnusableAudio
from sonemap.waveform import checked

REFERENCE_PA = 20e-6
ONE_PASCAL_DB_SPL = 94
BAND_CAMS = np.linspace(1.8, 38.9, 53)
LOWEST_THRESHOLD_DB = 3.73  # the excitation at the threshold of hearing, from 500 Hz up
C = 0.046871  # makes a 1 kHz tone at 40 dB SPL one sone
MECHANISMS = ("threshold", "spread", "compression")


def plain_spectrogram(
    waveform: np.ndarray, sample_rate: float, levels_db_spl: Sequence[float], without: Collection[str] = ()
) -> np.ndarray:
    """Return what `auditory_spectrogram` does, slowly and step by step.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at any gain.
    sample_rate : float
        In Hz.
    levels_db_spl : sequence of float
        Levels of the largest sample, from 0 to 140 dB SPL.
    without : collection of {"threshold", "spread", "compression"}
        Mechanisms to switch off.

    Returns
    -------
    np.ndarray, shape (n_levels, n_frames, 53)
        Instantaneous specific loudness at one ear, in sone per Cam.

    Raises
    ------
    UnusableAudio
        If the clip is silent, not finite or shorter than a frame.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(22050) / 44100)
    >>> plain_spectrogram(tone, 44100, [40, 80, 120])[:, 25].max(axis=1).round(2)
    array([0.17, 1.45, 9.92])
    """
    waveform, peak = checked(waveform, sample_rate, at_least_s=0.02)
    if peak == 0:
        raise UnusableAudio("silent")
    levels = checks.peak_levels(levels_db_spl)
    without = checks.choices(without, "without", MECHANISMS)

    centres_hz = cam_to_hz(BAND_CAMS)
    spectrograms = []
    for level in levels:
        pressure_pa = sound_pressure(waveform.astype(np.float64), level)
        at_cochlea = through_outer_and_middle_ear(pressure_pa, sample_rate)
        frequencies_hz, power = power_spectra(at_cochlea, sample_rate)
        pattern = excitation_pattern(power, frequencies_hz, centres_hz, spread="spread" not in without)
        spectrograms.append(specific_loudness(pattern, centres_hz, without))
    return np.array(spectrograms)


def sound_pressure(waveform: np.ndarray, peak_db_spl: float) -> np.ndarray:
    """Return the clip in pascals, with its largest sample at the given level (Eq. 1 of Terrell et al.)."""
    peak_pa = 10 ** ((peak_db_spl - ONE_PASCAL_DB_SPL) / 20)
    return peak_pa * waveform / np.abs(waveform).max()


def through_outer_and_middle_ear(pressure_pa: np.ndarray, sample_rate: float) -> np.ndarray:
    """Apply the gain from a free field to the cochlea, with a symmetric filter 128 ms long that adds no delay."""
    n_taps = 2 * round(0.064 * sample_rate) + 1
    frequencies_hz = np.fft.rfftfreq(n_taps, 1 / sample_rate)
    gain_db = read_table("outer-ear", frequencies_hz) + read_table("middle-ear", frequencies_hz)
    impulse_response = np.fft.fftshift(np.fft.irfft(10 ** (gain_db / 20), n_taps))
    return fftconvolve(pressure_pa, impulse_response, mode="same")


def power_spectra(pressure_pa: np.ndarray, sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the components' frequencies, and their power in 20 ms frames that overlap by half: (n_frames, n).

    The scaling makes the components of a steady tone add up to the tone's power.
    """
    hop = round(0.01 * sample_rate)
    length = 2 * hop
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(length) / length)
    starts = range(0, len(pressure_pa) - length + 1, hop)
    spectra = np.array([np.fft.rfft(hann * pressure_pa[start : start + length]) for start in starts])
    power = 2 * np.abs(spectra) ** 2 / (length * np.sum(hann**2) * REFERENCE_PA**2)

    frequencies_hz = np.arange(hop + 1) * sample_rate / length
    in_range = (frequencies_hz > 20) & (frequencies_hz <= 15000) & (frequencies_hz < sample_rate / 2)
    return frequencies_hz[in_range], power[:, in_range]


def cam_to_hz(cam: np.ndarray) -> np.ndarray:
    """Return the frequency that lies a given number of filter bandwidths up the cochlea."""
    return (10 ** (cam / 21.366) - 1) / 0.004368


def erb_hz(centre_hz: float) -> float:
    """Return the equivalent rectangular bandwidth (ERB) of the auditory filter at a frequency."""
    return 24.673 * (1 + 0.004368 * centre_hz)


def slope_at_51_db(centre_hz: float) -> float:
    """Return the slope p of a filter at 51 dB, the level at which its two sides are alike."""
    return 4 * centre_hz / erb_hz(centre_hz)


def filter_weight(frequencies_hz: np.ndarray, centre_hz: float, slope: np.ndarray | float) -> np.ndarray:
    """Return the share of each component's power that passes a rounded-exponential filter: (1 + p g) exp(-p g).

    g is the distance from the centre as a fraction of the centre frequency. Nothing passes beyond g = 4.
    """
    g = np.abs(frequencies_hz - centre_hz) / centre_hz
    return np.where(g <= 4, (1 + slope * g) * np.exp(-slope * g), 0)


def level_per_erb(power: np.ndarray, frequencies_hz: np.ndarray) -> np.ndarray:
    """Return the level X, in dB, that passes a filter centred on each component: shape (n_frames, n_components)."""
    filters = [filter_weight(frequencies_hz, centre_hz, slope_at_51_db(centre_hz)) for centre_hz in frequencies_hz]
    passed = power @ np.transpose(filters)
    return 10 * np.log10(np.maximum(passed, 1e-10))


def lower_slope(centre_hz: float, level_db: np.ndarray) -> np.ndarray:
    """Return the slope that a component below a filter's centre meets. It flattens as the component gets louder."""
    flattening = 0.35 * (level_db - 51) / slope_at_51_db(1000)
    return np.maximum(slope_at_51_db(centre_hz) * (1 - flattening), 0.1)


def excitation_pattern(
    power: np.ndarray, frequencies_hz: np.ndarray, centres_hz: np.ndarray, *, spread: bool = True
) -> np.ndarray:
    """Return the power E that passes each band's filter: shape (n_frames, n_bands).

    Without `spread`, every filter keeps its shape for 51 dB.
    """
    level_db = level_per_erb(power, frequencies_hz) if spread else np.full_like(power, 51)
    excitation = np.empty((len(power), len(centres_hz)))
    for band, centre_hz in enumerate(centres_hz):
        below, above = frequencies_hz < centre_hz, frequencies_hz >= centre_hz
        lower_side = filter_weight(frequencies_hz[below], centre_hz, lower_slope(centre_hz, level_db[:, below]))
        upper_side = above * filter_weight(frequencies_hz, centre_hz, slope_at_51_db(centre_hz))
        excitation[:, band] = np.sum(power[:, below] * lower_side, axis=1) + power @ upper_side
    return excitation


def specific_loudness(excitation: np.ndarray, centres_hz: np.ndarray, without: Collection[str] = ()) -> np.ndarray:
    """Return the loudness N' in each band, in sone per Cam.

    Below 500 Hz the cochlea amplifies less. Its gain G sets the threshold T, the offset A and the exponent α.
    """
    threshold_db = read_table("threshold", centres_hz)
    gain_db = LOWEST_THRESHOLD_DB - threshold_db
    threshold = 10 ** (threshold_db / 10)
    gain = 10 ** (gain_db / 10)
    offset = read_table("a", gain_db)
    alpha = np.ones_like(gain) if "compression" in without else read_table("alpha", gain_db)

    if "threshold" in without:
        loudness = C * (gain * excitation) ** alpha
    else:
        loudness = compressed(gain * excitation, offset, alpha) * fade_below_threshold(excitation, threshold)
    if "compression" in without:
        return loudness
    return np.where(excitation > 1e10, loudness_above_100_db(excitation), loudness)


def compressed(amplified: np.ndarray, offset: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Return C ((G E + A)^α - A^α), rearranged so that the subtraction loses no digits when G E is small."""
    return C * offset**alpha * np.expm1(alpha * np.log1p(amplified / offset))


def fade_below_threshold(excitation: np.ndarray, threshold: np.ndarray) -> np.ndarray:
    """Return the factor (2 E / (E + T))^1.5 below the threshold of hearing, and 1 above it."""
    return np.where(excitation < threshold, (2 * excitation / (excitation + threshold)) ** 1.5, 1)


def loudness_above_100_db(excitation: np.ndarray) -> np.ndarray:
    """Return C (E / 1.0707)^0.2, which is the same in every band."""
    return C * (excitation / 1.0707) ** 0.2


def read_table(name: str, at: np.ndarray) -> np.ndarray:
    """Read one of the model's tables along a natural cubic spline. Beyond its ends, the end values hold."""
    x, y = data.columns(name)[:2]
    return CubicSpline(x, y, bc_type="natural")(np.clip(at, x[0], x[-1]))
