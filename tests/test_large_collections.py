"""What a collection of over 5,000 tracks does differently, tried on a small one that is made to count as large."""

import numpy as np
import pytest

from sonemap import Recommender, make_playlist, open_corpus
from sonemap.corpus.kept import N_KEPT
from sonemap.corpus.track import Track
from sonemap.playlists import best, recommender
from sonemap.playlists.copies import Copies


@pytest.fixture
def music(fresh_cache, monkeypatch):
    monkeypatch.setattr(best, "N_REFERENCE", 60)
    return open_corpus("emotify").sample(150)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(recommender, "LARGE", 50)


def assert_as_afresh(corpus, level):
    expected = best.distances_between(Recommender(corpus)._places_afresh(level)).matrix()
    np.testing.assert_array_equal(Recommender(corpus).distances(level).matrix(), expected)


@pytest.mark.parametrize("level", [44, 63])
def test_playlists_are_those_of_a_small_collection(music, fresh_cache, monkeypatch, level):
    requests = [
        {"seeds": music.paths[3]},
        {"seeds": music.set_aside[0].path},
        {"seeds": [music.paths[90], music.set_aside[200].path], "method": "best+rp"},
        {"seeds": music.paths[3], "to": music.set_aside[7].path},
    ]
    small = [make_playlist(music, level_db_spl=level, **request) for request in requests]
    assert not fresh_cache.exists()
    monkeypatch.setattr(recommender, "LARGE", 50)
    for request, expected in zip(requests, small, strict=True):
        songs = make_playlist(music, level_db_spl=level, **request)
        assert [song.track for song in songs] == [song.track for song in expected]
        assert [song.distance for song in songs] == pytest.approx([song.distance for song in expected], abs=1e-4)
    assert len(list(fresh_cache.glob("*-kept/*"))) == 1


def test_a_second_playlist_reads_only_the_tracks_that_it_considers(music, large, monkeypatch):
    first, n_read = make_playlist(music, music.paths[0], 70), []
    read = type(music.store).read
    monkeypatch.setattr(type(music.store), "read", lambda *given: n_read.append(len(given[1])) or read(*given))
    assert make_playlist(music, music.paths[0], 70) == first
    assert sum(n_read) < 30


def test_nothing_stale_is_used_and_little_is_kept(music, large, fresh_cache):
    for level in range(60, 62 + N_KEPT):
        assert_as_afresh(music, level)
    for tracks in (range(149), range(1, 150), range(149, -1, -1)):
        assert_as_afresh(music.subset(tracks), 61 + N_KEPT)
    assert len(list(fresh_cache.glob("*-kept/*"))) == N_KEPT


def test_a_damaged_file_or_a_folder_that_cannot_be_made_changes_nothing(music, large, fresh_cache):
    Recommender(music).distances(80)
    (file,) = fresh_cache.glob("*-kept/*")
    sound = file.read_bytes()
    for damaged in (b"", bytes(4), bytes(len(sound)), sound[:1001], sound[:99] + b"\x7f" + sound[100:]):
        file.write_bytes(damaged)
        assert_as_afresh(music, 80)
        assert file.read_bytes() == sound
    file.unlink()
    file.parent.rmdir()
    file.parent.touch()
    assert_as_afresh(music, 80)


@pytest.mark.parametrize("seed", range(3))
def test_copies_found_on_demand_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    timbre = rng.normal(size=(40, 465))[rng.integers(40, size=600)]
    timbre += rng.choice([0.02, 0.06, 0.2], (600, 1)) * rng.normal(size=timbre.shape)
    titles = rng.choice(["", "Song", "Other"], 600)
    tracks = [Track(str(at), artist="A", title=title) for at, title in enumerate(titles)]
    one_by_one, at_once = Copies(tracks, timbre.__getitem__, [0, 1]), Copies(tracks, timbre.__getitem__)
    at_once.consider(range(600))
    for at in range(2, 600):
        limit = np.where((titles == titles[at]) & (titles != ""), 0.12, 0.05)
        expected = set(np.flatnonzero(np.sqrt(np.square(timbre - timbre[at]).mean(axis=1)) < limit)) - {at}
        assert at_once.of(at) == expected
        assert one_by_one.of(at) == {other for other in expected if other < at}
