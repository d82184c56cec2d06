"""The runner, on small cases. `test_whole_runs.py` checks whole runs."""

import ast
import json
import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import sonemap as package
from sonemap.display.colours import genre_key
from sonemap.errors import SonemapError
from sonemap.paper import selection
from sonemap.paper.claims.rules import UNKNOWN


def test_a_misspelt_parameter_stops_the_run_at_once(sonemap, tmp_path):
    message = sonemap("figures", "-p", "n_coeficients", 12, fails=True, cwd=tmp_path).stderr
    assert "Did you mean n_coefficients?" in message
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(SonemapError, match="must be a number"):
        selection.choose([], {"levels_db_spl": "loud"})


def test_a_parameter_reaches_the_table_and_a_failure_leaves_nothing(sonemap, tmp_path):
    command = ["figures", "--only", 4, "--out", tmp_path / "{out}"]
    sonemap(*command, "-p", "floor", 0.0054, "-p", "levels_db_spl", "40,120")
    row = pd.read_csv(tmp_path / "{out}/terrell_table2.csv").set_index("n_songs").loc[10]
    assert (row.comparison, row.published, row.reproduced) == ("40 vs 120", 53, pytest.approx(79.5, abs=1))
    assert str(tmp_path) not in (tmp_path / "{out}/notebooks/04_level_and_playlists.ipynb").read_text()

    message = sonemap("figures", "--only", 4, "--out", tmp_path / "new", "-p", "n_coefficients", 99, fails=True).stderr
    assert "04_level_and_playlists failed" in message
    assert "from 1 to 52" in message
    assert list((tmp_path / "new").iterdir()) == []


def test_a_tiny_folder_draws_what_it_can_and_clears_what_it_cannot(odd_folder, sonemap, tmp_path):
    (tmp_path / "outputs.json").write_text(json.dumps({"05_feature_sets": ["mayer_table1.csv"]}))
    for name in ("mayer_table1.csv", "my notes.csv"):
        (tmp_path / name).write_text("a\n1\n")
    assert "05_feature_sets" in sonemap("figures", odd_folder, "--out", tmp_path).stderr
    made = {path.name for path in tmp_path.iterdir()}
    assert {"terrell_fig1.png", "terrell_fig4.pdf", "mayer_fig2.png", "my notes.csv", "explorer.html"} <= made
    assert "mayer_table1.csv" not in made
    report = (tmp_path / "report.html").read_text()
    assert "needs two genres with 10 or more tracks" in report
    assert "<img src=x" not in report
    assert not re.search(r'(src|href)="(?!data:|#|[\w.]+")', report)
    judged = pd.read_csv(tmp_path / "verdicts.csv")
    assert set(judged[~judged.claim.str.contains("timbre|RH and SSD have")].verdict) == {UNKNOWN}


def test_the_notebooks_are_copied_out_but_never_over_a_readers_work(sonemap, tmp_path):
    for _ in range(2):
        sonemap("notebooks", tmp_path / "new folder")
    copies = sorted((tmp_path / "new folder").iterdir())
    assert [path.read_bytes() for path in copies] == [one.path.read_bytes() for one in selection.choose()]
    copies[0].unlink()
    copies[3].write_text("mine")
    assert copies[3].name in sonemap("notebooks", tmp_path / "new folder", fails=True).stderr
    assert (copies[0].exists(), copies[3].read_text()) == (False, "mine")


def test_forty_genres_get_nine_colours():
    key = genre_key(np.repeat([f"genre {n}" for n in range(40)], range(1, 41)))
    assert (len(set(key.colours)), key.labels[-1], key.labels[key.codes[-1]]) == (9, "32 other genres", "genre 39")


@pytest.mark.parametrize("path", sorted(selection.NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_committed_notebooks_open_with_a_question_and_keep_their_outputs(path):
    cells = nbformat.read(path, 4).cells
    assert cells[0].source.partition("\n")[0].endswith("?")
    assert any(cell.get("outputs") for cell in cells)
    assert {output.output_type for cell in cells for output in cell.get("outputs", ())} == {"display_data"}


def test_imports_point_one_way():
    layers = [
        "errors data kernels waveform intervals alterations synthetic checks __version__",
        "hearing",
        "features",
        "similarity maps classify",
        "io",
        "corpus display",
        "playlists listeners meter",
        "paper",
        "cli",
        "__main__ __init__",
    ]
    rank = {name: at for at, layer in enumerate(layers) for name in layer.split()}
    root = Path(package.__file__).parent
    for file in root.rglob("*.py"):
        own = file.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sonemap"):
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert all(name == own or rank[name] < rank[own] or rank[name] == 0 for name in used), (file, used)
