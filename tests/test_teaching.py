"""What the level notebooks let a reader hear and move."""

import base64
import re
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from signals import save, tune
from sonemap import SonemapError, ascc_gaussian, load_audio, open_corpus, piece
from sonemap.display import charts
from sonemap.hearing.audible import audible_part
from sonemap.paper import Run, showing, slider, summaries, variants
from sonemap.paper.selection import HEADLESS


def amplitude(waveform, hz, rate):
    middle = slice(rate // 4, 3 * rate // 4)
    return 2 * abs(np.mean((waveform * np.exp(-2j * np.pi * hz * np.arange(len(waveform)) / rate))[middle]))


@pytest.mark.parametrize("rate", [22050, 44100])
@pytest.mark.parametrize(("level", "expected"), [(0, [0, 0]), (25, [0, 1]), (60, [1, 1])])
def test_a_tone_is_kept_only_above_its_threshold_of_hearing(rate, level, expected):
    """Each tone is 9 dB below the peak. ISO 389-7 puts the threshold at 26.5 dB for 100 Hz, and 2.4 dB for 1 kHz."""
    t = np.arange(rate) / rate
    kept = audible_part(np.sin(2 * np.pi * 100 * t) + np.sin(2 * np.pi * 1000 * t), rate, peak_db_spl=level)
    np.testing.assert_allclose([amplitude(kept, hz, rate) for hz in (100, 1000)], expected, atol=0.02)


def test_a_loud_noise_comes_back_whole_and_a_quieter_piece_loses_more():
    noise = np.random.default_rng(0).standard_normal(10_001)
    np.testing.assert_allclose(audible_part(noise, 44100, peak_db_spl=120), noise, atol=1e-4)
    music = piece(0, 120, "harpsichord", duration_s=1)
    lost = [np.std(music - audible_part(music, 44100, peak_db_spl=level)) for level in (30, 40, 60)]
    assert lost[0] > lost[1] > lost[2]
    with pytest.raises(SonemapError, match="peak_db_spl"):
        audible_part(music, 44100, peak_db_spl=[40, 60])


def test_every_tenth_decibel_ships_for_the_level_figures(emotify):
    assert not emotify.has_audio
    for level in range(30, 121, 10):
        assert emotify.sample(1).can_give(variants.first_seconds(level))
        assert emotify.can_give(ascc_gaussian(level))


def test_notebook_03_takes_other_levels_without_the_audio(sonemap, tmp_path):
    sonemap("figures", "--only", 3, "--out", tmp_path, "-p", "levels_db_spl", "40,60,80")
    audible = pd.read_csv(tmp_path / "terrell_audible.csv")
    assert audible.level_db_spl.tolist() == [40, 60, 80]
    assert audible.audible.is_monotonic_increasing
    assert "jupyter.widget" not in (tmp_path / "notebooks/03_level_and_spectra.ipynb").read_text(encoding="utf-8")


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    for module in (slider, showing):
        monkeypatch.setattr(module, "display", lambda output, **_: outputs.append(output))
    return outputs


def slide(*, still):
    def draw(level):
        figure = Figure(figsize=(1, 1))
        figure.text(0, 0, str(level))
        return figure

    slider.level_slider(draw, [40, 60], start=60, description="A level", still=still)


def test_the_slider_redraws_its_picture(shown):
    pytest.importorskip("ipywidgets")
    slide(still=False)
    control, image = shown[0].children
    at_60 = image.value
    control.value = 40
    assert image.value != at_60
    control.value = 60
    assert image.value == at_60


def test_the_slider_is_a_still_picture_when_headless_or_without_ipywidgets(shown, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    slide(still=True)
    slide(still=False)
    still, hint, same = shown
    assert "image/png" in still
    assert "pip install ipywidgets" in hint["text/plain"]
    assert same == still


def test_fig_2_keeps_the_order_when_divergences_only_grow():
    places = np.array([0.0, 1, 3, 7])
    matrix = abs(places - places[:, None])
    figure = charts.divergence_matrices({40: matrix, 80: matrix**2, 120: matrix[::-1, ::-1]})
    first, grown, other = (ax.images[0].get_array().tolist() for ax in figure.axes[3:6])
    assert first == grown == [[1, 2, 3]] * 4
    assert other != first


def test_chance_quality_by_hand():
    chance = summaries.chance_quality(np.array(["a", "a", "a", "b", "b", "b", "b"]), np.array([0, 0, 1, 2, 3, 4, 5]))
    assert chance["genre"] == pytest.approx(100 * (2 * 1 / 5 + 2 / 6 + 4 * 3 / 6) / 7)
    assert chance["artist"] == pytest.approx(100 / 6)
    assert chance["never listed"] == pytest.approx(100 / 6**6)


@pytest.mark.parametrize("headless", [False, True])
def test_a_reader_can_play_the_named_tracks_and_a_headless_run_keeps_none(tmp_path, monkeypatch, headless):
    shown = []
    monkeypatch.setattr("sonemap.paper.showing.display", lambda data, **_: shown.append(data["text/html"]))
    monkeypatch.setenv(HEADLESS, "1" if headless else "")
    save(tmp_path / "music/song.wav", tune(0), tags={"title": "<b>"})
    run = Run.__new__(Run)  # without the analysis that a notebook needs
    run.corpus = open_corpus(tmp_path / "music", needs=[])
    run.listen(run.corpus.tracks)
    assert len(shown) == (not headless)
    for page in shown:
        assert "<b>" not in page
        (tmp_path / "heard.mp3").write_bytes(base64.b64decode(re.search(r'base64,([^"]*)', page)[1]))
        assert np.corrcoef(load_audio(tmp_path / "heard.mp3")[0][: len(tune(0))], tune(0))[0, 1] > 0.95
