"""From a recording's samples to sound pressure, given one level that was measured."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.hearing.ear import REFERENCE_PA, at_the_ears, check_pressure


def calibrate(
    waveform: ArrayLike,
    *,
    rms_db_spl: float | None = None,
    full_scale_db_spl: float | None = None,
    peak_db_spl: float | None = None,
) -> np.ndarray:
    """Return a recording as sound pressure in pascals. Give exactly one of the levels. Channels share one gain.

    Parameters
    ----------
    waveform : array_like, shape (n_samples,) or (2, n_samples)
        With full scale at 1, as from `load_audio`.
    rms_db_spl : float, optional
        The unweighted level of the whole recording, in the stronger channel.
    full_scale_db_spl : float, optional
        The level of a sine that just reaches full scale.
    peak_db_spl : float, optional
        The level of the largest sample.

    Returns
    -------
    np.ndarray
        With the shape of `waveform`.

    Examples
    --------
    >>> calibrate([0.5, -0.5], rms_db_spl=60).round(3)
    array([ 0.02, -0.02])
    """
    levels = {"rms": rms_db_spl, "full_scale": full_scale_db_spl, "peak": peak_db_spl}
    return pascals_per_unit([at_the_ears(waveform)], **levels) * np.asarray(waveform)


def pascals_per_unit(pieces: Iterable[np.ndarray], **levels_db_spl: float | None) -> float:
    """Return the gain that `calibrate` applies, for a recording that comes in pieces of shape (2, n_samples)."""
    given = {name: level for name, level in levels_db_spl.items() if level is not None}
    if len(given) != 1:
        raise SonemapError(
            "a recording does not say how loud it is: give exactly one of rms_db_spl, full_scale_db_spl and peak_db_spl"
        )
    ((name, level),) = given.items()
    pressure_pa = REFERENCE_PA * 10 ** (checks.number(level, f"the {name.replace('_', '-')} level", -50, 200) / 20)

    peak, energies, n_samples = 0.0, np.zeros(2), 0
    for piece in pieces:
        peak = max(peak, float(np.abs(piece).max()))
        energies += np.square(piece, dtype=float).sum(axis=1)
        n_samples += piece.shape[1]
    if not n_samples:
        raise UnusableAudio("holds no audio")
    amplitude = {"rms": np.sqrt(energies.max() / n_samples), "full_scale": np.sqrt(0.5), "peak": peak}[name]
    if not amplitude:
        raise UnusableAudio(f"is silent, so no gain can set its {name} level")
    check_pressure(peak * pressure_pa / amplitude)
    return float(pressure_pa / amplitude)
