"""The profile: what the `best` playlist method knows of a track at each listening level. Notebook 13 explains it.

Everything here is a statistic of the audible part of the auditory spectrogram. The sizes and constants were chosen on
the tuning half of Emotify's artists (`quality.tuning_half`).
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from sonemap.errors import SonemapError
from sonemap.features.cepstra import cosines
from sonemap.features.feature import HEARING_VERSION, Feature
from sonemap.hearing import THRESHOLD
from sonemap.playlists.loudness import DYNAMICS
from sonemap.waveform import squared_magnitude

if TYPE_CHECKING:
    from sonemap.features.clip import Clip

LEVELS_DB_SPL = (60.0, 70.0, 80.0, 100.0, 120.0)
# Sounds cross the threshold of hearing here, so a profile changes fast with level, and its small values matter.
QUIET_LEVELS_DB_SPL = (30.0, 32.0, 35.0, 38.0, 42.0, 46.0, 50.0, 55.0)
N_COEFFICIENTS = 30
SIZES = {"spectrum": 30, "timbre": 465, "modulation": 64, "attack": 24, "pulse": 18, "sustain": 30}
_ENDS = list(itertools.accumulate(SIZES.values()))
PARTS = {name: slice(end - size, end) for (name, size), end in zip(SIZES.items(), _ENDS, strict=True)}
SIZE = _ENDS[-1]
# One byte a value, in steps that are fine near zero and grow in proportion to the value, up to ±20.
_STEPS, _KNEE = 25, 0.25
_UNPACKED = (_KNEE * np.sinh(np.arange(256).astype(np.int8) / _STEPS)).astype(np.float32)  # by the byte's value


def _profiles(clip: Clip, levels_db_spl: Sequence[float]) -> np.ndarray:
    music = outside_gaps(clip.spectrogram(80.0))
    return np.stack([describe(clip.spectrogram(level)[music]) for level in levels_db_spl])


PROFILE = Feature(
    f"profile v{HEARING_VERSION}.2",
    lambda clip: pack(_profiles(clip, LEVELS_DB_SPL)),
    tuple((level, ()) for level in LEVELS_DB_SPL),
    "i1",
    companions=(DYNAMICS,),
)
QUIET_PROFILE = Feature(
    f"quiet profile v{HEARING_VERSION}.1",
    lambda clip: _profiles(clip, QUIET_LEVELS_DB_SPL),
    tuple((level, ()) for level in (*QUIET_LEVELS_DB_SPL, 80.0)),
    "<f2",
    companions=(DYNAMICS,),
)


def describe(spectrogram: np.ndarray) -> np.ndarray:
    """Return the `PARTS` of one level's profile, shape (631,), from a spectrogram of at least 512 frames."""
    heard = np.maximum(spectrogram - np.float32(THRESHOLD), 0)
    dct = (cosines(heard.shape[1])[:, :N_COEFFICIENTS] * np.sqrt(2 / heard.shape[1])).astype(np.float32)
    dct[:, 0] /= np.sqrt(2)
    bands = _pooled(heard, 8)
    # Higher coefficients vary less, so each is weighted by its number.
    timbre = _log_covariance(heard @ (dct * np.arange(1, N_COEFFICIENTS + 1, dtype=np.float32)))
    parts = (
        _mean_frame(np.sqrt(heard)) @ dct,
        timbre,
        _modulation(bands),
        _attack(bands),
        _pulse(heard),
        _sustain(heard),
    )
    return np.concatenate(parts)


def outside_gaps(spectrogram: np.ndarray) -> np.ndarray:
    """Mark the frames outside silences of a second or more, which would swamp the statistics of change."""
    starts = np.convolve((spectrogram > THRESHOLD).any(axis=1), np.ones(100), "valid") == 0
    kept = np.convolve(starts, np.ones(100 + 2 * 8))[8:-8] == 0  # with the ear filter's ringing on each side
    return kept if kept.sum() >= 512 else np.ones_like(kept)


def pack(values: np.ndarray) -> np.ndarray:
    """Return profile values as one byte each."""
    return np.clip(np.rint(_STEPS * np.arcsinh(values / _KNEE)), -127, 127).astype(np.int8)


def at_level(load: Callable[[Feature], np.ndarray], level_db_spl: float, part: slice = slice(None)) -> np.ndarray:
    """Return profiles at any level from 30 to 120 dB SPL, shape (n_tracks, 631). `load` is as `Corpus.load`.

    Between stored levels the values follow a straight line.
    """
    check_level(level_db_spl)
    levels = QUIET_LEVELS_DB_SPL + LEVELS_DB_SPL
    below, share = divmod(float(np.interp(level_db_spl, levels, range(len(levels)))), 1)
    weights = {levels[int(below)]: 1 - share} | ({levels[int(below) + 1]: share} if share else {})
    stored = {level: _stored(load, level)[:, part] for level in weights}
    profiles = np.zeros(next(iter(stored.values())).shape, np.float32)
    for first in range(0, len(profiles), 256):  # a block at a time stays in the processor's cache
        rows = slice(first, first + 256)
        for level, weight in weights.items():
            profiles[rows] += weight * _unpacked(stored[level][rows])
    return profiles


def features_for(level_db_spl: float) -> list[Feature]:
    """Return what `at_level` may load."""
    check_level(level_db_spl)
    return [PROFILE, QUIET_PROFILE] if level_db_spl < LEVELS_DB_SPL[0] else [PROFILE]


def check_level(level_db_spl: float) -> None:
    if not QUIET_LEVELS_DB_SPL[0] <= level_db_spl <= LEVELS_DB_SPL[-1]:
        raise SonemapError(f"the level must be from 30 to 120 dB SPL, not {level_db_spl:g}")


def _stored(load: Callable[[Feature], np.ndarray], level_db_spl: float) -> np.ndarray:
    is_quiet = level_db_spl in QUIET_LEVELS_DB_SPL
    feature, levels = (QUIET_PROFILE, QUIET_LEVELS_DB_SPL) if is_quiet else (PROFILE, LEVELS_DB_SPL)
    return load(feature).reshape(-1, len(levels), SIZE)[:, levels.index(level_db_spl)]


def _unpacked(stored: np.ndarray) -> np.ndarray:
    return _UNPACKED.take(stored.view(np.uint8)) if stored.dtype == np.int8 else stored.astype(np.float32)


def _pooled(values: np.ndarray, n_groups: int) -> np.ndarray:
    """Average neighbouring columns."""
    return values @ _pooling(values.shape[-1], n_groups)


@cache
def _pooling(n_columns: int, n_groups: int) -> np.ndarray:
    groups = np.array_split(np.eye(n_columns, dtype=np.float32), n_groups)
    return np.stack([group.mean(axis=0) for group in groups], axis=1)


def _mean_frame(values: np.ndarray) -> np.ndarray:
    """Return the mean of the rows. As a product, it is several times as fast as numpy's mean down short rows."""
    return np.full(len(values), 1 / len(values), np.float32) @ values


def _log_covariance(coefficients: np.ndarray) -> np.ndarray:
    """Which spectral shapes come and go together. The matrix logarithm makes covariances comparable as vectors."""
    eigenvalues, axes = np.linalg.eigh(np.cov(coefficients.T))
    logarithm = (axes * np.log(eigenvalues + 0.01 * eigenvalues.mean() + 1e-6)) @ axes.T
    return logarithm[np.triu_indices(len(eigenvalues))]


def _modulation(bands: np.ndarray) -> np.ndarray:
    """How strongly each of 8 bands fluctuates, in 8 octaves from 0.2 to 50 Hz."""
    windows = np.lib.stride_tricks.sliding_window_view(bands.T.copy(), 512, axis=1)[:, ::128]
    spectra = np.fft.rfft((windows - windows.mean(axis=-1, keepdims=True)) * np.hanning(512).astype(np.float32))
    power = squared_magnitude(spectra).mean(axis=1)
    return np.log(np.add.reduceat(power, [1, 3, 6, 12, 24, 48, 96, 160], axis=1) + 1e-3).ravel()


def _attack(bands: np.ndarray) -> np.ndarray:
    """Whether loudness jumps up and dies away: skewness and kurtosis of its changes, and its own skewness."""
    series = np.stack([(bands[2:] - bands[:-2]).T, (bands - _mean_frame(bands))[2:].T])
    z = np.ascontiguousarray(series / (series.std(axis=-1, keepdims=True) + 1e-3))
    cubes = z * z * z
    return np.concatenate([*np.arcsinh(cubes.mean(axis=-1)), np.log1p((cubes[0] * z[0]).mean(axis=-1))])


def _pulse(heard: np.ndarray) -> np.ndarray:
    """How regular the onsets are in 6 bands: their autocorrelation's peak within a beat and a bar, and its spread."""
    onsets = _pooled(np.maximum(heard[2:] - heard[:-2], 0), 6).T.copy()
    spectra = np.fft.rfft(onsets - onsets.mean(axis=1, keepdims=True), 1 << (len(heard) + 400).bit_length())
    r = np.fft.irfft(squared_magnitude(spectra))[:, :400]
    r /= r[:, :1] + 1e-6
    return np.concatenate([r[:, 20:100].max(axis=1), r[:, 100:].max(axis=1), 4 * r[:, 20:].std(axis=1)])


def _sustain(heard: np.ndarray) -> np.ndarray:
    """How long spectral peaks last in 10 bands: their correlation with themselves 30, 100 and 400 ms later."""
    peaks = heard[:, 1:-1] - (heard[:, 2:] + heard[:, :-2]) / 2
    peaks -= _mean_frame(peaks)
    now, *later = (
        np.einsum("ij,ij->j", peaks[lag:], peaks[: len(peaks) - lag]) / (len(peaks) - lag) for lag in (0, 3, 10, 40)
    )
    return _pooled(np.array(later) / (now + 1e-6), 10).ravel()
