"""Each change to a sound changes the one thing that it names."""

import itertools

import numpy as np
import pytest
from scipy.signal import periodogram

from sonemap import alterations, rhythm_features
from sonemap.features.feature import (
    extract,
)
from sonemap.features.rhythm import MODULATION_HZ
from sonemap.features.table import own_feature
from sonemap.paper import plan, specifications, variants
from sonemap.similarity.change import playlist_change, triplet_change
from sonemap.similarity.distances import kl_divergences
from sonemap.similarity.neighbours import nearest
from sonemap.synthetic import INSTRUMENTS, piece

RATE = 44100
T = np.arange(12 * RATE) / RATE
PULSING = (0.2 * (1 + np.sin(2 * np.pi * 4 * T)) * np.sin(2 * np.pi * 1000 * T)).astype(np.float32)
NOISE = np.random.default_rng(0).normal(0, 0.1, len(T)).astype(np.float32)


def pulse_hz(waveform):
    return MODULATION_HZ[rhythm_features(waveform, RATE).rh.argmax()]


def level_db(waveform, low_hz, high_hz):
    hz, power = periodogram(waveform, RATE)
    return 10 * np.log10(power[(low_hz < hz) & (hz < high_hz)].mean())


@pytest.mark.parametrize(("change", "pulse"), [("tempo", 3.2), ("tempo there and back", 4), ("starting point", 4)])
def test_tempo_changes_the_pulse_and_keeps_the_pitch_and_power(change, pulse):
    changed = alterations.CHANGES[change](PULSING)
    hz, power = periodogram(changed, RATE)
    assert pulse_hz(changed) == pytest.approx(pulse, abs=0.1)
    assert hz[power.argmax()] == pytest.approx(1000, abs=5)
    assert changed.std() == pytest.approx(PULSING.std(), rel=1e-3)


@pytest.mark.parametrize("change", ["tempo", "tempo there and back"])
def test_a_change_of_tempo_does_not_magnify_rounding(change):
    """Processors differ in the last bit of an arctangent, and must still give the same features."""
    single, double = (alterations.CHANGES[change](NOISE.astype(kind)) for kind in (np.float32, np.float64))
    np.testing.assert_allclose(single, double, atol=1e-6)
    assert single.dtype == np.float32


def test_shuffling_removes_the_pulse_and_keeps_the_spectrum():
    pulsing = NOISE * (1 + np.sin(2 * np.pi * 2 * T)).astype(np.float32)
    shuffled, at_2_hz = alterations.shuffled(pulsing), np.abs(MODULATION_HZ - 2).argmin()
    before, after = (rhythm_features(waveform, RATE) for waveform in (pulsing, shuffled))
    assert after.rh[at_2_hz] < 0.3 * before.rh[at_2_hz]
    np.testing.assert_allclose(after.ssd[:24], before.ssd[:24], rtol=0.03)


def test_equalisation_is_two_decibels_an_octave():
    tilted = alterations.CHANGES["equalisation"](NOISE)
    gains = [
        level_db(tilted, 0.98 * hz, 1.02 * hz) - level_db(NOISE, 0.98 * hz, 1.02 * hz) for hz in (500, 4000, 16000)
    ]
    np.testing.assert_allclose(np.diff(gains), [6, 2], atol=0.05)
    assert tilted.std() == pytest.approx(NOISE.std(), rel=1e-3)


@pytest.mark.parametrize("encoding", ["32 kbit/s", "32 kbit/s at 16 kHz"])
@pytest.mark.parametrize("gain", [1, 3e-4])
def test_a_poor_mp3_keeps_the_timing_and_loses_the_top(encoding, gain):
    sound = gain * (PULSING + 0.1 * NOISE)
    coded = alterations.ENCODINGS[encoding](sound)
    assert len(coded) == len(sound)
    assert np.corrcoef(coded, sound)[0, 1] > 0.99
    assert level_db(coded, 12000, 15000) < level_db(sound, 12000, 15000) - 30


@pytest.mark.parametrize("instrument", INSTRUMENTS)
def test_a_synthetic_piece_has_its_tempo(instrument):
    music, bar = piece(1, 90, instrument), 4 * 60 * RATE // 90
    assert np.corrcoef(music[bar:], music[:-bar])[0, 1] > 0.999
    assert np.abs(music[bar // 8 - 1 :: bar // 8]).max() < 1e-3  # every quaver has died away before the next


def test_any_feature_can_be_changed_and_a_long_track_gives_its_strongest_half_minute():
    def length_and_power(waveform, sample_rate):
        return np.array([len(waveform) / sample_rate, waveform.std()])

    track = np.concatenate([np.zeros(40 * RATE, np.float32), NOISE, NOISE, NOISE])
    features = [variants.changed(own_feature(length_and_power), change) for change in ("nothing", "tempo", "gain")]
    np.testing.assert_allclose(extract(track, features), [[30, 0.1], [37.5, 0.1], [30, 0.2]], rtol=0.01)


def test_no_experiment_makes_the_shortest_faintest_clip_unusable():
    whistle = (1.1e-4 * np.sin(2 * np.pi * 14000 * T[: 2**18])).astype(np.float32)
    assert all(
        np.isfinite(values).all() for values in extract(whistle, [*itertools.chain(*plan.on_samples().values())])
    )


# From an independent implementation: triplets, then ten songs. Its encoder was FFmpeg's command, and it reports that
# another build moves a cell by up to 4 points.
ENCODED = {
    ("as supplied", "log"): ([29.2, 26.1, 37.1, 65.7, 54.5, 76.0], 0.3),
    ("as supplied", "log above threshold"): ([48.7, 46.2, 21.5, 84.8, 79.5, 49.2], 0.3),
    ("32 kbit/s", "log"): ([18.3, 43.4, 41.6, 55.2, 71.8, 76.2], 4),
    ("32 kbit/s", "log above threshold"): ([46.2, 43.5, 26.0, 84.5, 77.9, 54.5], 4),
    ("32 kbit/s at 16 kHz", "log"): ([15.7, 37.7, 39.6, 53.7, 65.1, 74.0], 4),
    ("32 kbit/s at 16 kHz", "log above threshold"): ([45.5, 43.6, 24.7, 83.7, 76.9, 53.3], 4),
}


def test_the_shipped_specifications_match_the_independent_implementation(emotify):
    gaussians = specifications.gaussians(emotify.load)
    for setting, (expected, tolerance) in ENCODED.items():
        levels = [kl_divergences(values[..., :20]) for values in gaussians[*setting, "default"].values()]
        pairs = list(itertools.combinations(levels, 2))
        ours = [triplet_change(a, b).per_cent for a, b in pairs]
        ours += [playlist_change(nearest(a, 10), nearest(b, 10), 10).mean() for a, b in pairs]
        np.testing.assert_allclose(ours, expected, atol=tolerance, err_msg=str(setting))
