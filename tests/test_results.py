"""A run replaces only what the same kind of run wrote, and a conclusion never mixes runs."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sonemap as library
from committed import FIGURES
from signals import save, tune
from sonemap.errors import SonemapError
from sonemap.paper import Results, Run, choose, runner, selection
from sonemap.paper.results import Origin
from sonemap.paper.verdicts import read_table


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def committed(tmp_path):
    """A working folder with a copy of the committed tables."""
    ignored = shutil.ignore_patterns("*.png", "*.pdf", "*.gif", "*.html", "notebooks")
    return Path(shutil.copytree(FIGURES / "emotify", tmp_path / "figures/emotify", ignore=ignored))


@pytest.fixture
def impostor(tmp_path):
    for seed in range(3):
        save(tmp_path / "other/emotify" / f"{seed}.wav", tune(seed))
    return tmp_path / "other/emotify"


def test_other_parameters_go_to_a_folder_of_their_own(sonemap, committed, tmp_path):
    before = contents(committed)
    run = sonemap("figures", "--only", 4, "-p", "n_coefficients", 2, cwd=tmp_path)
    assert run.stdout.strip() == str(Path("figures/emotify-n_coefficients-2"))
    origin = Results(tmp_path / run.stdout.strip()).origins["04_level_and_playlists"]
    assert (origin.corpus, origin.parameters["n_coefficients"]) == ("emotify, 400 tracks", 2)
    assert origin.version == library.__version__
    refusal = sonemap("figures", "--only", 4, "-p", "n_coefficients", 2, "--out", committed, fails=True).stderr
    assert "another n_coefficients" in refusal
    assert contents(committed) == before


def test_another_corpus_of_the_same_name_touches_nothing(sonemap, committed, impostor, tmp_path):
    before = contents(committed)
    assert "figures/emotify-corpus-" in sonemap("figures", impostor, "--only", 5, cwd=tmp_path).stdout
    assert "another corpus" in sonemap("figures", impostor, "--only", "verdicts", "--out", committed, fails=True).stderr
    assert contents(committed) == before


@pytest.mark.parametrize(
    ("name", "value", "cause"), [("target_set", "mien", "no feature set"), ("radius", "nan", "number")]
)
def test_a_slip_in_a_value_is_an_error(sonemap, committed, tmp_path, name, value, cause):
    before = contents(tmp_path)
    assert cause in sonemap("figures", "--only", 7, "-p", name, value, fails=True, cwd=tmp_path).stderr
    assert contents(tmp_path) == before


def test_verdicts_need_every_table_from_these_tracks_and_this_version(sonemap, committed, tmp_path):
    command = ["figures", "--only", "verdicts", "--out"]
    assert "no results of notebook 05" in sonemap(*command, tmp_path / "empty", fails=True).stderr
    sonemap(*command, committed)
    pd.testing.assert_frame_equal(*(pd.read_csv(where / "verdicts.csv") for where in (committed, FIGURES / "emotify")))
    records = json.loads((committed / "outputs.json").read_text())
    for field in ("contents", "version"):
        stale = records | {"11_maps_measured": records["11_maps_measured"] | {field: "0"}}
        (committed / "outputs.json").write_text(json.dumps(stale))
        assert "notebook 11 was run on other tracks or by another" in sonemap(*command, committed, fails=True).stderr


def test_files_that_sonemap_did_not_write_stay(sonemap, tmp_path):
    shutil.copytree(selection.NOTEBOOKS, tmp_path / "checkout/notebooks")
    before = contents(tmp_path)
    assert (
        "04_level_and_playlists.ipynb is not"
        in sonemap("figures", "--only", 4, "--out", ".", fails=True, cwd=tmp_path / "checkout").stderr
    )
    assert contents(tmp_path) == before

    (tmp_path / "corpus.pdf").write_text("mine")
    assert "results are in" in sonemap("figures", "--only", 1, "--out", tmp_path, fails=True).stderr
    assert (tmp_path / "corpus.pdf").read_text() == "mine"
    assert len(list(tmp_path.glob("*unpublished*/corpus.pdf"))) == 1


def test_a_table_that_is_locked_stops_publishing_before_it_starts(emotify, committed, monkeypatch):
    before, opener = contents(committed), Path.open

    def locked(path, mode="r", *more, **options):
        if path == committed / "skipped.csv" and mode != "rb":
            raise PermissionError(13, "in use by another process")
        return opener(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", locked)
    with pytest.raises(SonemapError, match=r"(?s)in use.*results are in"):
        runner.run(choose(["01"]), emotify, {"corpus": "emotify"}, committed, whole=False)
    assert {path: content for path, content in contents(committed).items() if path.parent == committed} == before
    assert len(list(committed.glob("*unpublished*/skipped.csv"))) == 1


def test_an_interactive_run_stays_in_the_working_folder_and_keeps_each_set_of_parameters(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    variables = {"corpus": "emotify", "corpus_options": {}, "out": "", "seed": 0}
    run = Run("06_genre_maps", variables)
    for seed in (0, 1, 0, 2):
        variables["seed"] = seed  # as when a reader edits a cell, and runs only those below it
        run.table(pd.DataFrame({"seed": [seed]}), "table")
    found = {path.parent.relative_to(tmp_path).as_posix(): path.read_text() for path in tmp_path.rglob("table.csv")}
    assert found == {
        f"notebooks/results/emotify{end}": f"seed\n{n}\n" for n, end in enumerate(["", "-seed-1", "-seed-2"])
    }


def test_a_genre_named_na_is_a_genre(tmp_path):
    (tmp_path / "a.csv").write_text("genre,change\nNA,1\nnull,\n")
    table = read_table(tmp_path / "a.csv")
    assert (table.genre.tolist(), table.change.isna().tolist()) == (["NA", "null"], [False, True])


def test_other_values_in_a_feature_file_are_another_kind_of_run(emotify, tmp_path):
    origins = []
    for name in ("rh", "chroma", "rh"):
        library.write_features(emotify, name, tmp_path / "mine.npz")
        attached, alone = emotify.with_features("mine", tmp_path / "mine.npz"), library.open_corpus(tmp_path)
        origins.append([Origin.of(attached, {"features": ["mine"]}), Origin.of(alone, {})])
    for first, other, again in zip(*origins, strict=True):
        assert other.differences(first)
        assert not again.differences(first)


def test_results_that_do_not_record_their_origin_are_kept(emotify, tmp_path):
    (tmp_path / "outputs.json").write_text('{"01_corpus": ["corpus.pdf"], "14_verdicts": ["verdicts.csv"]}')
    for name in ("corpus.pdf", "verdicts.csv"):
        (tmp_path / name).write_text("old")
    runner.run(choose(["01"]), emotify.sample(20), {"corpus": "emotify", "sample": 20}, tmp_path, whole=True)
    assert sorted((path.name, path.read_text()) for path in (tmp_path / "from-1.0.0").iterdir()) == [
        ("corpus.pdf", "old"),
        ("verdicts.csv", "old"),
    ]
    assert (tmp_path / "corpus.pdf").read_bytes().startswith(b"%PDF")
