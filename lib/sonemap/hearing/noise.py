"""A simple model of a room's steady noise."""

from typing import NamedTuple

import numpy as np


class Room(NamedTuple):
    """Noise whose octave bands fall in a straight line from 63 Hz up. Below that its density is flat."""

    octave_at_1_khz_db: float
    db_per_octave: float

    def components(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the frequencies and levels of components 10 Hz apart, as the hearing model takes a noise."""
        frequencies_hz = np.arange(25.0, 15000, 10)
        centres_hz = np.maximum(frequencies_hz, 63)
        octave_db = self.octave_at_1_khz_db + self.db_per_octave * np.log2(centres_hz / 1000)
        octave_width_hz = centres_hz / np.sqrt(2)
        return frequencies_hz, octave_db + 10 * np.log10(10 / octave_width_hz)

    @property
    def a_weighted_db(self) -> float:
        frequencies_hz, levels_db = self.components()
        gains = _a_weighting(frequencies_hz) / _a_weighting(np.array(1000.0))
        return float(10 * np.log10(np.sum(10 ** (levels_db / 10) * gains**2)))


def _a_weighting(frequency_hz: np.ndarray) -> np.ndarray:
    """Return the amplitude response of IEC 61672's curve A, up to a constant."""
    f2 = frequency_hz**2
    return f2**2 / ((f2 + 20.6**2) * np.sqrt((f2 + 107.7**2) * (f2 + 737.9**2)) * (f2 + 12194**2))
