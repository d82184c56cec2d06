"""Simple synthetic music, whose melody, tempo and instrument can each be changed alone."""

import math
from typing import NamedTuple

import numpy as np

from sonemap import checks
from sonemap.waveform import SAMPLE_RATE


class Instrument(NamedTuple):
    slope: float  # harmonic h has the amplitude 1 / h^slope
    even: float  # a further factor for the even harmonics
    attack_s: float
    decay_s: float  # the time in which a held note falls to 1 / e


INSTRUMENTS = {
    "flute": Instrument(3.0, 1.0, 0.06, math.inf),
    "clarinet": Instrument(1.3, 0.1, 0.04, math.inf),
    "violin": Instrument(1.0, 1.0, 0.08, math.inf),
    "harpsichord": Instrument(0.6, 1.0, 0.002, 0.5),
    "guitar": Instrument(1.7, 1.0, 0.004, 0.4),
    "marimba": Instrument(2.5, 0.2, 0.002, 0.15),
}
PENTATONIC = (0, 2, 4, 7, 9, 12)  # semitones above the lowest note
RELEASE_S = 0.03


def piece(melody: int, tempo_bpm: float, instrument: str, *, duration_s: float = 12) -> np.ndarray:
    """Return a bar of eight quavers, repeated, at 44100 Hz and 20 dB below full scale.

    Parameters
    ----------
    melody : int
        Seeds the notes.
    tempo_bpm : float
        Crotchets a minute, from 10 to 1000.
    instrument : {"flute", "clarinet", "violin", "harpsichord", "guitar", "marimba"}
    duration_s : float
        From 0.01 to 3600 seconds.

    Returns
    -------
    np.ndarray, shape (n_samples,), float32
        Mono audio with full scale at 1.

    Examples
    --------
    >>> print(piece(0, 120, "flute", duration_s=2).std().round(3))
    0.1
    """
    rng = np.random.default_rng(checks.whole(melody, "melody", 0))
    tempo_bpm = checks.number(tempo_bpm, "tempo_bpm", 10, 1000)
    slope, even, attack_s, decay_s = INSTRUMENTS[checks.choice(instrument, "instrument", INSTRUMENTS)]
    duration_s = checks.number(duration_s, "duration_s", 0.01, 3600)
    pitches_hz = rng.uniform(180, 260) * 2 ** (rng.choice(PENTATONIC, 8) / 12)
    accents = rng.uniform(0.4, 1, 8)

    t = np.arange(round(30 / tempo_bpm * SAMPLE_RATE)) / SAMPLE_RATE
    envelope = np.minimum(t / attack_s, 1) * np.exp(-t / decay_s) * np.minimum((t[-1] - t) / RELEASE_S, 1)
    harmonics = np.arange(1, 25)
    amplitudes = np.where(harmonics % 2, 1, even) / harmonics**slope
    phases = np.linspace(0, 1, 4097)
    cycle = amplitudes @ np.sin(2 * np.pi * np.outer(harmonics, phases))
    notes = [np.interp(hz * t % 1, phases, cycle) * envelope for hz in pitches_hz]
    music = np.resize(accents[:, None] * notes, round(duration_s * SAMPLE_RATE))
    hiss = 1e-4 * rng.standard_normal(len(music), np.float32)  # no recording is perfectly silent in any band
    return (0.1 * music / music.std() + hiss).astype(np.float32)
