"""The feature sets, declared once. Every notebook and command takes its list from `FEATURE_SETS`.

To add a set, write a function from (waveform, sample_rate) to a vector and add a row:

    "brightness": FeatureSet("Brightness", own_feature(brightness)),
"""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonemap.errors import SonemapError
from sonemap.features import cepstra, stored
from sonemap.features.stored import Feature
from sonemap.waveform import SAMPLE_RATE, checked, resample


@dataclass(frozen=True)
class FeatureSet:
    """One vector per track, for maps and classifiers."""

    title: str
    feature: Feature
    scaling: str = "z-score"  # before a map is trained: "none", "z-score" or "min-max"
    to_vectors: Callable[[np.ndarray], np.ndarray] = np.asarray  # from stored rows, shape (n_tracks, size)
    baseline: bool = False  # the notebooks compute it only for their sample of 500


def own_feature(function: Callable[[np.ndarray, int], np.ndarray]) -> Feature:
    """Wrap a function of (waveform, sample_rate). Editing the file that defines it makes it be computed afresh."""
    source = inspect.getsource(inspect.getmodule(function) or function)
    key = f"{function.__name__} {hashlib.sha256(source.encode()).hexdigest()[:12]}"
    return Feature(key, lambda clip: function(clip.waveform, SAMPLE_RATE))


def _cepstral(rows: np.ndarray) -> np.ndarray:
    return stored.as_vectors(stored.as_gaussians(rows))


FEATURE_SETS = {
    "rp": FeatureSet("RP", Feature("rp v1", lambda clip: clip.rhythm.rp), scaling="none"),
    "ssd": FeatureSet("SSD", Feature("ssd v1", lambda clip: clip.rhythm.ssd)),
    "rh": FeatureSet("RH", Feature("rh v1", lambda clip: clip.rhythm.rh), scaling="none"),
    "marsyas": FeatureSet("MARSYAS", Feature("marsyas v1", lambda clip: clip.marsyas())),
    "chroma": FeatureSet("Chroma", Feature("chroma v1", lambda clip: clip.texture.chroma)),
    "ascc": FeatureSet("ASCC", stored.ascc(80), to_vectors=_cepstral),
    "mfcc": FeatureSet("MFCC", stored.mfcc(), to_vectors=_cepstral, baseline=True),
    "librosa-chroma": FeatureSet(
        "librosa chroma",
        Feature("librosa-chroma v1", lambda clip: cepstra.librosa_chroma(clip.waveform, SAMPLE_RATE)),
        baseline=True,
    ),
}
PAPER_SETS = ("rp", "ssd", "rh", "marsyas", "chroma")


def feature_set(name: str) -> FeatureSet:
    """Look up a set by name."""
    if name not in FEATURE_SETS:
        raise SonemapError(f"there is no feature set {name!r}; choose from {', '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name]


def own_scaling(name: str) -> str:
    """Return how a set is scaled for a map by default."""
    return FEATURE_SETS[name].scaling if name in FEATURE_SETS else "z-score"


def title(name: str) -> str:
    """Return how figures name a set, or sets joined by ``+``.

    >>> title("ssd+rh")
    'SSD+RH'
    """
    return "+".join(FEATURE_SETS[part].title if part in FEATURE_SETS else part for part in name.split("+"))


def feature_vector(name: str, waveform: np.ndarray, sample_rate: float) -> np.ndarray:
    """Return one set's vector for mono audio of at least 5.9 s, as a corpus would hold it.

    >>> feature_vector("marsyas", np.random.default_rng(0).uniform(-1, 1, 6 * 44100), 44100).shape
    (79,)
    """
    chosen = feature_set(name)
    waveform = resample(checked(waveform, sample_rate)[0], sample_rate, SAMPLE_RATE)
    return chosen.to_vectors(np.array(stored.extract(waveform, [chosen.feature])))[0]
