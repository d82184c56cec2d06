import hashlib
from pathlib import Path

import numpy as np
import pytest

import sonemap
from signals import RATE, reference_signal, tune
from sonemap.errors import SonemapError
from sonemap.features import cepstra, rhythm, scaling, texture
from sonemap.features.feature import (
    extract,
)
from sonemap.features.table import FEATURE_SETS
from sonemap.hearing import THRESHOLD
from sonemap.paper import plan
from sonemap.playlists import profile

CHECKSUMS = {
    "am_tones": "d1c6a3b8cf1cc412",
    "chord_clicks": "7508007dd8800a80",
    "noise_bursts": "ad982a63a51d3485",
    "stereo_sweep": "790eb1dad3a4c240",
}


def signal(name):
    samples, rate = reference_signal(name)
    assert hashlib.sha256(samples.tobytes()).hexdigest().startswith(CHECKSUMS[name])
    return samples.reshape(len(samples), -1).mean(axis=1) / 32768, rate


def reference(program, name):
    return np.load(Path(__file__).parent / "reference" / f"{program}_{name}.npz")


@pytest.mark.parametrize("name", CHECKSUMS)
def test_rhythm_features_match_rp_extract(name):
    ours, theirs = sonemap.rhythm_features(*signal(name)), reference("rp", name)
    for values, expected in (
        (ours.rp, theirs["rp"]),
        (ours.rh, theirs["rh"]),
        (ours.ssd, np.median(theirs["ssd_segments"], axis=0)),
    ):
        np.testing.assert_allclose(values, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("name", CHECKSUMS)
def test_timbre_and_chroma_match_marsyas(name):
    frames, theirs = texture.frame_values(*signal(name)), reference("marsyas", name)
    tolerance = np.repeat([1e-8, 1e-4, 1e-8], [4, 13, 12])
    expected_frames = np.hstack([theirs["timbral_frames"], theirs["chroma_2009_frames"]])
    expected = np.hstack([theirs["timbral"].reshape(4, 17), theirs["chroma_2009"].reshape(4, 12)])
    for ours, wanted in ((frames[theirs["frame_index"]], expected_frames), (texture.summarise(frames), expected)):
        assert (np.abs(np.delete(ours, 17, axis=1) - wanted) <= tolerance * np.abs(wanted).max(axis=0)).all()

    vectors = texture.texture_features(*signal(name))
    np.testing.assert_allclose(vectors.chroma, theirs["chroma_2009"], rtol=1e-6)
    in_paper_order = expected[:, [1, 2, 3, 0, *range(5, 17)]]
    np.testing.assert_allclose(np.delete(vectors.timbre.reshape(4, 17), 3, axis=1), in_paper_order, atol=1e-3)


def test_degenerate_frames_and_rms():
    silent, constant = texture.frame_values(np.repeat([0.0, 0.5], 1024), RATE)[[1, 3]]
    np.testing.assert_array_equal(silent[:18], [1 / 512, 0.5, 1, 0, *[0] * 14])
    assert (constant[2], constant[3], constant[17]) == (1, 0, 0.5)


def test_rhythm_features_of_silence():
    features = sonemap.rhythm_features(np.zeros(6 * RATE), RATE)
    np.testing.assert_allclose(features.rh, 0.000223, rtol=0.01)
    assert not features.ssd[48:96].any()


@pytest.mark.parametrize(("seconds", "n_segments"), [(6, 1), (30, 5), (44.9, 7), (45, 5), (50, 6)])
def test_segment_counts(seconds, n_segments):
    assert len(rhythm.segment_features(np.zeros(round(seconds * 11025)), 11025).rp) == n_segments


@pytest.mark.parametrize("bpm", [60, 75, 100, 140, 180])
def test_beat_histogram_finds_the_tempo_of_clicks(bpm):
    clicks = np.exp(-(np.arange(20 * 22050) % (22050 * 60 / bpm)) / 100)
    a0, a1, ratio, first, _, _ = sonemap.beat_features(clicks, 22050)
    assert first == bpm
    assert ratio == pytest.approx(a1 / a0)


@pytest.mark.parametrize(("name", "bpm"), [("chord_clicks", 120), ("noise_bursts", 90)])
def test_beat_histogram_on_the_reference_signals(name, bpm):
    assert sonemap.beat_features(*signal(name))[3] == bpm


@pytest.mark.parametrize("note", [45, 57, 69, 76])
def test_pitch_histogram_finds_the_note(note):
    phase = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * np.arange(2 * RATE) / RATE
    _, unfolded, folded, _, _ = sonemap.pitch_features(sum(np.sin(h * phase) / h for h in range(1, 7)), RATE)
    assert (unfolded, folded) == (note, 7 * note % 12)


def test_pitch_classes_of_a_major_chord_are_c_and_e():
    _, _, main, interval, _ = sonemap.pitch_features(*signal("chord_clicks"))
    assert main in (0, 4)
    assert interval == 4


def test_histograms_of_silence_are_zero():
    assert not sonemap.beat_features(np.zeros(4 * RATE), RATE).any()
    assert not sonemap.pitch_features(np.zeros(RATE), RATE).any()


def test_ascc_is_equation_3():
    frame = np.random.default_rng(0).random(53)
    expected = [
        sum(np.log(frame[i - 1]) * np.cos(n * (i - 0.5) * np.pi / 53) for i in range(1, 54)) for n in range(1, 53)
    ]
    np.testing.assert_allclose(cepstra.cepstral_coefficients(frame), expected, atol=1e-9)


def test_sizes_of_the_sets():
    sizes = {"rp": 1440, "ssd": 168, "rh": 60, "marsyas": 79, "chroma": 48, "ascc": 40, "mfcc": 40}
    assert {name: len(sonemap.feature_vector(name, tune(0, rate=48000), 48000)) for name in sizes} == sizes
    assert sizes.keys() <= FEATURE_SETS.keys()
    with pytest.raises(SonemapError, match="choose from rp, ssd"):
        sonemap.feature_vector("RP2", tune(0), RATE)


def test_a_feature_does_not_depend_on_what_else_is_computed():
    waveform, features = (
        np.concatenate([tune(5, 4), np.zeros(2 * RATE, np.float32), tune(5, 2)]),
        plan.core() + plan.on_samples()[plan.CONTROL_TRACKS],
    )
    together = extract(waveform, features)
    for feature, values in list(zip(features, together, strict=True))[::5]:
        np.testing.assert_array_equal(extract(waveform, [feature])[0], values)


def test_profile_ignores_what_is_inaudible():
    heard = sonemap.auditory_spectrogram(tune(1), RATE, peak_db_spl=40)
    scrambled = np.where(heard < THRESHOLD, np.random.default_rng(0).random(heard.shape, np.float32) * 0.005, heard)
    np.testing.assert_array_equal(profile.describe(scrambled), profile.describe(heard))
    assert np.isfinite(profile.describe(np.zeros_like(heard))).all()


def test_stored_profiles_interpolate_to_within_their_rounding():
    values = np.random.default_rng(0).normal(0, 2, (3, 13, profile.SIZE))
    load = {profile.QUIET_PROFILE: values[:, :8].astype(np.float16), profile.PROFILE: profile.pack(values[:, 8:])}.get
    np.testing.assert_allclose(profile.at_level(load, 120), values[:, 12], rtol=0.021, atol=0.006)
    np.testing.assert_allclose(profile.at_level(load, 85), 0.75 * values[:, 10] + 0.25 * values[:, 11], atol=0.2)
    np.testing.assert_allclose(profile.at_level(load, 59), 0.2 * values[:, 7] + 0.8 * values[:, 8], atol=0.2)
    np.testing.assert_allclose(profile.at_level(load, 33), (2 * values[:, 1] + values[:, 2]) / 3, atol=0.005)


def test_joined_sets_have_equal_variance():
    rng = np.random.default_rng(0)
    variances = scaling.join([rng.random((50, 9)) * 100, rng.random((50, 2))]).var(axis=0)
    assert (variances[:9].sum(), variances[9:].sum()) == pytest.approx((1, 1))
