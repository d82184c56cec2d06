"""The manual's links, examples and headline numbers."""

import inspect
import re
import runpy
import shlex
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sonemap as library
from signals import save_mp3, tune

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_library_examples_give_the_shapes_that_they_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_mp3(tmp_path / "song.mp3", tune(0))
    names = {}
    for code in blocks("docs/library.md", "python"):
        exec(code, names)
    assert names["heard"].shape[::2] == (3, 53)
    assert names["mean"].shape == (10, 8)


def test_the_loudness_examples_run(sonemap, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("song.mp3", "fan.wav", "street.flac"):
        save_mp3(tmp_path / name, [tune(0, 1), tune(1, 1)])
    names = {}
    exec(blocks("docs/loudness.md", "python")[0], names)
    assert names["loudness"].specific.shape == (len(names["loudness"].time_s), 149)
    for line in blocks("docs/loudness.md", "sh")[0].splitlines():
        assert "short-term N5" in sonemap(*shlex.split(line)[1:], cwd=tmp_path).stdout


def test_the_example_of_own_features_compares_musicnn_with_rp_and_ssd(real_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "musicnn.npz").symlink_to(real_data / "emotify-musicnn.npz")
    comparison, function = blocks("docs/own-features.md", "python")
    exec(comparison, {})
    accuracies = dict(re.findall(r"(\w+): .* ([\d.]+) % accuracy", capsys.readouterr().out))
    committed = pd.read_csv(ROOT / "figures/emotify/artist_filter.csv").query(
        "split == 'by artist' and classifier == 'svm'"
    )
    for name in ("rp", "ssd"):
        assert float(accuracies[name]) == pytest.approx(committed.set_index("feature_set").accuracy[name], abs=0.1)
    assert float(accuracies["musicnn"]) > float(accuracies["ssd"])
    assert b"/MediaBox [ 0 0 244.8 " in (tmp_path / "shifts.pdf").read_bytes()  # 3.4 inches

    save_mp3(tmp_path / "music/song.mp3", tune(0))
    exec(function, {})
    assert np.load("brightness.npz")["features"].shape == (1, 9)


def test_the_reference_page_is_current():
    assert runpy.run_path(ROOT / "scripts/reference.py")["page"]() == (ROOT / "docs/reference.md").read_text("utf-8")


@pytest.mark.parametrize("name", [name for name in library.__all__ if inspect.isfunction(getattr(library, name))])
def test_an_exported_function_documents_its_parameters_and_what_it_returns(name):
    function = getattr(library, name)
    signature, text = inspect.signature(function), inspect.getdoc(function)
    documented = {word for line in re.findall(r"^(\w[\w, ]*) :", text, re.MULTILINE) for word in line.split(", ")}
    assert set(signature.parameters) <= documented
    assert ("Returns\n---" in text) == (signature.return_annotation not in (None, "None"))


def test_what_the_library_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]} | {"distributed", "ipywidgets"}
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "lib").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:import (\w+)[\w. ]*$|from (\w+)[\w.]* import )", sources, re.MULTILINE))
    modules = {a or b for a, b in imported} - sys.stdlib_module_names - {"sonemap"}
    assert {packages_distributions()[module][0].lower().replace("_", "-") for module in modules} <= declared


def test_the_playlist_examples_list_songs(sonemap):
    for line in blocks("docs/playlists.md", "sh")[0].splitlines():
        assert sonemap(*shlex.split(line)[1:]).stdout.count(".mp3") >= 5
