"""The feature sets that sonemap computes, declared once. `Corpus.with_features` adds a user's own to a corpus."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonemap.errors import SonemapError
from sonemap.features import cepstra
from sonemap.features.feature import Feature, as_gaussians, as_vectors, ascc_gaussian, extract, mfcc_gaussian
from sonemap.features.feature import own_feature as own_feature
from sonemap.waveform import SAMPLE_RATE, checked, resample


@dataclass(frozen=True)
class FeatureSet:
    """One vector for each track, for maps and classifiers."""

    title: str
    feature: Feature
    scaling: str = "z-score"  # before a map is trained: "none", "z-score" or "min-max"
    to_vectors: Callable[[np.ndarray], np.ndarray] = np.asarray  # from the feature's rows, shape (n_tracks, size)
    baseline: bool = False  # only a yardstick for the others, so it is not computed until asked for
    level_db_spl: float | None = None  # for a set that depends on the listening level


# What each set describes, for a reader who has not met it.
DESCRIPTIONS = {
    "rp": "Rhythm Patterns, how strongly each of 24 bands pulses at each rate up to 10 Hz",
    "ssd": "Statistical Spectrum Descriptors, the mean and spread of loudness in each of 24 bands",
    "rh": "the Rhythm Histogram, how strong the pulse is at each rate, over all bands",
    "marsyas": "timbre, beat and pitch, as the MARSYAS toolkit describes them",
    "chroma": "the strength of each of the twelve notes",
    "ascc": "the shape of the spectrum that a model of the ear hears",
}


def _cepstral(rows: np.ndarray) -> np.ndarray:
    return as_vectors(as_gaussians(rows))


FEATURE_SETS = {
    "rp": FeatureSet("RP", Feature("rp v1", lambda clip: clip.rhythm.rp), scaling="none"),
    "ssd": FeatureSet("SSD", Feature("ssd v1", lambda clip: clip.rhythm.ssd)),
    "rh": FeatureSet("RH", Feature("rh v1", lambda clip: clip.rhythm.rh), scaling="none"),
    "marsyas": FeatureSet("MARSYAS", Feature("marsyas v1", lambda clip: clip.marsyas())),
    "chroma": FeatureSet("Chroma", Feature("chroma v1", lambda clip: clip.texture.chroma)),
    "ascc": FeatureSet("ASCC", ascc_gaussian(80), to_vectors=_cepstral, level_db_spl=80),
    "mfcc": FeatureSet("MFCC", mfcc_gaussian(), to_vectors=_cepstral, baseline=True),
    "librosa-chroma": FeatureSet(
        "librosa chroma",
        Feature("librosa-chroma v1", lambda clip: cepstra.librosa_chroma(clip.waveform, SAMPLE_RATE)),
        baseline=True,
    ),
}
PAPER_SETS = ("rp", "ssd", "rh", "marsyas", "chroma")


def usual_features() -> list[Feature]:
    """Return the features of the sets that are computed for every track."""
    return [row.feature for row in FEATURE_SETS.values() if not row.baseline and not row.feature.own]


def own_scaling(name: str) -> str:
    """Return how a set is scaled for a map by default."""
    return FEATURE_SETS[name].scaling if name in FEATURE_SETS else "z-score"


def title(name: str) -> str:
    """Return how figures name a set, or sets joined by ``+``.

    Parameters
    ----------
    name : str

    Returns
    -------
    str

    Examples
    --------
    >>> title("ssd+rh")
    'SSD+RH'
    """
    return "+".join(FEATURE_SETS[part].title if part in FEATURE_SETS else part for part in name.split("+"))


def feature_vector(name: str, waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return one set's vector for one sound, as a corpus would hold it.

    Parameters
    ----------
    name : {"rp", "ssd", "rh", "marsyas", "chroma", "ascc", "mfcc", "librosa-chroma"}
    waveform : np.ndarray, shape (n_samples,)
        Mono audio with full scale at 1, at least 5.9 s long.
    sample_rate : float
        In Hz.

    Returns
    -------
    np.ndarray, shape (size,)

    Examples
    --------
    >>> feature_vector("marsyas", np.random.default_rng(0).uniform(-1, 1, 6 * 44100), 44100).shape
    (79,)
    """
    if name not in FEATURE_SETS:
        raise SonemapError(f"there is no feature set {name!r}; choose from {', '.join(FEATURE_SETS)}")
    chosen = FEATURE_SETS[name]
    waveform = resample(checked(waveform, sample_rate)[0], sample_rate, SAMPLE_RATE)
    return chosen.to_vectors(np.array(extract(waveform, [chosen.feature])))[0]
