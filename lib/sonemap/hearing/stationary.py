"""The model for steady sounds (Moore, Glasberg and Baer 1997, as revised for ANSI S3.4-2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.hearing.ear import Noise, components_at_cochlea, noise_at_cochlea
from sonemap.hearing.excitation import excitation, filter_bank
from sonemap.hearing.partial import excitations, partial_specific_loudness
from sonemap.hearing.scales import HIGHEST_CAM, LOWEST_CAM
from sonemap.hearing.specific import specific_loudness

CAMS = np.linspace(LOWEST_CAM, HIGHEST_CAM, 372)
THRESHOLD_SONE = 0.003


@dataclass(frozen=True)
class SteadyLoudness:
    """A steady sound's patterns over the 372 filters at `CAMS`, and its loudness."""

    excitation: np.ndarray
    specific: np.ndarray  # sone per Cam, at one ear
    sone: float


def stationary_loudness(
    frequencies_hz: ArrayLike,
    levels_db_spl: ArrayLike,
    *,
    field: str = "free",
    ears: int = 2,
    noise: Noise | None = None,
) -> SteadyLoudness:
    """Return the loudness of a sum of tones: ears × 0.1 Cam × Σ N'.

    Parameters
    ----------
    frequencies_hz, levels_db_spl : array_like, shape (n_components,)
        At most 5000 components. Give a noise as components 10 Hz apart, each 10 dB above its spectrum level.
    field : {"free", "diffuse", "eardrum"}
        Where the levels were measured.
    ears : {1, 2}
        How many ears hear the sound.
    noise : (frequencies_hz, levels_db_spl), optional
        The components of a background noise. The result is then the sound's partial loudness in it.

    Returns
    -------
    SteadyLoudness
        The loudness as ``sone``, and the patterns ``excitation`` and ``specific`` (sone per Cam), each of shape (372,).

    Examples
    --------
    >>> round(stationary_loudness(1000, 40).sone, 3)
    0.997
    >>> white = np.arange(25, 15000, 10), np.full(1498, 40)  # 30 dB in each hertz
    >>> round(stationary_loudness(1000, 60, noise=white).sone, 2)
    1.35
    """
    frequencies, power = components_at_cochlea(frequencies_hz, levels_db_spl, field)
    if checks.whole(ears, "ears") not in (1, 2):
        raise SonemapError(f"ears must be 1 or 2, not {ears}")
    noise_hz, noise_power = (np.zeros(0), np.zeros(0)) if noise is None else noise_at_cochlea(noise, field)
    frequencies, places = np.unique(np.concatenate([frequencies, noise_hz]), return_inverse=True)
    bank = filter_bank(frequencies, CAMS)
    signal, background = (
        np.bincount(at, values, len(frequencies)).astype(np.float32)[:, None]
        for at, values in zip(np.split(places, [len(power)]), (power, noise_power), strict=True)
    )
    if noise is None:
        pattern = excitation(signal, bank)
        specific = specific_loudness(pattern, bank)
    else:
        pattern, noise_pattern = excitations(signal, background, bank)
        specific = partial_specific_loudness(pattern, noise_pattern, bank)
    return SteadyLoudness(pattern.ravel(), specific.ravel(), ears * 0.1 * float(specific.sum()))
