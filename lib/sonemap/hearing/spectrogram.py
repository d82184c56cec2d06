"""The auditory spectrogram of Terrell et al. (2012): specific loudness in 20 ms frames, at any listening level."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from sonemap import checks
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.hearing.ear import REFERENCE_PA, Noise, filtered_frames, noise_at_cochlea
from sonemap.hearing.excitation import FilterBank, excitation, filter_bank
from sonemap.hearing.partial import excitations, partial_specific_loudness
from sonemap.hearing.scales import HIGHEST_CAM, LOWEST_CAM
from sonemap.hearing.specific import specific_loudness
from sonemap.waveform import checked, squared_magnitude

CAMS = np.linspace(LOWEST_CAM, HIGHEST_CAM, 53)
FRAME_RATE = 100
MECHANISMS = ("threshold", "spread", "compression")
ONE_PASCAL_DB_SPL = 94
MIN_DB_SPL, MAX_DB_SPL = checks.MIN_DB_SPL, checks.MAX_DB_SPL
# Spectra are held at this peak level and turned down from it. No clip this loud meets the floor on the filters'
# slope, and a fixed value means that a level's result does not depend on which others are computed with it.
SHARED_DB_SPL = 120.0


def auditory_spectrogram(
    waveform: np.ndarray,
    sample_rate: float,
    *,
    peak_db_spl: float | Sequence[float] | np.ndarray,
    cams: Sequence[float] | np.ndarray = CAMS,
    without: Collection[str] = (),
    noise: Noise | None = None,
) -> np.ndarray:
    """Return what the ear makes of a clip played at a given peak level.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at any gain: Eq. 1 of the paper sets its level.
    sample_rate : float
        In Hz. Frames are 20 ms long and 10 ms apart at any rate.
    peak_db_spl : float or sequence of float
        Level of the largest sample, from 0 to 140 dB SPL. Several levels share one spectrum and cost little more.
    cams : array_like, shape (n_bands,)
        Centres of the auditory filters. The default is 53, from 1.8 to 38.9 Cam (49 Hz to 14.9 kHz).
    without : collection of {"threshold", "spread", "compression"}
        Mechanisms to switch off. Notebook 09 gives the equations.
    noise : (frequencies_hz, levels_db_spl), optional
        The components of a steady background noise, as for `stationary_loudness`. The result is then the clip's partial
        loudness in it, and each level costs a pass of its own.

    Returns
    -------
    np.ndarray, shape (n_frames, n_bands) or (n_levels, n_frames, n_bands), float32
        Instantaneous specific loudness at one ear, in sone per Cam.

    Raises
    ------
    UnusableAudio
        If the clip is silent, not finite or shorter than a frame.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(44100) / 44100)
    >>> heard = auditory_spectrogram(tone, 44100, peak_db_spl=[40, 80, 120])
    >>> heard.shape
    (3, 99, 53)
    >>> heard[:, 50].max(axis=1).round(2)
    array([0.17, 1.45, 9.92], dtype=float32)
    """
    waveform, _ = checked(waveform, sample_rate, at_least_s=2 / FRAME_RATE)
    levels = checks.peak_levels(peak_db_spl)
    if noise is None:
        heard = hear(spectrum(waveform, sample_rate), sample_rate, levels, cams=cams, without=without)
    elif checks.choices(without, "without", MECHANISMS):
        raise SonemapError("partial loudness is defined only for the whole model, so give `noise` or `without`")
    else:
        heard = hear_in_noise(spectrum(waveform, sample_rate), sample_rate, levels, noise, cams=cams)
    return heard if np.ndim(peak_db_spl) else heard[0]


def scale_to_peak_level(waveform: ArrayLike, *, peak_db_spl: float) -> np.ndarray:
    """Return the sound pressure, in pascals, of a clip whose largest sample is at `peak_db_spl` (Eq. 1).

    Parameters
    ----------
    waveform : array_like, shape (n_samples,) or (n_channels, n_samples)
        Floats or signed integers, at any gain. Channels share one gain.
    peak_db_spl : float
        Level of the largest sample, in dB SPL. The paper uses 40, 80 and 120.

    Returns
    -------
    np.ndarray
        Sound pressure in pascals, with the shape of `waveform`.

    Raises
    ------
    UnusableAudio
        If the clip is empty, silent or not finite: no gain can set its peak.

    Examples
    --------
    >>> scale_to_peak_level(np.array([0.0, 0.25, -0.5]), peak_db_spl=114)
    array([  0.,   5., -10.])
    """
    samples = checks.numbers(waveform, "waveform", finite=False)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise UnusableAudio(
            f"need signed samples in one or two dimensions, not {samples.dtype} of shape {samples.shape}"
        )
    samples = checks.floats(samples, "waveform", finite=False)
    peak = float(np.max(np.abs(samples), initial=0.0))
    return samples * _gain(peak, checks.number(peak_db_spl, "peak_db_spl", -200, 200))


def spectrum(waveform: np.ndarray, sample_rate: float) -> Iterator[np.ndarray]:
    """Yield the power at the cochlea for a peak of `SHARED_DB_SPL`, in blocks of shape (n_components, n_frames)."""
    waveform, peak = checked(waveform, sample_rate, at_least_s=2 / FRAME_RATE)
    hop = round(sample_rate / FRAME_RATE)
    window = np.hanning(2 * hop + 1)[:-1]
    window *= _gain(peak, SHARED_DB_SPL) / REFERENCE_PA / np.sqrt(hop * window @ window)
    n_components = len(_frequencies(sample_rate))
    for block in filtered_frames(waveform, sample_rate, length=2 * hop, hop=hop):
        spectra = scipy.fft.rfft(block * window)[:, 1 : 1 + n_components]
        power = squared_magnitude(spectra) + 1e-20  # never a denormal number, which would be slow
        yield np.ascontiguousarray(power.T, np.float32)


def hear(
    blocks: Iterable[np.ndarray],
    sample_rate: float,
    levels_db_spl: Sequence[float],
    *,
    cams: Sequence[float] | np.ndarray = CAMS,
    without: Collection[str] = (),
) -> np.ndarray:
    """Turn a `spectrum` into auditory spectrograms, shape (n_levels, n_frames, n_bands)."""
    levels_db_spl = checks.peak_levels(levels_db_spl)
    without = checks.choices(without, "without", MECHANISMS)
    bank = _bank(sample_rate, tuple(checks.numbers(cams, "cams", ("n_bands",)).tolist()))
    threshold, spread, compression = (name not in without for name in MECHANISMS)
    passes: dict[float, list[int]] = {}
    for index, level in enumerate(levels_db_spl):
        passes.setdefault(max(level, SHARED_DB_SPL), []).append(index)

    heard = []
    for power in blocks:
        out = np.empty((len(levels_db_spl), power.shape[1], len(bank.cams)), np.float32)
        for top, members in passes.items():
            raised = power if top == SHARED_DB_SPL else power * np.float32(10 ** ((top - SHARED_DB_SPL) / 10))
            down = tuple(top - levels_db_spl[index] for index in members)
            pattern = excitation(raised, bank, attenuations_db=down, spread=spread)
            out[members] = specific_loudness(pattern, bank, threshold=threshold, compression=compression).mT
        heard.append(out)
    return np.concatenate(heard, axis=1)


def hear_in_noise(
    blocks: Iterable[np.ndarray],
    sample_rate: float,
    levels_db_spl: Sequence[float],
    noise: Noise,
    *,
    cams: Sequence[float] | np.ndarray = CAMS,
) -> np.ndarray:
    """Do as `hear`, for the partial loudness in a steady noise. Each of its components joins the nearest bin."""
    bank = _bank(sample_rate, tuple(checks.numbers(cams, "cams", ("n_bands",)).tolist()))
    bins_hz, (noise_hz, noise_power) = _frequencies(sample_rate), noise_at_cochlea(noise)
    edges_hz = bins_hz + bins_hz[0] / 2
    background = np.bincount(np.digitize(noise_hz, edges_hz), noise_power, len(edges_hz))[: len(bins_hz)].astype(
        np.float32
    )[:, None]

    def at_level(power: np.ndarray, level_db_spl: float) -> np.ndarray:
        signal = power * np.float32(10 ** ((level_db_spl - SHARED_DB_SPL) / 10))
        return partial_specific_loudness(*excitations(signal, background, bank), bank).T

    return np.concatenate([[at_level(power, level) for level in levels_db_spl] for power in blocks], axis=1)


def total_loudness(spectrogram: np.ndarray) -> np.ndarray:
    """Return each frame's loudness at two ears, 2 Δz Σ N' in sone, from a spectrogram on the default bands.

    Parameters
    ----------
    spectrogram : array_like, shape (..., 53)
        Specific loudness in sone per Cam, as from `auditory_spectrogram`.

    Returns
    -------
    np.ndarray, shape (...)
        In sone.
    """
    spectrogram = checks.floats(spectrogram, "spectrogram")
    if spectrogram.shape[-1:] != CAMS.shape:
        raise SonemapError(f"the last axis must be the {len(CAMS)} default bands; got shape {spectrogram.shape}")
    return 2 * (CAMS[1] - CAMS[0]) * spectrogram.sum(axis=-1)


def level_for_loudness(blocks: Iterable[np.ndarray], sample_rate: float) -> PchipInterpolator:
    """Return the function from the logarithm of a `spectrum`'s mean loudness in sone to its peak level in dB SPL."""
    levels = list(range(10, MAX_DB_SPL + 1, 10))
    loudness = total_loudness(hear(blocks, sample_rate, levels)).mean(axis=1)
    return PchipInterpolator(np.log(loudness), levels, extrapolate=False)


def _gain(peak: float, peak_db_spl: float) -> float:
    if not 0 < peak < np.inf:
        raise UnusableAudio("silent" if peak == 0 else "holds samples that are not finite (NaN or infinity)")
    return 10 ** ((peak_db_spl - ONE_PASCAL_DB_SPL) / 20) / peak


def _frequencies(sample_rate: float) -> np.ndarray:
    """Return the bins that count: those from the first (50 Hz) to 15 kHz that lie below half the rate."""
    hop = round(sample_rate / FRAME_RATE)
    frequencies = np.arange(1, hop) * sample_rate / (2 * hop)
    return frequencies[frequencies <= 15000]


@lru_cache(maxsize=8)
def _bank(sample_rate: float, cams: tuple[float, ...]) -> FilterBank:
    if not cams or not all(0 < cam < 45 for cam in cams):
        raise SonemapError("cams must hold one or more filter centres between 0 and 45 Cam")
    return filter_bank(_frequencies(sample_rate), np.array(cams))
