"""A feature: one array from a clip, under a key that says exactly how it is computed.

This module imports nothing heavy, so that naming a feature costs nothing.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sonemap.errors import SonemapError, UnusableAudio
from sonemap.features import cepstra
from sonemap.waveform import SAMPLE_RATE, checked

if TYPE_CHECKING:
    from sonemap.features.clip import Clip, Hearing

HEARING_VERSION = 1  # raise it when a change to the hearing model changes its output
PAPER_LEVELS = (40, 80, 120)
SILENCE = 1e-4  # a peak under this (-80 dB, three steps of 16-bit audio) is dither, not music


@dataclass(frozen=True)
class Feature:
    """One array for each track. Two features with one key must give the same values."""

    key: str  # the extractor, its version and every parameter
    compute: Callable[[Clip], ArrayLike] | None = field(compare=False)  # None if its values were supplied
    spectrograms: tuple[Hearing, ...] = ()  # those that it will ask the clip for
    dtype: str = "<f4"
    own: bool = False  # a user's, of which no key can say how it is computed, so its key is never used again
    companions: tuple[Feature, ...] = ()  # cheap to compute with it, and likely to be wanted

    @property
    def name(self) -> str:
        return self.key.partition(" #")[0]


def own_feature(function: Callable[[np.ndarray, int], ArrayLike] | None) -> Feature:
    """Wrap a user's function of (waveform, sample_rate). It gets a waveform of its own, which it may change."""

    def compute(clip: Clip) -> np.ndarray:
        try:
            values = function(clip.waveform.copy(), SAMPLE_RATE)  # type: ignore[misc]
            if np.iscomplexobj(values):
                raise TypeError("the values are complex; take their magnitudes")
            return np.asarray(values, float)
        except (Exception, SystemExit) as error:
            raise UnusableAudio(f"{type(error).__name__}: {error}") from None

    key = f"{getattr(function, '__name__', 'own')} #{uuid.uuid4().hex}"
    return Feature(key, compute if function else None, dtype="<f8", own=True)


def extract(waveform: np.ndarray, features: Sequence[Feature]) -> list[np.ndarray]:
    """Compute several features of one sound, doing the work that they share once.

    Parameters
    ----------
    waveform : np.ndarray, shape (n_samples,)
        Mono audio at 44100 Hz, at least 5.9 s long.
    features : sequence of Feature

    Returns
    -------
    list of np.ndarray
        Each feature's values, flat.
    """
    from sonemap.features.clip import Clip
    from sonemap.features.rhythm import SEGMENT_S

    waveform, peak = checked(waveform, SAMPLE_RATE, at_least_s=SEGMENT_S, full_scale=True)
    if peak < SILENCE:
        raise UnusableAudio("silent")
    clip, arrays = Clip(waveform, [one for feature in features for one in feature.spectrograms]), []
    for feature in features:
        if feature.compute is None:
            raise SonemapError("a set that came from a file or a table cannot be computed for another sound")
        arrays.append(np.asarray(feature.compute(clip), feature.dtype).ravel())
    return arrays


def ascc_gaussian(
    level_db_spl: float, *, floor: float = cepstra.FLOOR, half: int | None = None, without: Sequence[str] = ()
) -> Feature:
    """Return the level paper's model of a track: the Gaussian of its 52 ASCCs. `Corpus.gaussians` reads it.

    Parameters
    ----------
    level_db_spl : float
        The peak level, from 0 to 140 dB SPL.
    floor : float
        Under the logarithm, in sone per Cam.
    half : {0, 1}, optional
        Use only the first or the second half of the clip.
    without : sequence of {"threshold", "spread", "compression"}
        Mechanisms of the hearing model to switch off.

    Returns
    -------
    Feature
    """
    if not isinstance(level_db_spl, int | float | np.number) or not 0 <= level_db_spl <= 140:
        raise SonemapError(f"peak levels must be from 0 to 140 dB SPL, not {level_db_spl!r}")
    cepstra.check_floor(floor)
    level, off = float(level_db_spl), tuple(sorted(without))

    def compute(clip: Clip) -> np.ndarray:
        heard = clip.spectrogram(level, off)
        frames = heard if half is None else np.array_split(heard, 2)[half]
        return cepstra.gaussian(cepstra.cepstral_coefficients(frames, floor=floor))

    key = f"ascc v{HEARING_VERSION}.1 level={level!r} floor={float(floor)!r} half={half} without={','.join(off)}"
    return Feature(key, compute, ((level, off),))


def mfcc_gaussian(gain_db: float = 0) -> Feature:
    """Return the same model on librosa's MFCCs, which are blind to level.

    Parameters
    ----------
    gain_db : float
        A change of gain to make first.

    Returns
    -------
    Feature
    """

    def compute(clip: Clip) -> np.ndarray:
        return cepstra.gaussian(cepstra.mfcc(clip.waveform * np.float32(10 ** (gain_db / 20)), SAMPLE_RATE))

    return Feature(f"mfcc v1 gain={float(gain_db)!r}", compute)


def as_gaussians(rows: np.ndarray, n_coefficients: int = 20) -> np.ndarray:
    """Reshape flat Gaussians to (n_tracks, 2, n_coefficients): the means, then the variances."""
    if n_coefficients not in range(1, 53):
        raise SonemapError(f"the number of coefficients must be a whole number from 1 to 52, not {n_coefficients}")
    return rows.reshape(len(rows), 2, -1)[..., : int(n_coefficients)].astype(np.float64)


def as_vectors(gaussians: np.ndarray) -> np.ndarray:
    """Return Gaussians as maps and classifiers see them.

    Parameters
    ----------
    gaussians : np.ndarray, shape (n_tracks, 2, n_coefficients)

    Returns
    -------
    np.ndarray, shape (n_tracks, 2 n_coefficients)
        The means, then the logarithms of the variances.
    """
    return np.hstack([gaussians[:, 0], np.log(gaussians[:, 1])])
