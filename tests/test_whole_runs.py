"""Whole runs, checked by their numbers. Ask for them with ``make test ARGS="-m slow"``."""

import subprocess
import sys
import tomllib
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import messy
from committed import FIGURES, assert_as_committed, assert_same_table
from sonemap import open_corpus, plain_spectrogram, write_features
from sonemap.features.feature import (
    ascc_gaussian,
)
from sonemap.io import audio
from sonemap.similarity.change import playlist_change
from sonemap.similarity.distances import kl_divergences
from sonemap.similarity.neighbours import nearest
from test_docs import blocks
from test_similarity import LEVEL_STUDY

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
INSTALL = ("install", "--quiet", "--no-compile")  # most modules are never imported


def make_figures(out, corpus="emotify"):
    notebooks = {path: path.read_bytes() for path in (ROOT / "notebooks").glob("*.ipynb")}
    run = subprocess.run(
        ["make", "figures", f"CORPUS={corpus}", f"OUT={out}", "ARGS="], cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "IPKernelApp" not in run.stderr
    assert all(path.read_bytes() == content for path, content in notebooks.items())
    return run.stderr


def tables(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.csv")}


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    make_figures(out := tmp_path_factory.mktemp("shipped"))
    return out


def test_the_default_run_gives_the_independent_implementations_numbers(shipped):
    table1, table2, controls = (
        pd.read_csv(shipped / f"{name}.csv") for name in ("terrell_table1", "terrell_table2", "level_controls")
    )
    assert len(table2) == 72
    ours = [table1.reproduced, *(table2[table2.n_songs == n].reproduced for n in (1, 10, 24))]
    np.testing.assert_allclose(ours, LEVEL_STUDY[1e-30], atol=1)
    at_threshold = pd.read_csv(shipped / "level_controls_threshold.csv")
    for table, control, expected in (
        (controls, "alternate seconds", [27.0, 34.2, 34.8]),
        (controls, "level, even seconds", [66.7, 55.6, 76.9]),
        (controls, "other half", [64, 72, 70]),
        (controls, "other half and level", [79, 75, 85]),
        (controls, "MFCC gain", [0]),
        (at_threshold, "alternate seconds", [44.0, 29.0, 31.4]),
        (at_threshold, "level, even seconds", [85.0, 79.3, 50.1]),
    ):
        np.testing.assert_allclose(table[table.control == control].change, expected, atol=1)
    np.testing.assert_allclose(pd.read_csv(shipped / "terrell_divergences.csv")["median"], [46.8, 91.6, 41.9], atol=0.2)
    assert pd.read_csv(shipped / "terrell_causes.csv").reproduced[1] == pytest.approx(24.2, abs=1)
    assert_as_committed(shipped, "emotify")


def test_a_wheel_installed_elsewhere_gives_identical_tables(shipped, emotify, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", *INSTALL, "--constraint", ROOT / "constraints.txt", *tmp_path.glob("*.whl"))
    run("env/bin/sonemap", "figures")
    run("env/bin/sonemap", "playlist", "emotify", "--seed", "rock/3.mp3", "--out", "p.csv")
    assert tables(tmp_path / "figures/emotify") == tables(shipped)
    assert len(pd.read_csv(tmp_path / "p.csv")) == 10

    write_features(emotify, "mfcc", tmp_path / "musicnn.npz")
    run("env/bin/python", "-c", blocks("docs/own-features.md", "python")[0])
    assert (tmp_path / "shifts.pdf").exists()


def test_a_feature_file_appears_wherever_a_built_in_set_does(real_data, sonemap, tmp_path):
    sonemap("figures", "--features", f"musicnn={real_data / 'emotify-musicnn.npz'}", cwd=tmp_path)
    (folder,) = (tmp_path / "figures").iterdir()
    assert folder.name == "emotify-features-musicnn"
    for name in ("mayer_table1", "map_errors", "map_comparisons", "artist_filter", "map_measures", "listener_emotions"):
        assert "musicnn" in (folder / f"{name}.csv").read_text(encoding="utf-8"), name
    assert "best+musicnn" in (folder / "playlist_quality.csv").read_text(encoding="utf-8")


def test_the_lowest_versions_that_we_declare_give_the_same_tables_and_decode_alike(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lowest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    for command in (
        ["pip", *INSTALL, *lowest, "pytest", "soundfile", ROOT],
        ["sonemap", "figures"],
        [
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            *(ROOT / f"tests/test_{name}.py" for name in ("audio", "alterations")),
        ],
    ):
        subprocess.run([tmp_path / "env/bin/python", "-m", *command], cwd=tmp_path, check=True)
    assert_as_committed(tmp_path / "figures/emotify", "emotify")


def test_the_audio_gives_the_same_tables_as_the_shipped_features(real_data, tmp_path):
    said = make_figures(tmp_path, real_data / "emotify")
    assert "Analysing: 100%" in said
    assert "400 analysed now, 0 skipped" in said
    assert_as_committed(tmp_path, "emotify")


def test_the_map_papers_own_features(real_data, tmp_path):
    make_figures(tmp_path, real_data / "ismirgenre")
    table = pd.read_csv(tmp_path / "mayer_table1.csv")
    assert len(table) == 8
    np.testing.assert_allclose(table.reproduced, table.published, atol=1)
    assert_as_committed(tmp_path, "ismirgenre")


def test_the_timbre_folder_gives_the_scores_that_ship(real_data, sonemap, tmp_path):
    sonemap("figures", "--only", "listeners", "-p", "timbre_folder", real_data / "listeners/timbre", "--out", tmp_path)
    assert "computed just now" in (tmp_path / "notebooks/16_listeners.ipynb").read_text(encoding="utf-8")
    for path in tmp_path.glob("listener_timbre*.csv"):
        assert_same_table(pd.read_csv(path), pd.read_csv(FIGURES / "emotify" / path.name), path.stem)
    assert (tmp_path / "listener_timbre.csv").exists()


def test_every_kind_of_file_beside_a_few_hundred_good_ones(real_data, tmp_path):
    folder = messy.fill(tmp_path / 'My $HOME\'s "music"')
    (folder / "good").symlink_to(real_data / "emotify")
    rows = pd.read_csv(real_data / "emotify/tracks.csv")[["path", "start_s"]]
    rows.assign(path="good\\" + rows.path.str.replace("/", "\\")).to_csv(
        folder / "tracks.csv", sep=";", decimal=",", index=False
    )
    said = make_figures(tmp_path / "out", folder)
    assert f"{400 + len(messy.GOOD) + len(messy.WARNED)} tracks" in said
    assert all(f"Skipped {path}: " in said for path in messy.SKIPPED)
    assert "left out" not in said
    assert len(pd.read_csv(tmp_path / "out/mayer_table1.csv")) == 20


def plain_gaussians(path, track):
    heard = plain_spectrogram(audio.decode(path, start_s=track.start_s).waveform, 44100, [40, 80, 120])
    coefficients = np.log(np.maximum(heard, 1e-30)) @ np.cos(
        np.outer(np.arange(1, 54) - 0.5, np.arange(1, 21)) * np.pi / 53
    )
    return np.stack([coefficients.mean(axis=1), coefficients.var(axis=1)], axis=1)


def test_playlists_agree_with_the_plain_double_precision_model(real_data):
    corpus = open_corpus(real_data / "emotify")
    plain = np.array(
        joblib.Parallel(-1)(joblib.delayed(plain_gaussians)(corpus.root / t.path, t) for t in corpus.tracks)
    )
    for at, level in enumerate((40, 80, 120)):
        lists = (nearest(kl_divergences(g), 10) for g in (plain[:, at], corpus.gaussians(ascc_gaussian(level))))
        change = playlist_change(*lists, 10).mean()
        print(f"{level} dB: {100 - change:.2f} % of members agree")
        assert change <= 1
