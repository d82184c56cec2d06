"""A researcher's own features: from a file, a table or a function."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

import sonemap as library
from signals import ODD_NAMES, save, tune
from sonemap import Recommender, SonemapError, make_playlist, open_corpus, write_features
from sonemap.features.feature import own_feature
from sonemap.playlists.quality import quality


@pytest.fixture
def mine(emotify):
    """Random features in shuffled order."""
    values = np.random.default_rng(0).normal(3, 1, (400, 4))
    return pd.DataFrame(values, pd.Index(emotify.paths, name="path")).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    for seconds in (7, 8, 9):
        save(folder / f"{seconds}.wav", tune(seconds, seconds))
    return folder


@pytest.mark.parametrize("suffix", ["npz", "csv", "arff", "vec"])
def test_every_format_that_is_written_attaches_again(odd_folder, tmp_path, suffix):
    corpus = open_corpus(odd_folder, needs=[])
    write_features(corpus.subset(range(9, -1, -1)), "rh", tmp_path / f"a.{suffix}")
    again = corpus.with_features("again", tmp_path / f"a.{suffix}")
    assert (again.tracks, again.paths) == (corpus.tracks, sorted(ODD_NAMES))
    np.testing.assert_array_equal(again.vectors("again").astype(np.float32), corpus.vectors("rh"))


@pytest.mark.parametrize(
    "save_as",
    [
        lambda table, path: table.to_csv(path),
        lambda table, path: table.reset_index().to_csv(path),
        lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
        lambda table, path: table.assign(genre="x").to_csv(path, sep="\t"),
        lambda table, path: table.rename(lambda name: "C:\\Music\\" + name.replace("/", "\\")).to_csv(path),
    ],
)
def test_a_table_is_joined_by_path_however_it_was_saved(emotify, mine, tmp_path, save_as):
    save_as(mine, tmp_path / "mine.csv")
    for source in (mine, mine.reset_index(), tmp_path / "mine.csv"):
        corpus = emotify.with_features("mine", source)
        np.testing.assert_allclose(corpus.sample(50).vectors("mine"), mine.loc[corpus.sample(50).paths])
    assert corpus.feature_sets()[-1] == "mine"
    assert "mine" not in emotify.feature_sets()


def test_a_row_or_a_track_without_a_partner_is_named(emotify, mine):
    with pytest.warns(UserWarning) as caught:
        corpus = emotify.with_features("mine", mine.rename({"pop/7.mp3": "pop/seven.mp3"}))
    assert ["pop/seven.mp3" in str(w.message) for w in caught] == [True, False]
    assert (len(corpus), list(corpus.skipped)) == (399, ["pop/7.mp3"])
    np.testing.assert_array_equal(corpus.vectors("mine"), mine.loc[corpus.paths])


@pytest.mark.filterwarnings("error")
def test_rows_for_tracks_outside_a_sample_are_no_cause_for_a_warning(emotify, mine):
    assert len(emotify.sample(20).with_features("mine", mine)) == 20


def test_what_cannot_be_joined_is_refused_with_what_to_do(emotify, mine, tmp_path):
    np.save(tmp_path / "a.npy", mine)
    np.savez(tmp_path / "a.npz", mine)
    (tmp_path / "a.arff").write_text("@relation r\n@attribute x real\n@data\n1\n")
    for name, source, message in [
        ("mine", tmp_path / "a.npy", r"np\.savez"),
        ("mine", tmp_path / "a.npz", r"np\.savez"),
        ("mine", tmp_path / "a.arff", "which row is which track"),
        ("mine", tmp_path / "gone.csv", "No such file"),
        ("mine", mine.to_numpy(), "indexed by path"),
        ("mine", mine.reset_index(drop=True), "no row .* is for a track"),
        ("mine", pd.concat([mine, mine[:1]]), f"2 rows have the name {mine.index[0]}"),
        ("mine", mine.assign(mood="sad"), "'mood' is not numbers"),
        ("mine", np.mean, "fetch emotify"),
        *((name, mine, "cannot name a set") for name in ("rp", "RP", "best", "a+b", "")),
    ]:
        with pytest.raises(SonemapError, match=message):
            emotify.with_features(name, source)


def test_two_closures_keep_their_own_values(three):
    corpus = open_corpus(three)
    for factor in (1, 10):
        corpus = corpus.with_features(f"by{factor}", lambda waveform, rate, k=factor: k * len(waveform) / rate)
    assert [corpus.vectors(name).ravel().tolist() for name in ("by1", "by10")] == [[7, 8, 9], [70, 80, 90]]


def test_a_function_that_changes_its_waveform_changes_nothing_else(three, fresh_cache):
    def vandal(waveform, _rate):
        waveform *= 0.01
        return waveform.std()

    own = own_feature(vandal)
    corpus = open_corpus(three, needs=[own, library.FEATURE_SETS["rh"].feature])
    waveform, rate = library.load_audio(three / "7.wav")
    np.testing.assert_allclose(
        corpus.vectors("rh")[0], library.rhythm_features(waveform, rate).rh, rtol=1e-5
    )  # float32


def test_a_change_in_a_helper_module_is_noticed(three, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_features.py").write_text("def mine(waveform, rate):\n    import helper\n    return helper.VALUE\n")
    for value in (1, 22):
        (tmp_path / "helper.py").write_text(f"VALUE = {value}\n")
        function = importlib.import_module("my_features").mine
        assert open_corpus(three).with_features("mine", function).vectors("mine").tolist() == [[value]] * 3
    del sys.modules["my_features"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda waveform, rate: [np.nan if len(waveform) == 8 * rate else 1], r"not finite, for 8\.wav"),
        (lambda waveform, rate: 1 // (len(waveform) - 8 * rate), r"failed on 8\.wav: ZeroDivisionError"),
        (lambda waveform, rate: len(waveform) == 8 * rate and sys.modules["os"]._exit(1), r"failed on 8\.wav"),
        (lambda waveform, rate: np.ones(len(waveform) // rate), r"7 values for 7\.wav, but 8 for 8\.wav"),
    ],
)
def test_a_failing_function_names_the_track_and_disables_nothing(three, function, message):
    with pytest.raises(SonemapError, match=message):
        open_corpus(three).with_features("mine", function)
    assert open_corpus(three).with_features("mine", lambda *_: [1]).vectors("rp").shape == (3, 1440)


def test_a_sets_distance_is_the_centred_cosine_and_a_blend_ranks_as_z_scores_do(emotify, mine):
    recommender, values = Recommender(emotify.with_features("mine", mine)), mine.loc[emotify.paths]
    cosines = pdist(values - values.mean(), "cosine")
    alone, best, blended = (
        squareform(recommender.distances(60, method).matrix(), checks=False) for method in ("mine", "best", "best+mine")
    )
    np.testing.assert_allclose(alone, cosines, atol=1e-5)
    np.testing.assert_allclose(blended - blended.mean(), zscore(best) + zscore(cosines), atol=1e-3)


def test_musicnn_gets_the_independent_score(emotify, real_data):
    corpus = emotify.with_features("musicnn", real_data / "emotify-musicnn.npz")
    genre = quality(Recommender(corpus).distances(80, "musicnn"), corpus.genres, corpus.artists)["genre"]
    assert genre.mean() == pytest.approx(68.2, abs=0.1)


def test_every_command_takes_a_feature_file(sonemap, emotify, mine, tmp_path):
    mine.to_csv(tmp_path / "mine.csv")
    given = ["emotify", "--features", "mine=mine.csv"]
    sonemap("features", *given, "--set", "mine", "--out", "sets/mine.npz", cwd=tmp_path)
    sonemap("playlist", *given, "--method", "best+mine", "--seed", "pop/4.mp3", "--out", "p.csv", cwd=tmp_path)
    sonemap("explore", *given, "--out", "maps.html", cwd=tmp_path)
    songs = make_playlist(emotify.with_features("mine", mine), "pop/4.mp3", 80, method="best+mine")
    assert pd.read_csv(tmp_path / "p.csv").path.tolist() == [song.track.path for song in songs]
    assert '"name":"mine"' in (tmp_path / "maps.html").read_text(encoding="utf-8")
    assert sonemap("playlist", tmp_path / "sets", "--method", "mine", "--seed", "pop/4.mp3").stdout.count(".mp3") >= 10
    assert "NAME=FILE" in sonemap("analyse", "emotify", "--features", "mine.csv", fails=True).stderr
    assert (
        "the names are rp" in sonemap("playlist", "emotify", "--seed", "pop/4.mp3", "--method", "x", fails=True).stderr
    )


def test_a_subset_takes_a_mask_or_indices_and_nothing_else(emotify):
    assert set(emotify.subset(emotify.genres == "rock").genres) == {"rock"}
    assert emotify.subset([2, 0]).paths == [emotify.paths[2], emotify.paths[0]]
    for wrong in ([True, False], [0.5], [400], [], ["pop/1.mp3"]):
        with pytest.raises(SonemapError, match="a subset"):
            emotify.subset(wrong)


def test_rows_of_a_sister_folder_are_not_taken_for_this_ones(three):
    def table(*folders):
        return pd.Series(range(6), [f"{folder}/{seconds}.wav" for folder in folders for seconds in (7, 8, 9)])

    corpus = open_corpus(three)
    with pytest.warns(UserWarning, match="/music/pop/7.wav"):
        assert corpus.with_features("x", table("/music/pop", three)).vectors("x").ravel().tolist() == [3, 4, 5]
    with pytest.raises(SonemapError, match="both /music/pop/ and /music/rock/"):
        corpus.with_features("x", table("/music/pop", "/music/rock"))


@pytest.mark.parametrize(
    ("function", "cause"), [(lambda *_: sys.exit(3), "SystemExit"), (lambda x, _: np.fft.rfft(x[:8]), "complex")]
)
def test_a_function_that_exits_or_gives_complex_values_is_an_error(three, function, cause):
    with pytest.raises(SonemapError, match=cause):
        open_corpus(three).with_features("x", function)


@pytest.mark.parametrize(
    ("cause", "attempt"),
    [
        (
            "fewer than two",
            lambda c: make_playlist(c.with_features("x", pd.Series(range(400), c.paths)), "rock/3.mp3", 80, method="x"),
        ),
        ("booleans", lambda c: c.subset((c.genres == "rock").astype(int))),
        ("list", lambda c: c.subset(3)),
        ("Feature", lambda c: c.gaussians("ascc")),
        ("str", lambda c: c.vectors(["rp"])),
        ("whole number", lambda c: c.sample(0.5)),
        ("a name", lambda _: open_corpus("emotify", features="mine.npz")),
        ("Corpus", lambda _: make_playlist("emotify", "rock/3.mp3", 80)),
        ("list", lambda c: make_playlist(c, 3, 80)),
    ],
)
def test_a_slip_with_a_corpus_names_its_cause(emotify, cause, attempt):
    with pytest.raises(SonemapError, match=cause):
        attempt(emotify)
