"""What can be asked of the feature store: each `Feature` has a key, and computes one array from a clip.

This module imports nothing heavy, so that reading stored features stays quick.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from sonemap.alterations import CHANGES
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.features import cepstra
from sonemap.hearing import THRESHOLD
from sonemap.playlists import profile
from sonemap.waveform import SAMPLE_RATE, checked

if TYPE_CHECKING:
    from sonemap.features.clip import Clip, Hearing

HEARING_VERSION = 1  # raise it when a change to the hearing model changes its output
PAPER_LEVELS = (40, 80, 120)
EXAMPLE_FRAMES = 1000
SILENCE = 1e-4  # a peak under this (-80 dB, three steps of 16-bit audio) is dither, not music


@dataclass(frozen=True)
class Feature:
    """One array per track. The key names the extractor, its version and every parameter."""

    key: str
    compute: Callable[[Clip], np.ndarray] = field(compare=False)
    hearings: tuple[Hearing, ...] = ()
    dtype: str = "<f4"


def extract(waveform: np.ndarray, features: Sequence[Feature]) -> list[np.ndarray]:
    """Compute several features of mono audio at 44100 Hz, each as a flat array."""
    from sonemap.features.clip import Clip
    from sonemap.features.rhythm import SEGMENT_S

    waveform, peak = checked(waveform, SAMPLE_RATE, at_least_s=SEGMENT_S)
    if peak < SILENCE:
        raise UnusableAudio("silent")
    clip = Clip(waveform, (hearing for feature in features for hearing in feature.hearings))
    arrays = [np.asarray(feature.compute(clip), feature.dtype).ravel() for feature in features]
    for feature, array in zip(features, arrays, strict=True):
        if not np.isfinite(array).all():
            raise UnusableAudio(f"gives values of {feature.key} that are not finite")
    return arrays


def ascc(
    level_db_spl: float, *, floor: float = cepstra.FLOOR, half: int | None = None, without: Sequence[str] = ()
) -> Feature:
    """The Gaussian of all 52 ASCCs at a peak level, for the whole clip or for `half` 0 or 1 of its frames."""
    level, off = float(level_db_spl), tuple(sorted(without))
    if not 0 <= level <= 140:
        raise SonemapError(f"peak levels must be from 0 to 140 dB SPL, not {level:g}")
    cepstra.check_floor(floor)

    def compute(clip: Clip) -> np.ndarray:
        heard = clip.spectrogram(level, off)
        return cepstra.gaussian(
            cepstra.cepstral_coefficients(heard if half is None else np.array_split(heard, 2)[half], floor=floor)
        )

    key = f"ascc v{HEARING_VERSION}.1 level={level!r} floor={float(floor)!r} half={half} without={','.join(off)}"
    return Feature(key, compute, ((level, off),))


def ascc_on_alternate_seconds(level_db_spl: float, parity: int, *, floor: float = cepstra.FLOOR) -> Feature:
    """The Gaussian of the ASCCs in a clip's even (`parity` 0) or odd (1) seconds: two samples of the same music."""
    whole = ascc(level_db_spl, floor=floor)

    def compute(clip: Clip) -> np.ndarray:
        heard = clip.spectrogram(float(level_db_spl))
        second = np.arange(len(heard)) // 100
        return cepstra.gaussian(cepstra.cepstral_coefficients(heard[second % 2 == parity], floor=floor))

    return Feature(f"{whole.key} seconds={parity}", compute, whole.hearings)


def ascc_at_loudness(sone: float, *, floor: float = cepstra.FLOOR) -> Feature:
    """The Gaussian of the ASCCs with the clip turned to a given mean loudness."""
    if not 0 < sone < np.inf:
        raise SonemapError(f"a loudness must be a positive number of sone, not {sone}")
    cepstra.check_floor(floor)
    key = f"ascc v{HEARING_VERSION}.1 sone={float(sone)!r} floor={float(floor)!r}"
    return Feature(
        key,
        lambda clip: cepstra.gaussian(cepstra.cepstral_coefficients(clip.spectrogram_at_loudness(sone), floor=floor)),
    )


def audible(level_db_spl: float) -> Feature:
    """The share of the time for which each of the 53 bands is above the threshold of hearing."""
    level = float(level_db_spl)
    key = f"audible v{HEARING_VERSION}.1 level={level!r}"
    return Feature(key, lambda clip: (clip.spectrogram(level) > THRESHOLD).mean(axis=0), ((level, ()),), "<f2")


def changed(feature: Feature, change: str) -> Feature:
    """Any feature, after one of `alterations.CHANGES` to the sound."""
    key = f"{feature.key} change v1={change}"
    return Feature(key, lambda clip: feature.compute(clip.altered(CHANGES[change])), dtype=feature.dtype)


def mfcc(gain_db: float = 0) -> Feature:
    """The Gaussian of librosa's MFCCs, after a change of gain."""
    return Feature(f"mfcc v1 gain={float(gain_db)!r}", lambda clip: cepstra.gaussian(clip.mfcc(gain_db)))


def spectrogram(level_db_spl: float) -> Feature:
    """The first ten seconds of the auditory spectrogram, for drawing."""
    level = float(level_db_spl)
    key = f"spectrogram v{HEARING_VERSION}.1 level={level!r}"
    return Feature(key, lambda clip: clip.spectrogram(level)[:EXAMPLE_FRAMES], ((level, ()),), "<f2")


def as_gaussians(stored: np.ndarray, n_coefficients: int = 20) -> np.ndarray:
    """Reshape stored Gaussians to (n_tracks, 2, n_coefficients): the means, then the variances."""
    if n_coefficients not in range(1, 53):
        raise SonemapError(f"the number of coefficients must be a whole number from 1 to 52, not {n_coefficients}")
    return stored.reshape(len(stored), 2, -1)[..., : int(n_coefficients)].astype(np.float64)


def as_vectors(gaussians: np.ndarray) -> np.ndarray:
    """Return means and log variances side by side, which is how maps and classifiers see a Gaussian."""
    return np.hstack([gaussians[:, 0], np.log(gaussians[:, 1])])


_PROFILE_HEARINGS = tuple((level, ()) for level in profile.LEVELS_DB_SPL)
PROFILE = Feature(f"profile v{HEARING_VERSION}.1", lambda clip: clip.profile(), _PROFILE_HEARINGS, "i1")
DYNAMICS = Feature(
    f"dynamics v{HEARING_VERSION}.1", lambda clip: clip.dynamics(profile.LEVELS_DB_SPL), _PROFILE_HEARINGS
)
