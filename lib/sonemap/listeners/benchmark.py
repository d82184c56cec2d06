"""Every distance that notebook 16 sets against the timbre ratings. Its results ship, as the sounds cannot."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cosine, euclidean, pdist, squareform

from sonemap import data
from sonemap.errors import SonemapError
from sonemap.features import cepstra
from sonemap.hearing import THRESHOLD
from sonemap.hearing.spectrogram import FRAME_RATE, MECHANISMS
from sonemap.listeners.descriptors import descriptor_distances, fit_weights, held_out
from sonemap.listeners.timbre import Study
from sonemap.similarity.distances import kl_divergences
from sonemap.waveform import SAMPLE_RATE

LEVELS_DB_SPL = tuple(range(30, 121, 10))
USUAL_DB_SPL = 70
SCORES, WEIGHTS = data.FOLDER / "timbre-scores.csv", data.FOLDER / "timbre-weights.csv"
HOP = SAMPLE_RATE // FRAME_RATE

Matrices = Iterator[tuple[str, float, np.ndarray]]  # a method, its level (NaN if it has none), and its distances


class Results(NamedTuple):
    scores: pd.DataFrame  # method, level_db_spl, author, n_sounds, agreement
    weights: pd.DataFrame  # descriptor, weight, and its share of the distance, at the usual level and for all studies


def shipped_results() -> Results:
    return Results(pd.read_csv(SCORES), pd.read_csv(WEIGHTS))


def run_benchmark(studies: Sequence[Study]) -> Results:
    """Score every distance on every study, and average over each author's sounds."""
    if len({study.author for study in studies}) < 3:
        raise SonemapError("holding out each author in turn needs the studies of at least three")
    scored, descriptors = [], dict[tuple[str, float], list[pd.DataFrame]]()
    for study in studies:
        heard = study.heard(LEVELS_DB_SPL)
        for method, level, matrix in itertools.chain(mfcc_baselines(study), _on_the_hearing_model(study, heard)):
            scored.append((method, level, study, matrix))
        sources = {("descriptors", float(level)): one for level, one in zip(LEVELS_DB_SPL, heard, strict=True)}
        sources["descriptors of a mel spectrogram", np.nan] = _mel_spectrograms(study)
        for key, spectrograms in sources.items():
            descriptors.setdefault(key, []).append(pd.DataFrame(descriptor_distances(spectrograms)))
    for (method, level), tables in descriptors.items():
        matrices = held_out(studies, [table.to_numpy() for table in tables])
        scored += [(method, level, study, matrix) for study, matrix in zip(studies, matrices, strict=True)]

    by_sound = pd.DataFrame(
        [(method, level, study.author, value) for method, level, study, d in scored for value in study.agreement(d)],
        columns=["method", "level_db_spl", "author", "agreement"],
    )
    by_author = by_sound.groupby(["method", "level_db_spl", "author"], sort=False, dropna=False).agreement
    usual = descriptors["descriptors", USUAL_DB_SPL]
    weights = pd.Series(fit_weights(studies, [table.to_numpy() for table in usual]), usual[0].columns)
    parts = weights * pd.concat(usual).mean()
    return Results(
        by_author.agg(n_sounds="count", agreement="mean").reset_index(),
        pd.DataFrame({"weight": weights, "share": 100 * parts / parts.sum()}).reset_index(names="descriptor"),
    )


def mfcc_baselines(study: Study) -> Matrices:
    """The benchmark's own baselines, where frames pad the shorter sound of a pair; then the paper's divergence."""
    import librosa

    @cache
    def frames(sound: int, length: int) -> np.ndarray:
        padded = np.pad(study.sounds[sound], (0, length - len(study.sounds[sound])))
        power = librosa.feature.melspectrogram(y=padded, sr=SAMPLE_RATE, htk=True, norm=None, pad_mode="reflect")
        return librosa.feature.mfcc(S=librosa.power_to_db(power), n_mfcc=40).astype(float)

    pairs = itertools.combinations(range(len(study.sounds)), 2)
    lengths = [len(sound) for sound in study.sounds]
    padded = [[frames(sound, max(lengths[a], lengths[b])).ravel() for sound in (a, b)] for a, b in pairs]
    means = [frames(sound, length).mean(axis=1) for sound, length in enumerate(lengths)]
    yield "mfcc frames", np.nan, squareform([euclidean(*pair) for pair in padded])
    yield "mfcc frames, cosine", np.nan, squareform([cosine(*pair) for pair in padded])
    yield "mfcc means", np.nan, squareform(pdist(means))
    yield "mfcc", np.nan, _divergences([cepstra.mfcc(sound, SAMPLE_RATE) for sound in study.sounds])


def _on_the_hearing_model(study: Study, heard: np.ndarray) -> Matrices:
    own_frames = [len(sound) // HOP - 1 for sound in study.sounds]  # a Gaussian must not take in the padding
    for level, spectrograms in zip(LEVELS_DB_SPL, heard, strict=True):
        own = [spectrogram[:n] for spectrogram, n in zip(spectrograms, own_frames, strict=True)]
        for method, floor in (("paper", cepstra.FLOOR), ("paper, floor at threshold", THRESHOLD)):
            yield (
                method,
                level,
                _divergences([cepstra.cepstral_coefficients(spectrogram, floor=floor) for spectrogram in own]),
            )
        yield "frames", level, _between_frames(spectrograms)
        yield "root frames", level, _between_frames(np.sqrt(spectrograms))
        yield "log frames", level, _between_frames(np.log(spectrograms + THRESHOLD))
    for mechanism in MECHANISMS:
        for level, spectrograms in zip(LEVELS_DB_SPL, study.heard(LEVELS_DB_SPL, [mechanism]), strict=True):
            yield f"root frames, no {mechanism}", level, _between_frames(np.sqrt(spectrograms))
            yield f"log frames, no {mechanism}", level, _between_frames(np.log(spectrograms + THRESHOLD))


def _mel_spectrograms(study: Study) -> np.ndarray:
    """A stand-in with the same frames and number of bands, and Stevens's power law, but no model of the ear."""
    import librosa

    sounds = study.padded()
    sounds /= np.median(np.abs(sounds).max(axis=1))
    power = librosa.feature.melspectrogram(y=sounds, sr=SAMPLE_RATE, n_fft=2 * HOP, hop_length=HOP, n_mels=53)
    return power.mT.astype(float) ** 0.3


def _divergences(coefficients: Sequence[np.ndarray]) -> np.ndarray:
    return kl_divergences(np.array([cepstra.gaussian(frames[:, :20]) for frames in coefficients])).matrix()


def _between_frames(spectrograms: np.ndarray) -> np.ndarray:
    return squareform(pdist(spectrograms.reshape(len(spectrograms), -1)))
