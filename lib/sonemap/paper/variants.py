"""Variants of the features that only the notebooks' experiments need."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sonemap.alterations import CHANGES
from sonemap.errors import SonemapError
from sonemap.features.cepstra import FLOOR, cepstral_coefficients, check_floor, gaussian
from sonemap.features.feature import HEARING_VERSION, Feature, ascc_gaussian
from sonemap.hearing import THRESHOLD

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

EXAMPLE_FRAMES = 1000


def on_alternate_seconds(level_db_spl: float, parity: int, *, floor: float = FLOOR) -> Feature:
    """The Gaussian of the ASCCs in a clip's even (`parity` 0) or odd (1) seconds: two samples of the same music."""
    whole = ascc_gaussian(level_db_spl, floor=floor)

    def compute(clip: Clip) -> np.ndarray:
        heard = clip.spectrogram(float(level_db_spl))
        second = np.arange(len(heard)) // 100
        return gaussian(cepstral_coefficients(heard[second % 2 == parity], floor=floor))

    return Feature(f"{whole.key} seconds={parity}", compute, whole.spectrograms)


def at_loudness(sone: float, *, floor: float = FLOOR) -> Feature:
    """The Gaussian of the ASCCs with the clip turned to a given mean loudness."""
    if not 0 < sone < np.inf:
        raise SonemapError(f"a loudness must be a positive number of sone, not {sone}")
    check_floor(floor)
    key = f"ascc v{HEARING_VERSION}.1 sone={float(sone)!r} floor={float(floor)!r}"
    return Feature(key, lambda clip: gaussian(cepstral_coefficients(clip.spectrogram_at_loudness(sone), floor=floor)))


def audible(level_db_spl: float) -> Feature:
    """The share of the time for which each of the 53 bands is above the threshold of hearing."""
    level = float(level_db_spl)
    key = f"audible v{HEARING_VERSION}.1 level={level!r}"
    return Feature(key, lambda clip: (clip.spectrogram(level) > THRESHOLD).mean(axis=0), ((level, ()),), "<f2")


def first_seconds(level_db_spl: float) -> Feature:
    """The first ten seconds of the auditory spectrogram, for drawing."""
    level = float(level_db_spl)
    key = f"spectrogram v{HEARING_VERSION}.1 level={level!r}"
    return Feature(key, lambda clip: clip.spectrogram(level)[:EXAMPLE_FRAMES], ((level, ()),), "<f2")


def changed(feature: Feature, change: str) -> Feature:
    """Any feature that is computed from the sound, after one of `alterations.CHANGES` to it."""
    compute = feature.compute
    if compute is None:
        raise SonemapError("a set that came from a file or a table cannot be computed for another sound")
    key = f"{feature.key} change v2={change}"
    return replace(feature, key=key, compute=lambda clip: compute(clip.altered(CHANGES[change])), spectrograms=())
