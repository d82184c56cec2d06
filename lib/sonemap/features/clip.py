"""One track's audio while it is analysed, with the work that several features share done once."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sonemap.alterations import Alteration
from sonemap.features import histograms, rhythm, texture
from sonemap.hearing import spectrogram as hearing
from sonemap.hearing.noise import Room
from sonemap.waveform import SAMPLE_RATE, frames, resample

ALTERED_S = 30  # an experiment alters no more of a long track than this

Hearing = tuple[float, tuple[str, ...]]  # a peak level in dB SPL, and the mechanisms that are off


class Clip:
    """Mono audio at 44100 Hz. The `spectrograms` that will be asked for share one pass."""

    def __init__(self, waveform: np.ndarray, spectrograms: Iterable[Hearing] = ()) -> None:
        self.waveform: np.ndarray = waveform
        self._announced = set(spectrograms)
        self._heard: dict[Hearing, np.ndarray] = {}
        self._in_rooms: dict[tuple[Room, float, int], np.ndarray] = {}
        self._altered: dict[Alteration, Clip] = {}

    def altered(self, alteration: Alteration) -> "Clip":
        """Return the clip's 30 s of greatest power, after an alteration."""
        if alteration not in self._altered:
            self._altered[alteration] = Clip(alteration(_strongest(self.waveform, ALTERED_S)))
        return self._altered[alteration]

    @cached_property
    def rhythm(self) -> rhythm.RhythmFeatures:
        return rhythm.rhythm_features(self.waveform, SAMPLE_RATE)

    @cached_property
    def texture(self) -> texture.Texture:
        return texture.texture_features(self.waveform, SAMPLE_RATE)

    def marsyas(self) -> np.ndarray:
        low = resample(self.waveform, SAMPLE_RATE, histograms.RATE), histograms.RATE
        return np.concatenate([self.texture.timbre, histograms.beat_features(*low), histograms.pitch_features(*low)])

    def spectrogram(self, level_db_spl: float, without: tuple[str, ...] = ()) -> np.ndarray:
        if (level_db_spl, without) not in self._heard:
            due = {level for level, off in self._announced - self._heard.keys() if off == without}
            levels = sorted(due | {level_db_spl})
            heard = hearing.hear(self._spectrum, SAMPLE_RATE, levels, without=without)
            self._heard.update({(level, without): one for level, one in zip(levels, heard, strict=True)})
        return self._heard[level_db_spl, without]

    def spectrograms_on_bands(self, levels_db_spl: Sequence[float], cams: np.ndarray) -> np.ndarray:
        """Return the spectrograms at several levels, with the auditory filters centred on `cams`."""
        return hearing.hear(self._spectrum, SAMPLE_RATE, levels_db_spl, cams=cams)

    def sparse_spectrograms(self, levels_db_spl: Sequence[float], step: int) -> np.ndarray:
        """Return one frame in every `step` of the spectrograms at several levels."""
        return hearing.hear(self._sparse_spectrum(step), SAMPLE_RATE, levels_db_spl)

    def sparse_spectrogram_in(self, room: Room | None, level_db_spl: float, step: int) -> np.ndarray:
        """Return the same at one level, as partial loudness in a room's noise."""
        if room is None:
            return self.sparse_spectrograms([level_db_spl], step)[0]
        if (room, level_db_spl, step) not in self._in_rooms:
            heard = hearing.hear_in_noise(self._sparse_spectrum(step), SAMPLE_RATE, [level_db_spl], room.components())
            self._in_rooms[room, level_db_spl, step] = heard[0]
        return self._in_rooms[room, level_db_spl, step]

    def _sparse_spectrum(self, step: int) -> list[np.ndarray]:
        return [np.hstack([block[:, ::step] for block in self._spectrum])]

    def spectrogram_at_loudness(self, sone: float) -> np.ndarray:
        """Return the spectrogram at the level that gives this mean loudness, or the nearest from 10 to 140 dB."""
        curve = self._level_for_loudness
        level = curve(np.clip(np.log(sone), curve.x[0], curve.x[-1]))
        return self.spectrogram(round(float(level), 2))

    @cached_property
    def _spectrum(self) -> list[np.ndarray]:
        return list(hearing.spectrum(self.waveform, SAMPLE_RATE))

    @cached_property
    def _level_for_loudness(self) -> hearing.PchipInterpolator:
        return hearing.level_for_loudness(self._spectrum, SAMPLE_RATE)


def _strongest(waveform: np.ndarray, duration_s: int) -> np.ndarray:
    """Return the stretch with the most power, among those that start on a whole second."""
    if len(waveform) <= duration_s * SAMPLE_RATE:
        return waveform
    stretches = frames(waveform, duration_s * SAMPLE_RATE, SAMPLE_RATE)
    return stretches[np.vecdot(stretches, stretches).argmax()]
