import numpy as np
import pytest

import sonemap
from signals import RATE, tune
from sonemap.errors import SonemapError
from sonemap.features import cepstra
from sonemap.features.clip import Clip
from sonemap.hearing.examples import check_examples
from sonemap.hearing.plain import plain_spectrogram
from sonemap.hearing.spectrogram import total_loudness
from sonemap.kernels import exp2, kernel, log, log2

LEVELS = [40, 80, 120]


def sine(hz, rate=RATE, seconds=1):
    return np.sin(2 * np.pi * hz * np.arange(round(rate * seconds)) / rate)


def assert_near_plain(waveform, rate, levels, without=()):
    ours = sonemap.auditory_spectrogram(waveform, rate, peak_db_spl=levels, without=without)
    plain = plain_spectrogram(waveform, rate, levels, without)
    np.testing.assert_allclose(ours[plain > 1e-10], plain[plain > 1e-10], rtol=0.01)
    assert ours[plain <= 1e-10].max(initial=0) < 1.01e-10


def test_every_published_example_is_within_its_tolerance():
    examples = check_examples()
    assert examples.groupby("group").size().to_dict() == {
        "ansi2007": 55,
        "hearing_threshold": 32,
        "iso532-2_relative": 16,
        "iso532-3_relative": 13,
    }
    assert examples[~examples.agrees].stimulus.tolist() == []
    np.testing.assert_allclose(examples.computed, examples.independent, rtol=1e-3)


@pytest.mark.parametrize(
    ("hz", "level", "band", "largest", "total"),
    [
        (100, 80, 2, 0.581264, 4.63595),
        (1000, 40, 19, 0.174812, 0.814794),
        (1000, 80, 19, 1.44829, 13.017),
        (1000, 120, 20, 9.91649, 259.671),
        (3000, 80, 32, 2.26699, 22.3461),
    ],
)
def test_tones_match_an_independent_implementation(hz, level, band, largest, total):
    frame = sonemap.auditory_spectrogram(sine(hz), RATE, peak_db_spl=level)[50]
    assert frame.argmax() == band
    assert (frame.max(), total_loudness(frame)) == pytest.approx((largest, total), rel=1e-4)


@pytest.mark.parametrize(("merge_bins", "tolerance"), [(False, 1e-3), (True, 1e-2)])
@pytest.mark.parametrize(("hz", "level", "sone"), [(1000, 40, 1.0662), (1000, 80, 16.233), (4000, 60, 7.5701)])
def test_steady_tones_in_the_time_varying_model(hz, level, sone, merge_bins, tolerance):
    pressure = np.sqrt(2) * 20e-6 * 10 ** (level / 20) * sine(hz, 32000, 0.6)
    loudness = sonemap.time_varying_loudness(pressure, 32000, merge_bins=merge_bins)
    assert loudness.duration_s == 0.6
    assert loudness.instantaneous[200:400].mean() == pytest.approx(sone, rel=tolerance)


@pytest.mark.parametrize("level", [30, 70, 120])
def test_merging_bins_keeps_loudness_within_one_per_cent(level):
    pressure = sonemap.scale_to_peak_level(tune(level, 1), peak_db_spl=level)
    merged, full = (sonemap.time_varying_loudness(pressure, RATE, merge_bins=merge) for merge in (True, False))
    np.testing.assert_allclose(merged.instantaneous, full.instantaneous, rtol=0.01, atol=1e-6)


def test_smoothers_release_at_their_published_rates():
    loudness = sonemap.time_varying_loudness(np.append(0.2 * sine(1000), np.zeros(2 * RATE)), RATE)
    assert loudness.short_term[1300] / loudness.short_term[1200] == pytest.approx(0.98**100, rel=1e-4)
    assert loudness.long_term[2900] / loudness.long_term[1900] == pytest.approx(0.9995**1000, rel=1e-4)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 96000])
def test_spectrogram_matches_the_plain_version_with_digital_silence(rate):
    waveform = np.concatenate([tune(1, 2, rate), np.zeros(rate, np.float32), tune(2, 1.3, rate)])
    assert_near_plain(waveform, rate, [0, *LEVELS, 140])


@pytest.mark.parametrize(
    "waveform",
    [sine(63), sine(3011), sine(12345), np.sign(sine(3000)), np.eye(1, 9000, 4000)[0], sine(100) + 1e-4 * tune(0, 1)],
)
def test_spectrogram_matches_the_plain_version_on_extreme_signals(waveform):
    assert_near_plain(waveform, RATE, [40, 55, 80, 100, 120])


@pytest.mark.parametrize("without", [["threshold"], ["spread"], ["compression"], ["threshold", "spread"]])
def test_switching_mechanisms_off_follows_the_stated_equations(without):
    assert_near_plain(tune(3, 1), RATE, LEVELS, without)


@pytest.mark.parametrize("n_samples", [882, 1322, 1323, 35316, 70633, 141264, 141265, 113337])
def test_lengths_at_the_edges_of_blocks(n_samples):
    assert_near_plain(np.random.default_rng(n_samples).standard_normal(n_samples), RATE, [80])


@pytest.mark.parametrize("name", ["classical/7", "electronic/12", "pop/30", "rock/51"])
def test_spectrogram_matches_the_plain_version_on_music(real_data, name):
    waveform, rate = sonemap.load_audio(real_data / "emotify" / f"{name}.mp3")
    waveform[10 * rate : 12 * rate] = 0
    assert_near_plain(waveform, rate, LEVELS)


@pytest.mark.parametrize("seed", range(5))
def test_invariants(seed):
    rng = np.random.default_rng(seed)
    waveform, levels = tune(seed, 0.5), np.sort(rng.uniform(20, 120, 4))
    heard = sonemap.auditory_spectrogram(waveform, RATE, peak_db_spl=levels)
    assert (np.diff(total_loudness(heard), axis=0) > 0).all()
    np.testing.assert_array_equal(sonemap.auditory_spectrogram(waveform, RATE, peak_db_spl=levels[1]), heard[1])
    rescaled = sonemap.auditory_spectrogram(
        -waveform.astype(float) * 10 ** rng.uniform(-6, 6), RATE, peak_db_spl=levels
    )
    np.testing.assert_allclose(rescaled, heard, rtol=1e-4, atol=1e-20)


def test_without_threshold_and_spread_level_only_shifts_the_coefficients():
    quiet, loud = cepstra.cepstral_coefficients(
        sonemap.auditory_spectrogram(tune(0, 1), RATE, peak_db_spl=[40, 90], without=["threshold", "spread"])
    )
    assert np.ptp(loud - quiet, axis=0).max() < 1e-3


@pytest.mark.parametrize("sone", [0.25, 15, 135])
def test_a_clip_can_be_brought_to_a_loudness(sone):
    assert total_loudness(Clip(tune(4)).spectrogram_at_loudness(sone)).mean() == pytest.approx(sone, rel=0.01)


def test_fast_exponential_and_logarithm():
    x = np.linspace(-100, 100, 1999, dtype=np.float32)
    np.testing.assert_allclose([exp2(v) for v in x], np.exp2(x.astype(float)), rtol=3.1e-6)
    np.testing.assert_allclose([log2(v) for v in np.exp2(x)], x, rtol=3e-7, atol=3e-7)
    np.testing.assert_allclose(
        [log(v) for v in np.exp(7.0 * x.astype(float))], 7.0 * x.astype(float), rtol=0, atol=1e-12
    )


@pytest.mark.parametrize(
    ("waveform", "rate", "level", "cause"),
    [
        (np.zeros(RATE), RATE, 80, "silent"),
        (np.ones(100), RATE, 80, "too short"),
        (np.full(RATE, np.nan), RATE, 80, "not finite"),
        (np.ones((2, RATE)), RATE, 80, "mono"),
        (np.ones(RATE, np.int16), RATE, 80, "floats"),
        (np.ones(RATE), 44.1, 80, "sample rate"),
        (np.ones(RATE), RATE, [80, 200], "0 to 140"),
        (np.ones(RATE), RATE, np.nan, "0 to 140"),
        (np.ones(RATE), RATE, [], "0 to 140"),
    ],
)
def test_bad_input_names_its_cause(waveform, rate, level, cause):
    with pytest.raises(SonemapError, match=cause):
        sonemap.auditory_spectrogram(waveform, rate, peak_db_spl=level)


def test_a_kernel_compiles_where_no_cache_can_be_written():
    homeless = eval("lambda x: 2 * x")  # numba finds no folder for it, as in a read-only install without a home
    assert kernel(homeless)(21) == 42
