"""What the ear gets of a track at each listening level: the auditory spectra that the explorer draws."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sonemap.features.feature import HEARING_VERSION, Feature
from sonemap.playlists.loudness import FRAME_STEP

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

LEVELS_DB_SPL = tuple(range(30, 121, 10))
# One byte a value: log10 of the specific loudness in sone per Cam is LOWEST + byte / PER_DECADE.
LOWEST, PER_DECADE = -3, 50


def _spectra(clip: Clip) -> np.ndarray:
    """Return the specific loudness that each band passes a tenth of the time, at each level."""
    specific = np.percentile(clip.sparse_spectrograms(LEVELS_DB_SPL, FRAME_STEP), 90, axis=1)
    return np.rint(PER_DECADE * (np.log10(specific + 1e-9) - LOWEST)).clip(0, 255)


SPECTRA = Feature(f"spectra v{HEARING_VERSION}.1", _spectra, dtype="u1")
