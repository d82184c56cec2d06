"""The level paper's features under every combination of the choices behind them. See notebook 14."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sonemap.alterations import ENCODINGS
from sonemap.features import cepstra
from sonemap.features.feature import HEARING_VERSION, PAPER_LEVELS, Feature
from sonemap.hearing import THRESHOLD

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

N_COEFFICIENTS = 29  # the most that the paper uses
# The floor in sone per Cam, and whether the logarithm is taken. Without it, the two low floors are the same.
COMPRESSIONS = {
    "log": (cepstra.FLOOR, True),
    "log above 1e-10": (1e-10, True),
    "log above threshold": (THRESHOLD, True),
    "none": (cepstra.FLOOR, False),
    "none above threshold": (THRESHOLD, False),
}
# The first and last of the 53 bands, in Cam.
BANDS = {"default": (1.8, 38.9), "26 Hz to 17 kHz": (1.0, 40.0), "50 Hz to 8 kHz": (1.8, 33.2)}


class Specification(NamedTuple):
    encoding: str
    compression: str
    bands: str


DEFAULT = Specification("as supplied", "log", "default")


def features() -> list[Feature]:
    """Return what `gaussians` reads."""
    return [_feature(encoding, bands) for encoding, bands in itertools.product(ENCODINGS, BANDS)]


def gaussians(load: Callable[[Feature], np.ndarray]) -> dict[Specification, dict[int, np.ndarray]]:
    """Return, by specification and level, means and variances of shape (n_tracks, 2, 29). `load` is a corpus's."""
    found = {}
    for encoding, bands in itertools.product(ENCODINGS, BANDS):
        rows = load(_feature(encoding, bands)).astype(float)
        rows = rows.reshape(-1, len(COMPRESSIONS), len(PAPER_LEVELS), 2, N_COEFFICIENTS)
        rows[..., 1, :] **= 2
        for at, compression in enumerate(COMPRESSIONS):
            by_level = dict(zip(PAPER_LEVELS, rows[:, at].swapaxes(0, 1), strict=True))
            found[Specification(encoding, compression, bands)] = by_level
    return found


def _feature(encoding: str, bands: str) -> Feature:
    """Every compression at every level. Means and deviations, unlike variances, fit in half precision."""

    def compute(clip: Clip) -> np.ndarray:
        heard = clip.altered(ENCODINGS[encoding]).spectrograms_on_bands(PAPER_LEVELS, np.linspace(*BANDS[bands], 53))
        rows = []
        for (floor, log), spectrogram in itertools.product(COMPRESSIONS.values(), heard):
            mean, variance = cepstra.gaussian(
                cepstra.cepstral_coefficients(spectrogram, floor=floor, log=log)[:, :N_COEFFICIENTS]
            )
            rows += [mean, np.sqrt(variance)]
        return np.array(rows)

    return Feature(f"specifications v{HEARING_VERSION}.1 encoding={encoding} cams={BANDS[bands]}", compute, dtype="<f2")
