"""Experiments in which people rated how different two sounds are, scored as by Tian, Lattner and Saitis (2025)."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonemap.errors import SonemapError
from sonemap.hearing.spectrogram import auditory_spectrogram
from sonemap.io.audio import load_audio
from sonemap.waveform import SAMPLE_RATE

CLEAR_DIFFERENCE = 0.1  # of a study's range of ratings
SAME_SOUNDS = {"Saitis": "Siedenburg"}  # one reuses the other's recordings, so the two are held out together


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    sounds: Sequence[np.ndarray]
    ratings: np.ndarray  # (n_sounds, n_sounds): symmetric, from 0 to 1

    @property
    def author(self) -> str:
        """Studies by one author share sounds, so this is the unit to resample and to hold out."""
        name = re.split(r"\d", self.name)[0]
        return SAME_SOUNDS.get(name, name)

    def agreement(self, distances: np.ndarray) -> np.ndarray:
        """Return, for each sound, the per cent of clearly different pairs of others that are ordered as people did.

        >>> ratings = np.array([[0, 0.2, 1], [0.2, 0, 0.6], [1, 0.6, 0]])
        >>> Study("", [], ratings).agreement(np.array([[0, 1, 3], [1, 0, 4], [3, 4, 0]]))
        array([100., 100.,   0.])
        """
        sound, nearer, further = np.nonzero(self.ratings[:, None, :] - self.ratings[:, :, None] > CLEAR_DIFFERENCE)
        others = (sound != nearer) & (sound != further)
        right = distances[sound, nearer] < distances[sound, further]
        n_right, n_pairs = (np.bincount(sound, counted, len(distances)) for counted in (others & right, others))
        return 100 * n_right / np.where(n_pairs > 0, n_pairs, np.nan)

    def padded(self) -> np.ndarray:
        """Return the sounds with zeros after them, shape (n_sounds, the longest's length)."""
        length = max(map(len, self.sounds))
        return np.array([np.pad(sound, (0, length - len(sound))) for sound in self.sounds])

    def heard(self, levels_db_spl: Sequence[float], without: Collection[str] = ()) -> np.ndarray:
        """Return auditory spectrograms, shape (n_levels, n_sounds, n_frames, 53).

        The sounds keep their relative levels, and the median of their peaks is at each level.
        """
        sounds = self.padded()
        peaks_db = 20 * np.log10(np.abs(sounds).max(axis=1))
        spectrograms = [
            auditory_spectrogram(sound, SAMPLE_RATE, peak_db_spl=np.add(levels_db_spl, offset), without=without)
            for sound, offset in zip(sounds, peaks_db - np.median(peaks_db), strict=True)
        ]
        return np.stack(spectrograms, axis=1).astype(float)


def read_studies(folder: Path) -> list[Study]:
    """Read ``sounds/STUDY/`` and ``true_dissim/STUDY_dissimilarity_matrix.txt``, as the benchmark lays them out."""
    matrices = sorted(folder.glob("true_dissim/[!.]*_dissimilarity_matrix.txt"))
    if not matrices:
        raise SonemapError(f"{folder} is not the timbre benchmark's folder, which holds sounds/ and true_dissim/")
    return [_read_study(path, folder / "sounds") for path in matrices]


def _read_study(matrix: Path, sounds: Path) -> Study:
    name = matrix.name.removesuffix("_dissimilarity_matrix.txt")
    files = sorted((sounds / name).glob("[!.]*"), key=lambda path: path.name)
    try:
        upper = np.triu(np.loadtxt(matrix, ndmin=2), 1)
    except ValueError as error:
        raise SonemapError(f"{matrix} is not a table of numbers: {error}") from None
    if upper.shape != (len(files), len(files)):
        raise SonemapError(f"{matrix} has ratings of shape {upper.shape}, and {sounds / name} has {len(files)} files")
    if not np.isfinite(upper).all() or not upper.any():
        raise SonemapError(f"{matrix} needs a rating for every pair above its diagonal")
    upper = (upper - upper.min()) / np.ptp(upper)
    return Study(name, [load_audio(file)[0] for file in files], upper + upper.T)
