"""Loudness in noise, at two ears, and of calibrated files."""

import re
import tracemalloc

import librosa
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.optimize import brentq

from signals import RATE, save, save_flac, tune
from sonemap import (
    SonemapError,
    auditory_spectrogram,
    calibrate,
    load_audio,
    meter,
    stationary_loudness,
    time_varying_loudness,
    total_loudness,
)
from sonemap.hearing import time_varying
from sonemap.hearing.noise import Room


def white(db_per_hz):
    frequencies = np.arange(25, 15000, 10)
    return frequencies, np.full(len(frequencies), db_per_hz + 10)


def sine(hz=1000, seconds=1.0, rate=RATE):
    return np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def report(text):
    return {name: (float(sone), phon) for name, sone, phon in re.findall(r"(?m)^(\w+-term \w+) +([\d.]+) +(.*)$", text)}


@pytest.mark.parametrize(
    ("level", "sone"), [(50, 0.068), (55, 0.517), (60, 1.349), (70, 4.512), (80, 10.88), (90, 23.67)]
)
def test_a_tone_in_white_noise_matches_an_independent_implementation(level, sone):
    assert stationary_loudness(1000, level, noise=white(30)).sone == pytest.approx(sone, rel=1e-3, abs=6e-4)


@pytest.mark.parametrize(("hz", "above_db"), [(250, 14.4), (500, 14.5), (1000, 16.0), (2000, 18.7), (4000, 21.6)])
def test_masked_thresholds(hz, above_db):
    for noise_db, tolerance in ((30, 0.06), (10, 0.5), (50, 0.5)):

        def excess(level, noise_db=noise_db):
            return stationary_loudness(hz, level, noise=white(noise_db)).sone - 0.003

        assert brentq(excess, noise_db + 10, noise_db + 25, xtol=0.01) - noise_db == pytest.approx(
            above_db, abs=tolerance
        )


@pytest.mark.parametrize("level", [0, 20, 60, 100, 130])
def test_with_no_noise_partial_loudness_is_the_model_in_quiet(level):
    nothing, rng = ([1000], [-np.inf]), np.random.default_rng(level)
    sound = rng.uniform(50, 12000, 5), level + rng.uniform(-20, 0, 5)
    np.testing.assert_allclose(
        stationary_loudness(*sound, noise=nothing).specific, stationary_loudness(*sound).specific, rtol=1e-3, atol=1e-12
    )
    heard = (auditory_spectrogram(tune(0, 1), RATE, peak_db_spl=level, noise=noise) for noise in (nothing, None))
    np.testing.assert_allclose(*heard, rtol=1e-3, atol=1e-12)


def test_the_spectrogram_in_noise_agrees_with_the_stationary_model_and_falls_as_the_noise_rises():
    heard = auditory_spectrogram(sine(), RATE, peak_db_spl=[63.01, 73.01, 83.01], noise=white(30))
    assert total_loudness(heard[:, 50]) == pytest.approx(
        [1.349, 4.512, 10.88], rel=0.1
    )  # it has a fifth of the filters
    music = [auditory_spectrogram(tune(0, 1), RATE, peak_db_spl=60, noise=white(db)) for db in (-10, 10, 30, 50)]
    assert (np.diff([total_loudness(one).mean() for one in music]) < 0).all()
    assert music[-1].min() > 0  # far below the noise, where the equations would cancel


def test_noise_that_is_too_loud_or_ill_formed_is_refused():
    with pytest.raises(SonemapError, match="partial loudness holds up to 90"):
        stationary_loudness(1000, 100, noise=white(70))
    for noise in (60, [1, 2, 3], ([100, 200], [1]), "pink"):
        with pytest.raises(SonemapError):
            auditory_spectrogram(sine(), RATE, peak_db_spl=60, noise=noise)


def test_a_rooms_octave_bands_are_as_stated():
    frequencies, levels = Room(43, -5).components()
    for centre, expected in ((250, 53), (1000, 43), (4000, 33)):
        inside = np.abs(np.log2(frequencies / centre)) < 0.5
        assert 10 * np.log10(np.sum(10 ** (levels[inside] / 10))) == pytest.approx(expected, abs=0.5)


def test_a_rooms_a_weighted_level_is_librosas():
    frequencies, levels = Room(61, -7).components()
    expected = 10 * np.log10(np.sum(10 ** ((levels + librosa.A_weighting(frequencies)) / 10)))
    assert Room(61, -7).a_weighted_db == pytest.approx(expected, abs=0.01)


def test_the_three_calibrations_agree_on_a_sine():
    for level in ({"rms_db_spl": 60}, {"peak_db_spl": 63.0103}, {"full_scale_db_spl": 80}):
        assert calibrate([0.1 * sine(), 0.01 * sine()], **level)[0].std() == pytest.approx(0.02, rel=1e-4)
    for level in ({}, {"rms_db_spl": 60, "peak_db_spl": 60}):
        with pytest.raises(SonemapError, match="exactly one"):
            calibrate(sine(), **level)


def test_two_channels_are_two_ears_whose_loudness_adds(tmp_path):
    path = save(tmp_path / "a.wav", [0.5 * sine(), np.zeros(RATE)], codec="pcm_f32le")
    left_only = calibrate(load_audio(path, mono=False)[0], rms_db_spl=60)
    one_ear = time_varying_loudness(left_only, RATE).short_term
    assert one_ear[500] == pytest.approx(2.17, abs=0.01)
    both, opposed = (time_varying_loudness([left_only[0], sign * left_only[0]], RATE).short_term for sign in (1, -1))
    assert both[500] == opposed[500] == pytest.approx(2 * one_ear[500])


def test_a_short_sound_is_followed_until_it_has_died_away():
    burst = calibrate(sine(seconds=0.005, rate=32000), rms_db_spl=60)
    loudness, padded = (time_varying_loudness(np.pad(burst, (0, n)), 32000) for n in (0, 32000))
    assert loudness.short_term.max() == pytest.approx(2.45, abs=0.01)
    assert loudness.long_term.max() == pytest.approx(padded.long_term.max())
    assert loudness.short_term[-1] == pytest.approx(0.003, rel=0.03)
    assert (loudness.duration_s, loudness.time_s[7]) == (0.005, 0.007)


def test_stretches_leave_no_seam_and_specific_loudness_sums_to_the_whole(monkeypatch):
    pressure = calibrate([tune(0, 2), tune(1, 2)], peak_db_spl=90)
    whole = time_varying_loudness(pressure, RATE)
    monkeypatch.setattr(time_varying, "STRETCH_MS", 230)
    pieced = time_varying_loudness(pressure, RATE, specific=True)
    for name in ("time_s", "instantaneous", "long_term"):
        np.testing.assert_allclose(getattr(pieced, name), getattr(whole, name), rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(np.diff(pieced.cams)[0] * pieced.specific.sum(axis=1), pieced.instantaneous, rtol=1e-5)
    sounding, summary = whole.short_term[:2000], whole.summary()
    assert summary["long-term mean"] == pytest.approx(whole.long_term[:2000].mean())
    for per_cent in (5, 10, 50, 90, 95):
        expected = np.percentile(sounding, 100 - per_cent, method="inverted_cdf")
        assert summary[f"short-term N{per_cent}"] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(("field", "sone"), [("free", 1.0662), ("diffuse", None), ("eardrum", None)])
def test_the_command_reports_and_writes_what_the_library_gives(sonemap, tmp_path, field, sone):
    path = save_flac(tmp_path / "-tone $x^$.flac", 0.1 * sine(seconds=3, rate=48000), 48000)
    printed = report(
        sonemap("loudness", path, "--full-scale", 60, "--field", field, "--out", tmp_path / "a.csv").stdout
    )
    loudness = time_varying_loudness(calibrate(load_audio(path)[0], rms_db_spl=40), RATE, field=field)
    assert {name: value for name, (value, _) in printed.items()} == pytest.approx(loudness.summary(), abs=0.002)
    table = pd.read_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(table.long_term_phon[1000:3000], loudness.long_term_phon[1000:3000], atol=0.02)
    if sone:
        assert printed["short-term N50"][0] == pytest.approx(sone, rel=0.01)
        assert float(printed["short-term N50"][1]) == pytest.approx(40.8, abs=0.2)  # tones read a little high
    else:  # 1 kHz is 1.2 dB stronger in a diffuse field, and 2.6 dB weaker without the outer ear
        assert float(printed["short-term N50"][1]) == pytest.approx({"diffuse": 42, "eardrum": 38.2}[field], abs=0.3)


def test_a_figure_silence_and_refusals(sonemap, tmp_path):
    path, silent = save(tmp_path / "a.wav", tune(0, 1)), save(tmp_path / "silent.wav", np.zeros(999))
    sonemap("loudness", path, "--peak", 80, "--out", tmp_path / "a.PNG")
    assert Image.open(tmp_path / "a.PNG").width == 1200
    assert set(report(sonemap("loudness", silent, "--full-scale", 100).stdout).values()) == {(0, "< 0")}
    for arguments, cause in (
        ([path], "does not say at what level"),
        ([path, "--rms", 60, "--peak", 80], "exactly one"),
        ([path, "--rms", 170], "above 160 dB SPL"),
        ([path, "--rms", "nan"], "rms level must be"),
        ([silent, "--rms", 60], "silent.wav: is silent"),
        ([save(tmp_path / "six.wav", [tune(0, 1)] * 6), "--rms", 60], "this has 6"),
    ):
        assert cause in sonemap("loudness", *arguments, "--out", tmp_path / "no.csv", fails=True).stderr
    assert not (tmp_path / "no.csv").exists()


@pytest.mark.parametrize("suffix", ["csv", "png"])
def test_memory_does_not_grow_with_the_files_length(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(time_varying, "STRETCH_MS", 1000)
    peaks = []
    for seconds in (5, 5, 30):  # the first run also loads modules
        path = save(tmp_path / "a.wav", np.tile(tune(0, 1), seconds))
        tracemalloc.start()
        meter.measure(path, "free", tmp_path / f"a.{suffix}", rms=60)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.05 * peaks[1]
