"""Steady background noises, and the features of music that is heard in them. Notebook 17 uses these."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sonemap.errors import SonemapError
from sonemap.features.cepstra import cepstral_coefficients, gaussian
from sonemap.features.feature import HEARING_VERSION, Feature
from sonemap.hearing import THRESHOLD
from sonemap.hearing.noise import Room

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

LEVELS_DB_SPL = (40, 60, 80, 100, 120)
FRAME_STEP, N_COEFFICIENTS = 4, 20  # to keep the analysis quick, and the shipped features small


# The office is the quiet room turned up by 20 dB, one step of the levels, so that level and noise can be told apart.
SILENCE = "silence"
ROOMS = {SILENCE: None, "quiet room": Room(23, -5), "office": Room(43, -5), "car": Room(61, -7)}


def ascc_gaussian_in(room: str, level_db_spl: float, *, floor: float) -> Feature:
    """The level paper's Gaussian, from the music's partial loudness in a room."""

    def compute(clip: Clip) -> np.ndarray:
        # The coefficients ignore a common factor. With the floor at 1, an inaudible frame's are 0, not rounding noise.
        coefficients = cepstral_coefficients(_heard(clip, room, level_db_spl).astype(float) / floor, floor=1)
        return gaussian(coefficients[:, :N_COEFFICIENTS])

    return Feature(f"ascc {_key(room, level_db_spl)} floor={float(floor)!r}", compute)


def left_in(room: str, level_db_spl: float) -> Feature:
    """The music's mean loudness in a room, in sone, and the share of its spectrogram that is above threshold."""

    def compute(clip: Clip) -> list[float]:
        from sonemap.hearing.spectrogram import total_loudness

        heard = _heard(clip, room, level_db_spl)
        return [total_loudness(heard).mean(), (heard > THRESHOLD).mean()]

    return Feature(f"left {_key(room, level_db_spl)}", compute)


def _key(room: str, level_db_spl: float) -> str:
    if room not in ROOMS:
        raise SonemapError(f"there is no room {room!r}; choose from {', '.join(ROOMS)}")
    return f"v{HEARING_VERSION}.2 level={float(level_db_spl)!r} noise={ROOMS[room]}"


def _heard(clip: Clip, room: str, level_db_spl: float) -> np.ndarray:
    return clip.sparse_spectrogram_in(ROOMS[room], level_db_spl, FRAME_STEP)
