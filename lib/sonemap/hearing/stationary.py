"""The model for steady sounds (Moore, Glasberg and Baer 1997, as revised for ANSI S3.4-2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.hearing.ear import ear_gain_db
from sonemap.hearing.excitation import excitation, filter_bank
from sonemap.hearing.scales import HIGHEST_CAM, LOWEST_CAM
from sonemap.hearing.specific import specific_loudness

CAMS = np.linspace(LOWEST_CAM, HIGHEST_CAM, 372)
THRESHOLD_SONE = 0.003
MAX_COMPONENTS = 5000


@dataclass(frozen=True)
class SteadyLoudness:
    """A steady sound's patterns over the 372 filters at `CAMS`, and its loudness."""

    excitation: np.ndarray
    specific: np.ndarray  # sone per Cam, at one ear
    sone: float


def stationary_loudness(
    frequencies_hz: ArrayLike, levels_db_spl: ArrayLike, *, field: str = "free", ears: int = 2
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

    Returns
    -------
    SteadyLoudness
        The loudness as ``sone``, and the patterns ``excitation`` and ``specific`` (sone per Cam), each of shape (372,).

    Examples
    --------
    >>> round(stationary_loudness(1000, 40).sone, 3)
    0.997
    """
    frequencies = np.atleast_1d(checks.numbers(frequencies_hz, "frequencies_hz", finite=False)).astype(float)
    levels = np.atleast_1d(checks.numbers(levels_db_spl, "levels_db_spl", finite=False)).astype(float)
    if frequencies.shape != levels.shape or frequencies.ndim != 1 or not 0 < len(levels) <= MAX_COMPONENTS:
        raise SonemapError(
            f"need one level per frequency, for 1 to {MAX_COMPONENTS} components; "
            f"got shapes {frequencies.shape} and {levels.shape}"
        )
    if not np.all((frequencies > 0) & (frequencies < np.inf) & (levels <= 160)):
        raise SonemapError("frequencies must be positive and finite, and levels at most 160 dB SPL")
    if checks.whole(ears, "ears") not in (1, 2):
        raise SonemapError(f"ears must be 1 or 2, not {ears}")
    order = np.argsort(frequencies)
    power = 10 ** ((levels + ear_gain_db(frequencies, field=field))[order] / 10)
    bank = filter_bank(frequencies[order], CAMS)
    pattern = excitation(power.astype(np.float32)[:, None], bank)
    specific = specific_loudness(pattern, bank).ravel()
    return SteadyLoudness(pattern.ravel(), specific, ears * 0.1 * float(specific.sum()))
