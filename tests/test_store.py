"""Messy folders, the store, and runs that are cut short."""

import ctypes
import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import messy
from signals import RATE, save, tune
from sonemap import make_playlist, open_corpus
from sonemap.corpus import analysis, named, workers
from sonemap.corpus import folder as folders
from sonemap.corpus.store import Store
from sonemap.corpus.track import Track, sample_indices
from sonemap.errors import SonemapError
from sonemap.features.feature import (
    Feature,
    ascc_gaussian,
)
from sonemap.features.table import FEATURE_SETS, FeatureSet, own_feature
from sonemap.paper import plan
from sonemap.playlists import profile

RH = [FEATURE_SETS["rh"].feature]
SONEMAP = [sys.executable, "-m", "sonemap"]


def tunes(folder, n, seconds=7):
    for seed in range(n):
        save(folder / f"{seed:02}.wav", tune(seed, seconds))
    return folder


def n_stored(cache):
    try:
        with closing(sqlite3.connect(f"file:{cache / 'store.sqlite'}?mode=rw", uri=True)) as database:
            return database.execute("SELECT count(DISTINCT track) FROM entries").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tunes(tmp_path_factory.mktemp("album"), 24, 20)
    return folder, open_corpus(folder).vectors("marsyas")


def test_a_messy_folder(tmp_path, sonemap, monkeypatch):
    folder = messy.fill(tmp_path / "music")
    before = {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}
    report = sonemap("analyse", folder).stderr
    assert f"{len(messy.GOOD) + len(messy.WARNED)} tracks" in report
    assert f"{len(messy.SKIPPED)} skipped" in report
    assert all(report.count(path) == 1 for path in messy.SKIPPED | messy.WARNED)

    monkeypatch.setattr(workers, "run_jobs", lambda *_: pytest.fail("a file was opened again"))
    corpus = open_corpus(folder)
    assert [track.path for track in corpus.tracks] == sorted([*messy.GOOD, *messy.WARNED])
    for found, expected in ((corpus.skipped, messy.SKIPPED), (corpus.warnings, messy.WARNED)):
        assert found.keys() == expected.keys()
        assert {path: cause for path, cause in found.items() if expected[path] not in cause} == {}
    assert all(np.isfinite(corpus.vectors(name)).all() for name in corpus.feature_sets())
    assert "twice/2.flac" not in [song.track.path for song in make_playlist(corpus, "twice/1.flac", 80, n=50)]
    assert {path: path.lstat().st_ctime_ns for path in folder.rglob("*")} == before


def test_a_track_with_a_gap_keeps_its_neighbours(real_data, tmp_path):
    from sonemap import load_audio

    corpus, shared = open_corpus("emotify"), []
    for name in ("classical/7", "electronic/12", "pop/30", "rock/51"):
        waveform, _ = load_audio(real_data / "emotify" / f"{name}.mp3")
        waveform[10 * RATE : 12 * RATE] = 0
        gapped = make_playlist(corpus, str(save(tmp_path / "gap.wav", waveform, codec="pcm_f32le")), 80, per_artist=0)
        whole = make_playlist(corpus, f"{name}.mp3", 80, n=40, per_artist=0, with_seeds=True)
        shared.append(len({song.track.path for song in gapped} & {song.track.path for song in whole}))
    assert min(shared) >= 5, shared  # of 10; chance would give 1


def test_a_file_without_permission_is_skipped_but_not_for_good(tmp_path, fresh_cache, monkeypatch):
    folder = tunes(tmp_path / "music", 2)
    read_file = analysis.read_file

    def denied(path, *stamps):
        if path.name == "00.wav":
            raise PermissionError(errno.EACCES, "Permission denied")
        return read_file(path, *stamps)

    with monkeypatch.context() as patch:
        if os.geteuid():
            (folder / "00.wav").chmod(0)
        else:  # root may read anything
            patch.setattr(analysis, "read_file", denied)
        assert open_corpus(folder, needs=RH).skipped == {"00.wav": "cannot be read (Permission denied)"}
    (folder / "00.wav").chmod(0o644)
    assert len(open_corpus(folder, needs=RH)) == 2


def test_a_crash_or_a_hang_costs_only_its_own_file(tmp_path, fresh_cache, monkeypatch):
    for seconds in range(7, 12):
        save(tmp_path / "music" / f"{seconds}.wav", tune(0, seconds))

    def treacherous(clip):
        if len(clip.waveform) == 8 * RATE:
            ctypes.string_at(0)
        if len(clip.waveform) == 9 * RATE:
            ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, as a spinning decoder might
        return [len(clip.waveform) / RATE]

    feature = Feature("treacherous", treacherous)
    monkeypatch.setattr(analysis, "PATIENCE_S", 3)
    corpus = open_corpus(tmp_path / "music", needs=[feature])
    assert corpus.load(feature).ravel().tolist() == [10, 11, 7]
    assert "crashed" in corpus.skipped["8.wav"]
    assert "hung" in corpus.skipped["9.wav"]
    assert len(open_corpus(tmp_path / "music", needs=RH)) == 5  # neither need be the file's fault


def test_neither_warming_up_nor_a_lack_of_memory_is_held_against_a_file(tmp_path, fresh_cache, monkeypatch):
    def slow_to_start(clip):
        if not os.environ.get("WARM"):
            time.sleep(3)
        os.environ["WARM"] = "yes"
        return np.ones(2**50 if len(clip.waveform) == 8 * RATE else 1)

    save(tunes(tmp_path / "music", 1) / "large.wav", tune(0, 8))
    monkeypatch.setattr(analysis, "PATIENCE_S", 1)
    corpus = open_corpus(tmp_path / "music", needs=[Feature("slow", slow_to_start)])
    assert (corpus.paths, list(corpus.skipped)) == (["00.wav"], ["large.wav"])
    assert "memory" in corpus.skipped["large.wav"]
    assert Store().notes(usable=False) == {}


def test_a_pause_longer_than_the_time_limit_skips_nothing(album, fresh_cache):
    folder, expected = album
    script = "import sonemap.corpus.analysis as a, sonemap.cli as c; a.PATIENCE_S = 2; c.main()"
    command = [sys.executable, "-c", script, "analyse", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, text=True) as run:
        wait_until(lambda: n_stored(fresh_cache) >= 2)
        os.killpg(run.pid, signal.SIGSTOP)
        time.sleep(5)
        os.killpg(run.pid, signal.SIGCONT)
        assert f"{len(expected)} analysed now, 0 skipped" in run.communicate(timeout=120)[1]


@pytest.mark.parametrize("damage", ["zeroblob(length(value))", "CAST(zeroblob(8) || substr(value, 9) AS BLOB)"])
def test_damaged_values_are_computed_again(tmp_path, fresh_cache, damage):
    folder = tunes(tmp_path / "music", 2)
    expected = open_corpus(folder, needs=RH).vectors("rh")
    with closing(sqlite3.connect(Store().path)) as database, database:
        database.execute(f"UPDATE entries SET value = {damage} WHERE rowid = 1")
    np.testing.assert_array_equal(open_corpus(folder, needs=RH).vectors("rh"), expected)


def test_what_ships_needs_no_cache(sonemap, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("SONEMAP_CACHE", str(tmp_path / "a file/cache"))
    assert sonemap("playlist", "emotify", "--seed", "rock/3.mp3").stdout.count(".mp3") == 10


def test_without_a_change_time_a_retagged_file_still_gets_a_new_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "HAS_CHANGE_TIME", False)
    status = save(path := tmp_path / "a.wav", tune(0), tags={"title": "one"}).stat()
    before, _ = folders.walk(tmp_path)
    os.utime(save(path, tune(0), tags={"title": "two"}), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert folders.walk(tmp_path)[0] != before


def test_only_new_and_changed_tracks_are_analysed(tmp_path, fresh_cache):
    folder = tunes(tmp_path / "music", 3)
    first = open_corpus(folder, needs=RH).vectors("rh")
    (folder / "00.wav").rename(folder / "moved.wav")
    folder = folder.rename(tmp_path / "elsewhere")
    assert open_corpus(folder, needs=RH).n_analysed == 0

    status = (folder / "01.wav").stat()
    os.utime(save(folder / "01.wav", tune(9)), ns=(status.st_atime_ns, status.st_mtime_ns))  # the same size and time
    corpus = open_corpus(folder, needs=RH)
    assert corpus.n_analysed == 1
    assert (corpus.vectors("rh") == first[[1, 2, 0]]).all(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(album, fresh_cache, how):
    folder, expected = album
    with subprocess.Popen(
        [*SONEMAP, "analyse", folder],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: n_stored(fresh_cache) >= 2)
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
        assert b"Traceback" not in run.communicate(timeout=60)[1]  # this also waits for every helper to end
    finished = n_stored(fresh_cache)
    corpus = open_corpus(folder)
    assert 0 < corpus.n_analysed == len(expected) - finished
    np.testing.assert_array_equal(corpus.vectors("marsyas"), expected)


def test_a_full_disk_loses_no_finished_track(album, fresh_cache):
    folder, expected = album
    limit = (150_000, 150_000)
    full = subprocess.run(
        [*SONEMAP, "analyse", folder],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert full.returncode == 1
    assert "Error: cannot use the store" in full.stderr
    corpus = open_corpus(folder)
    assert 0 < corpus.n_analysed < len(expected)
    np.testing.assert_array_equal(corpus.vectors("marsyas"), expected)


def test_two_runs_at_once(album, fresh_cache):
    folder, expected = album
    runs = [subprocess.Popen([*SONEMAP, "analyse", folder, "--jobs", "1"], stderr=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait(120) for run in runs] == [0, 0]
    corpus = open_corpus(folder)
    assert corpus.n_analysed == 0
    np.testing.assert_array_equal(corpus.vectors("marsyas"), expected)


def test_a_cluster_gives_the_same_features_though_a_worker_is_killed(album, fresh_cache, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    folder, expected = album
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        tmp_path / "at.json",
    ]
    commands = [["scheduler", "--port", "0", *local], *[["worker", "--nthreads", "1", *local]] * 2]
    cluster = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *words], stderr=subprocess.DEVNULL, start_new_session=True, cwd=tmp_path
        )
        for words in commands
    ]
    try:
        with distributed.Client(scheduler_file=tmp_path / "at.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            with subprocess.Popen([*SONEMAP, "analyse", folder, "--scheduler", client.scheduler.address]) as run:
                wait_until(lambda: n_stored(fresh_cache) >= 3)
                os.killpg(cluster[1].pid, signal.SIGKILL)
                assert n_stored(fresh_cache) < len(expected)
                assert run.wait(120) == 0
            assert len(client.nthreads()) == 1

            monkeypatch.setattr(workers, "WAIT_FOR_WORKERS_S", 1)
            last_job = workers.Job(lambda: os.killpg(0, signal.SIGKILL))
            with pytest.raises(SonemapError, match="has no workers"):
                list(workers.run_jobs({"last": last_job}, "Testing", scheduler=client.scheduler.address))
    finally:
        for process in cluster:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    corpus = open_corpus(folder)
    assert corpus.n_analysed == 0
    np.testing.assert_array_equal(corpus.vectors("marsyas"), expected)


def test_a_store_of_format_1_opens_and_a_later_one_is_refused(emotify, tmp_path):
    copy = Path(shutil.copy(Path(__file__).parent / "reference/store_format_1.sqlite", tmp_path))
    three, rh = emotify.subset(range(3)), FEATURE_SETS["rh"].feature
    keys = [track.key for track in three.tracks]
    with closing(sqlite3.connect(copy)) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        causes = [("a", 0, "silent"), ("b", 0, "the decoder hung: no answer in 121 s")]
        database.executemany("INSERT INTO notes VALUES (?, ?, ?)", causes)
    for feature in (rh, ascc_gaussian(80)):
        np.testing.assert_allclose(Store(copy).read(keys, feature), three.load(feature), rtol=1e-3, atol=1e-3)
    assert Store(copy).notes(usable=False) == {"a": "silent"}
    with closing(sqlite3.connect(copy)) as database, database:
        database.execute("UPDATE entries SET value = zeroblob(length(value)) WHERE track = ?", keys[:1])
    assert Store(copy).read(keys, rh) is None
    assert Store(copy).lacking(keys, [rh]) == {keys[0]: [rh]}
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA user_version = 4")
    with pytest.raises(SonemapError, match="has format 4"):
        Store(copy).notes(usable=True)


def test_a_store_of_format_2_keeps_its_profiles_unless_they_are_damaged(emotify, tmp_path):
    copy = Path(shutil.copy(Path(__file__).parent / "reference/store_format_2.sqlite", tmp_path))
    keys = [track.key for track in emotify.tracks[:3]]
    with closing(sqlite3.connect(copy)) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("UPDATE entries SET crc = crc + 1 WHERE track = ?", keys[2:])
        old = [database.execute("SELECT value FROM entries WHERE track = ?", [key]).fetchone()[0] for key in keys[:2]]
    kept = Store(copy).read(keys[:2], profile.PROFILE)
    assert [row.tobytes() for row in kept] == [value[3 * profile.SIZE :] for value in old]
    np.testing.assert_allclose(kept, emotify.load(profile.PROFILE)[:2], atol=1)  # a step of rounding
    assert Store(copy).read(keys[2:], profile.PROFILE) is None


def test_shipped_features_cover_the_notebooks_and_the_rest_asks_for_audio(fresh_cache):
    corpus = open_corpus("emotify")
    assert named.EMOTIFY_FEATURES.stat().st_size <= 30e6
    assert corpus.prepare(plan.core(), plan.on_samples()).n_analysed == 0
    with pytest.raises(SonemapError, match="run `sonemap fetch emotify`"):
        corpus.load(ascc_gaussian(63))


def test_shipped_features_come_from_this_code(real_data, emotify):
    folder, few = real_data / "emotify", emotify.sample(6)
    features = plan.core() + plan.on_samples()[plan.CONTROL_TRACKS] + plan.on_samples()[plan.CHANGED_TRACKS]
    shipped = {feature: few.load(feature).astype(float) for feature in features}
    for row, track in enumerate(open_corpus(folder, needs=[]).sample(6).tracks):
        for feature, values in zip(
            features, analysis.analyse_track(folder / track.path, track, features)[0], strict=True
        ):
            tolerance = 1 if feature == profile.PROFILE else 2e-3 * np.abs(values).max()
            np.testing.assert_allclose(values, shipped[feature][row], atol=tolerance, err_msg=feature.key)


def test_a_sample_keeps_its_tracks_as_the_corpus_changes(emotify):
    tracks = list(emotify.tracks)
    chosen = {tracks[at].digest for at in sample_indices(tracks, 50)}
    changed = [replace(track, path="x") for track in reversed(tracks)] + [Track("new", digest="abc")]
    assert len(chosen & {changed[at].digest for at in sample_indices(changed, 50)}) >= 49
    assert sample_indices(tracks, 50, seed=1) != sample_indices(tracks, 50)


def test_one_function_and_one_row_add_a_feature_set(tmp_path, monkeypatch):
    def length(waveform, sample_rate):
        return np.array([len(waveform) / sample_rate])

    monkeypatch.setitem(FEATURE_SETS, "length", FeatureSet("Length", own_feature(length)))
    corpus = open_corpus(tunes(tmp_path, 2))
    assert "length" in corpus.feature_sets()
    assert corpus.vectors("length").tolist() == [[7], [7]]
    assert "length" not in open_corpus("emotify").feature_sets()
