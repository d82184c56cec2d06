"""A distance between the timbres of single notes: a weighted sum over descriptors of the auditory spectrogram."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.distance import pdist, squareform

from sonemap.hearing.spectrogram import FRAME_RATE
from sonemap.listeners.timbre import Study

MODULATION_BINS = [0, 3, 6, 12, 24, 48, 96, 160]  # where each band of rates starts, in steps of 0.2 Hz


def describe(spectrogram: np.ndarray) -> dict[str, np.ndarray]:
    """Return the descriptors of one note's specific loudness, which has shape (n_frames, n_bands)."""
    root, loudness = np.sqrt(spectrogram), spectrogram.sum(axis=1)
    time_s, weights = np.arange(1, len(loudness) + 1) / FRAME_RATE, loudness / loudness.sum()
    envelope, shapes = loudness / loudness.max(), spectrogram / np.maximum(loudness, 1e-9)[:, None]
    spectrum = spectrogram.sum(axis=0) / spectrogram.sum()
    modulation = (np.abs(np.fft.rfft(root, 512, axis=0)) ** 2).mean(axis=1)
    descriptors = {
        "frames": root,
        "spectrum": np.sqrt(spectrum),
        "brightness": spectrum @ np.arange(len(spectrum)),
        "cumulative spectrum": np.cumsum(spectrum),
        "irregularity": np.log(weights @ np.abs(np.diff(shapes, 2, axis=1)).sum(axis=1)),
        "envelope": envelope,
        "attack time": np.log(time_s[np.argmax(envelope >= 0.8)]),
        "temporal centroid": np.log(weights @ time_s),
        "onset": np.diff(root, axis=0, prepend=0).max(axis=0),
        "modulation": np.log(np.add.reduceat(modulation, MODULATION_BINS) / modulation.sum() + 1e-4),
        "deviation": np.sqrt(weights @ (root - weights @ root) ** 2),
        "flux": np.log(weights[1:] @ np.abs(np.diff(shapes, axis=0)).sum(axis=1)),
    }
    return {name: np.ravel(values) for name, values in descriptors.items()}


def descriptor_distances(spectrograms: np.ndarray) -> dict[str, np.ndarray]:
    """Return, for each descriptor, the Euclidean distance of every pair of sounds, in the order of scipy's `pdist`."""
    described = [describe(spectrogram) for spectrogram in spectrograms]
    return {name: pdist([sound[name] for sound in described]) for name in described[0]}


def fit_weights(studies: Sequence[Study], distances: Sequence[np.ndarray]) -> np.ndarray:
    """Return the weights, none negative, that predict the ratings with the least squared error.

    `distances` has an array of shape (n_pairs, n_descriptors) for each study. Each study has a rating scale of its own,
    so its ratings become z-scores, and it counts in proportion to its sounds rather than its pairs.
    """
    predictors, targets = [], []
    for study, by_pair in zip(studies, distances, strict=True):
        ratings, weight = squareform(study.ratings, checks=False), 1 / np.sqrt(len(study.ratings))
        predictors.append(weight * (by_pair - by_pair.mean(axis=0)))
        targets.append(weight * (ratings - ratings.mean()) / ratings.std())
    return nnls(np.vstack(predictors), np.concatenate(targets))[0]


def held_out(studies: Sequence[Study], distances: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return each study's distance matrix, with weights that were fitted to the other authors' studies alone."""
    matrices = []
    for study, by_pair in zip(studies, distances, strict=True):
        others = [at for at, other in enumerate(studies) if other.author != study.author]
        weights = fit_weights([studies[at] for at in others], [distances[at] for at in others])
        matrices.append(squareform(by_pair @ weights))
    return matrices
