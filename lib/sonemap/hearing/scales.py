"""The model's scales (ERB, Cam, phon) and the rule for reading its tables."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from sonemap import data

LOWEST_CAM, HIGHEST_CAM = 1.8, 38.9


def erb_hz(frequency_hz: ArrayLike) -> np.ndarray:
    """Return the auditory filter's equivalent rectangular bandwidth, 24.673 (1 + 0.004368 f).

    >>> print(erb_hz(1000).round(1))
    132.4
    """
    return 24.673 * (1 + 0.004368 * np.asarray(frequency_hz))


def hz_to_cam(frequency_hz: ArrayLike) -> np.ndarray:
    """Return the place on the ERB-number scale, 21.366 log10(1 + 0.004368 f)."""
    return 21.366 * np.log10(1 + 0.004368 * np.asarray(frequency_hz))


def cam_to_hz(cam: ArrayLike) -> np.ndarray:
    """Invert `hz_to_cam`.

    >>> cam_to_hz([LOWEST_CAM, HIGHEST_CAM]).round()
    array([   49., 14919.])
    """
    return (10 ** (np.asarray(cam) / 21.366) - 1) / 0.004368


def sone_to_phon(loudness_sone: ArrayLike) -> np.ndarray:
    """Return the level of an equally loud 1 kHz tone, by ANSI S3.4's table. NaN outside its 0 to 120 phon.

    >>> print(sone_to_phon(0.997))
    40.0
    """
    phon, sone = data.columns("sone-phon")
    return np.interp(np.log(np.maximum(loudness_sone, 1e-30)), np.log(sone), phon, left=np.nan, right=np.nan)


def look_up(table: str, at: np.ndarray, *, column: int = 1) -> np.ndarray:
    """Read a table with a natural cubic spline, holding its end values."""
    x, y = data.columns(table)[[0, column]]
    return CubicSpline(x, y, bc_type="natural")(np.clip(at, x[0], x[-1]))
