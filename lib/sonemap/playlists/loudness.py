"""How loud a track is, and how much that varies: at a given peak level, or as a player plays it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sonemap.features.feature import HEARING_VERSION, Feature

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

# Close together near the threshold of hearing, where loudness grows fastest.
LEVELS_DB_SPL = np.array([*range(10, 50, 5), *range(50, 121, 10)], float)
FRAME_STEP = 4  # every fourth frame gives nearly the same statistics
THRESHOLD_SONE = 0.003


def _peak_and_dynamics(clip: Clip) -> np.ndarray:
    from sonemap.hearing.spectrogram import total_loudness

    loudness = total_loudness(clip.sparse_spectrograms(LEVELS_DB_SPL.tolist(), FRAME_STEP))
    return np.append(20 * np.log10(np.abs(clip.waveform).max()), dynamics(loudness))


DYNAMICS = Feature(f"dynamics v{HEARING_VERSION}.2", _peak_and_dynamics)


def dynamics(loudness_sone: np.ndarray) -> np.ndarray:
    """Return log2 of the mean loudness, and the dynamic range in doublings, from rows of loudness 40 ms apart.

    The range runs from the 10th to the 95th percentile of 400 ms averages.
    """
    averages = np.lib.stride_tricks.sliding_window_view(loudness_sone, 10, axis=-1).mean(axis=-1)
    statistics = [loudness_sone.mean(axis=-1), *np.percentile(averages, [10, 95], axis=-1)]
    mean, quiet, loud = np.log2(np.maximum(statistics, THRESHOLD_SONE))
    return np.stack([mean, loud - quiet], axis=-1)


def at_peak_level(stored: np.ndarray, peak_db_spl: ArrayLike) -> np.ndarray:
    """Return `dynamics` from rows of `DYNAMICS`, each track scaled to a peak level (Eq. 1): shape (n_tracks, 2)."""
    curves, tracks = stored[:, 1:].reshape(len(stored), -1, 2), np.arange(len(stored))
    levels = np.broadcast_to(np.maximum(peak_db_spl, LEVELS_DB_SPL[0]), len(stored))
    above = np.searchsorted(LEVELS_DB_SPL, levels).clip(1, len(LEVELS_DB_SPL) - 1)  # the last stretch runs on
    share = ((levels - LEVELS_DB_SPL[above - 1]) / np.diff(LEVELS_DB_SPL)[above - 1])[:, None]
    return (1 - share) * curves[tracks, above - 1] + share * curves[tracks, above]


def as_played(stored: np.ndarray, full_scale_db_spl: float, gains_db: ArrayLike = 0) -> np.ndarray:
    """Return the same from a player whose volume is fixed, so that a file's full scale is at `full_scale_db_spl`."""
    peaks_dbfs = stored[:, 0]
    return at_peak_level(stored, full_scale_db_spl + peaks_dbfs + np.asarray(gains_db))
