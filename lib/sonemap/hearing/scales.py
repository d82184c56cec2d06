"""The model's scales (ERB, Cam, phon) and the rule for reading its tables."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from sonemap import checks, data
from sonemap.errors import SonemapError

LOWEST_CAM, HIGHEST_CAM = 1.8, 38.9


def erb_hz(frequency_hz: ArrayLike) -> np.ndarray:
    """Return the auditory filter's equivalent rectangular bandwidth, 24.673 (1 + 0.004368 f).

    >>> print(erb_hz(1000).round(1))
    132.4
    """
    return 24.673 * (1 + 0.004368 * checked_frequencies(frequency_hz))


def hz_to_cam(frequency_hz: ArrayLike) -> np.ndarray:
    """Return the place on the ERB-number scale, 21.366 log10(1 + 0.004368 f).

    Parameters
    ----------
    frequency_hz : array_like
        Of any shape, and not negative.

    Returns
    -------
    np.ndarray
        In Cam, with the same shape.
    """
    return 21.366 * np.log10(1 + 0.004368 * checked_frequencies(frequency_hz))


def cam_to_hz(cam: ArrayLike) -> np.ndarray:
    """Invert `hz_to_cam`.

    Parameters
    ----------
    cam : array_like
        Places on the ERB-number scale, of any shape.

    Returns
    -------
    np.ndarray
        In Hz, with the same shape.

    Examples
    --------
    >>> cam_to_hz([LOWEST_CAM, HIGHEST_CAM]).round()
    array([   49., 14919.])
    """
    return (10 ** (checks.numbers(cam, "cam") / 21.366) - 1) / 0.004368


def sone_to_phon(loudness_sone: ArrayLike) -> np.ndarray:
    """Return the level of an equally loud 1 kHz tone, by ANSI S3.4's table. NaN outside its 0 to 120 phon.

    Parameters
    ----------
    loudness_sone : array_like
        At two ears, of any shape, and not negative.

    Returns
    -------
    np.ndarray
        In phon, with the same shape.

    Examples
    --------
    >>> print(sone_to_phon(0.997))
    40.0
    """
    loudness_sone = checks.floats(loudness_sone, "loudness_sone")
    if (loudness_sone < 0).any():
        raise SonemapError("a loudness in sone cannot be negative")
    phon, sone = data.columns("sone-phon")
    return np.interp(np.log(np.maximum(loudness_sone, 1e-30)), np.log(sone), phon, left=np.nan, right=np.nan)


def checked_frequencies(frequency_hz: ArrayLike) -> np.ndarray:
    frequencies = checks.numbers(frequency_hz, "frequency_hz")
    if (frequencies < 0).any():
        raise SonemapError("a frequency cannot be negative")
    return frequencies


def look_up(table: str, at: np.ndarray, *, column: int = 1) -> np.ndarray:
    """Read a table with a natural cubic spline, holding its end values."""
    x, y = data.columns(table)[[0, column]]
    return CubicSpline(x, y, bc_type="natural")(np.clip(at, x[0], x[-1]))
