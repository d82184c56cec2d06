"""Files for and from other tools."""

import gzip
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from signals import ODD_NAMES
from sonemap import open_corpus, train_som, write_features
from sonemap.corpus import somlib
from sonemap.errors import NotApplicable, SonemapError
from sonemap.io.output import replacing
from sonemap.maps.shifts import data_shifts
from sonemap.maps.som import place

HEADER = """% a comment
@RELATION r
@ATTRIBUTE 'the name' STRING
@attribute a REAL
@attribute b numeric
@attribute Class {x, 'y z'}
@DATA
"""


@pytest.fixture(scope="module")
def exported(odd_folder, sonemap, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for suffix in ("csv", "npz", "arff", "vec"):
        assert sonemap("features", odd_folder, "--set", "rh", "--out", folder / f"odd.rh.{suffix}").stdout == ""
    return folder, open_corpus(odd_folder, needs=[])


def test_csv_and_npz_keep_every_name_and_value(exported):
    folder, corpus = exported
    table, arrays = pd.read_csv(folder / "odd.rh.csv"), np.load(folder / "odd.rh.npz")
    assert [path.removeprefix("./") for path in table.path] == arrays["path"].tolist() == sorted(ODD_NAMES)
    assert not table.path.str.match("[=+@-]").any()
    np.testing.assert_array_equal(table.iloc[:, 1:].astype(np.float32), corpus.vectors("rh"))
    np.testing.assert_array_equal(arrays["features"], corpus.vectors("rh"))


@pytest.mark.parametrize(
    ("suffix", "gzipped"), [("arff", False), ("arff", True), ("vec", False), ("vec", True), ("npz", False)]
)
def test_what_is_written_reads_back_as_a_corpus(exported, tmp_path, suffix, gzipped):
    folder, corpus = exported
    for name in (f"odd.rh.{suffix}", "odd.rh.cls"):
        content = (folder / name).read_bytes()
        (tmp_path / (name + ".gz" * gzipped)).write_bytes(gzip.compress(content) if gzipped else content)
    again = open_corpus(tmp_path)
    assert [(t.path, t.genre) for t in again.tracks] == [(t.path, t.genre) for t in corpus.tracks]
    np.testing.assert_array_equal(again.vectors("rh").astype(np.float32), corpus.vectors("rh"))
    with pytest.raises(NotApplicable, match="only rh"):
        again.vectors("rp")


@pytest.mark.skipif(not Path("/usr/share/java/weka.jar").exists(), reason="needs Debian's weka")
@pytest.mark.parametrize("classifier", ["lazy.IBk", "bayes.NaiveBayes", "functions.SMO"])
def test_wekas_classifiers_take_the_arff(emotify, tmp_path, classifier):
    write_features(emotify, "rh", tmp_path / "rh.arff")
    command = ["java", "-cp", "/usr/share/java/weka.jar", f"weka.classifiers.{classifier}", "-t", tmp_path / "rh.arff"]
    said = " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "Total Number of Instances 400" in said
    assert float(re.findall(r"Correctly Classified Instances \d+ ([\d.]+)", said)[-1]) == pytest.approx(52, abs=6)


def test_somebody_elses_classes_are_not_replaced(emotify, tmp_path):
    for _ in range(2):
        write_features(emotify, "rh", tmp_path / "ours.vec")
    (tmp_path / "mine.cls").write_text("mine")
    with pytest.raises(SonemapError, match=r"would replace .*mine\.cls"):
        write_features(emotify, "rh", tmp_path / "mine.vec")
    assert [path.read_text() for path in tmp_path.glob("mine.*")] == ["mine"]


def arff(name_attribute, rows):
    return f"@relation r\n{name_attribute}\n@attribute 'it\\'s x' numeric\n@attribute class {{a,b}}\n@data\n{rows}"


@pytest.mark.parametrize(
    ("attribute", "names"),
    [
        ("@attribute file_name {t3,t1,t2}", ["t1", "t2", "t3"]),
        ("@attribute opus {t3,t1,t2}", ["t1", "t2", "t3"]),
        ("@attribute track_id numeric", ["1", "2", "3"]),
        ("@attribute trackID integer", ["1", "2", "3"]),
        ("@attribute path string", ["Why?.mp3", "t2", "t3"]),
    ],
)
def test_names_of_any_type_pair_the_rows_and_are_no_feature(tmp_path, attribute, names):
    (tmp_path / "rp.arff").write_text(arff(attribute, "{},1,a\n{},2,a\n{},3,b\n".format(*names)))
    (tmp_path / "mine.arff").write_text(arff(attribute, "{1},20,a\n{0},10,a\n{2},30,b\n".format(*names)))
    corpus = open_corpus(tmp_path)
    rows = zip(corpus.genres, corpus.vectors("rp").tolist(), corpus.vectors("mine").tolist(), strict=True)
    expected = [("a", [1], [10]), ("a", [2], [20]), ("b", [3], [30])]
    assert dict(zip(corpus.paths, rows, strict=True)) == dict(zip(names, expected, strict=True))


def test_only_files_that_all_lack_names_are_paired_by_order_and_the_run_says_so(tmp_path, sonemap):
    for name in ("rp", "mine"):
        (tmp_path / f"{name}.arff").write_text(arff("", "1,a\n2,b\n"))
    assert "paired by order" in sonemap("analyse", tmp_path).stderr
    (tmp_path / "ssd.arff").write_text(arff("@attribute path string", "q,2,a\np,1,b\n"))
    with pytest.raises(SonemapError, match=r"ssd\.arff names its rows and mine\.arff does not"):
        open_corpus(tmp_path)


def test_files_are_joined_by_name_and_rows_with_gaps_are_skipped(tmp_path):
    (tmp_path / "a.rh.arff").write_text(HEADER + "'p, 1',1,2,x\n\n% note\nq, 3, 4, 'y z'\nr,?,5,x\n")
    (tmp_path / "mine.arff").write_text(HEADER + 'r,0,0,x\nq,7,8,"y z"\n"p, 1",5,6,?\n')
    with pytest.warns(UserWarning, match="left out: r"):
        corpus = open_corpus(tmp_path)
    assert (corpus.genres.tolist(), corpus.skipped) == (["x", "y z"], {"r": "has missing values in a.rh.arff"})
    assert corpus.vectors("mine").tolist() == [[5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.arff", "<html>", "no numeric @attribute"),
        ("b.arff", HEADER + "p,1,two,x\n", "could not convert"),
        ("b.arff", HEADER + "p,1,5,2,5,x\n", "6 values, but there are 4"),
        ("b.arff", HEADER + "{0 p, 1 2}\n", "sparse"),
        ("b.arff", HEADER + "other,1,2,x\n", "do not hold the same tracks"),
        ("b.arff", HEADER + "p,1,2,'y z'\n", "calls p y z"),
        ("b.arff", HEADER + "intro,1,2,x\nintro,3,4,x\n", "2 rows have the name intro"),
        ("b.arff", HEADER + "p,1,2,x\n?,3,4,x\n", "row 2 of its data has no name"),
        ("b.arff.gz", "not gzip", "Not a gzipped file"),
        ("b.vec", "$XDIM 2\n$VECDIM 2\n1 2 p\n", "promises 2 rows"),
        ("b.vec", "$XDIM 1\n$VECDIM 2\n1 p\n", "line 3 is not 2 numbers"),
    ],
)
def test_a_bad_feature_file_names_its_fault(tmp_path, name, text, cause):
    (tmp_path / "a.arff").write_text(HEADER + "p,1,2,x\n")
    (tmp_path / name).write_text(text)
    with pytest.raises(SonemapError, match=cause):
        open_corpus(tmp_path)


def test_the_somtoolbox_sample_map(real_data, tmp_path):
    corpus = open_corpus(real_data / "formats/somlib")
    names, vectors = [track.path for track in corpus.tracks], corpus.vectors("iris")
    loaded = somlib.read_map(real_data / "formats/somlib/iris", names)
    assert (loaded.mqe, loaded.map.quantisation_error) == pytest.approx((0.33029, 0.16735), abs=1e-5)
    assert loaded.map.positions[names.index("107")].tolist() == [1, 0]
    # The .vec file has the two misprinted rows of the UCI copy of the iris data. The map is of Fisher's values.
    fisher = vectors.copy()
    fisher[[names.index("35"), names.index("38")]] = (4.9, 3.1, 1.5, 0.2), (4.9, 3.6, 1.4, 0.1)
    placed = place(loaded.map.weights, fisher)
    np.testing.assert_array_equal(placed.positions, loaded.map.positions)
    np.testing.assert_allclose(placed.errors, loaded.map.errors, atol=1e-9)
    assert loaded.map.topographic_error == place(loaded.map.weights, vectors).topographic_error
    assert len(data_shifts(loaded.map.positions, train_som(vectors).positions).kinds) == 150
    assert set(corpus.genres) == {"setosa", "versicolor", "virginica"}

    for name in ("iris.wgt.gz", "iris.unit.gz"):
        shutil.copy(real_data / "formats/somlib" / name, tmp_path)
    assert np.isnan(somlib.read_map(tmp_path / "iris.wgt.gz").map.topographic_error)
    with pytest.raises(SonemapError, match="same items"):
        somlib.read_map(tmp_path / "iris", names[1:])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a.csv") as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("suffix", "header"),
    [
        ("csv", "artist,track_id,path,mean_free_path,%,f\n"),
        (
            "arff",
            "@attribute artist {x,y}\n@attribute track_id numeric\n@attribute path string\n"
            "@attribute mean_free_path numeric\n@attribute '%' numeric\n@attribute f numeric\n@data\n",
        ),
    ],
)
def test_no_column_is_dropped_or_taken_for_a_feature_in_silence(tmp_path, suffix, header):
    (tmp_path / f"mine.{suffix}").write_text(f"{header}x,71,a,1,2,3\ny,72,b,4,5,6\n")
    with pytest.warns(UserWarning, match="not features: track_id$"):
        corpus = open_corpus(tmp_path)
    assert corpus.vectors("mine").tolist() == [[1, 2, 3], [4, 5, 6]]
    assert [(track.path, track.artist, track.genre) for track in corpus.tracks] == [("a", "x", ""), ("b", "y", "")]
