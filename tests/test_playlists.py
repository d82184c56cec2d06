import itertools
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from signals import HOSTILE_TITLE, ODD_NAMES, save_mp3, tune
from sonemap import Recommender, auditory_spectrogram, make_playlist, nearest, open_corpus, playlist_change
from sonemap.errors import SonemapError
from sonemap.io import audio
from sonemap.playlists import profile
from sonemap.playlists.best import profile_distances
from sonemap.playlists.rules import Rules, near, smooth_order
from sonemap.playlists.search import find_tracks


def find_track(corpus, text):
    (track,) = find_tracks(corpus, text)
    return corpus.tracks.index(track)


def paths(songs):
    return [song.track.path for song in songs]


@pytest.mark.parametrize("method", ["best", "paper"])
def test_playlists_rank_by_the_written_distances(sonemap, tmp_path, method):
    options = ["emotify", "--level", 55, "--method", method, "--out"]
    sonemap("distances", *options, tmp_path / "d.csv")
    sonemap("playlist", *options, tmp_path / "p.csv", "--seed", "classical/1.mp3", "--per-artist", 0, "-n", 5)
    matrix, songs = pd.read_csv(tmp_path / "d.csv", index_col="path"), pd.read_csv(tmp_path / "p.csv")
    assert matrix.index.tolist() == matrix.columns.tolist()
    expected = matrix.loc["classical/1.mp3"].nsmallest(6)[1:]
    assert songs.path.tolist() == expected.index.tolist()
    np.testing.assert_allclose(songs.distance, expected, rtol=1e-5)


def test_a_seed_is_found_by_words_and_an_ambiguous_one_lists_its_matches(emotify):
    assert emotify.tracks[find_track(emotify, "LEONI démons")].path == "rock/3.mp3"
    assert emotify.tracks[find_track(emotify, ".\\rock\\3.mp3")].path == "rock/3.mp3"
    with pytest.raises(SonemapError, match=r"(?s)matches 2 tracks.*rock/70\.mp3.*rock/76\.mp3"):
        find_track(emotify, "hideaway")
    for text in ("no such song", "", "~" + "x" * 999):
        with pytest.raises(SonemapError, match="is not a file"):
            find_track(emotify, text)


@pytest.mark.parametrize("seed", ["pop/4.mp3", "classical/54.mp3", "rock/70.mp3"])
def test_cap_exclusions_and_duplicates(emotify, seed):
    songs = make_playlist(emotify, seed, 70, n=60, exclude_genres=["Electronic"], exclude_artists=["brad sucks"])
    assert len(songs) == 60
    assert max(Counter(song.track.artist for song in songs).values()) == 2
    assert not [song for song in songs if song.track.genre == "electronic" or song.track.artist == "Brad Sucks"]
    assert [song.distance for song in songs] == sorted(song.distance for song in songs)
    everything = set(paths(make_playlist(emotify, seed, 70, n=400, per_artist=0, with_seeds=True)))
    for genre, a, b in (("classical", 54, 80), ("pop", 59, 66), ("rock", 70, 76), ("rock", 72, 75), ("rock", 63, 66)):
        assert len({f"{genre}/{a}.mp3", f"{genre}/{b}.mp3"} & everything) == 1
    assert len(everything) > 390


def test_a_misspelt_exclusion_is_an_error(emotify):
    with pytest.raises(SonemapError, match="closest are classical"):
        make_playlist(emotify, "pop/4.mp3", 80, exclude_genres=["clasical"])


def test_several_seeds_rank_by_their_mean_distance(emotify):
    seeds = [find_track(emotify, path) for path in ("rock/3.mp3", "electronic/5.mp3")]
    mean = Recommender(emotify).distances(80).matrix()[seeds].mean(axis=0)
    mean[seeds] = np.inf
    assert paths(make_playlist(emotify, ["rock/3.mp3", "electronic/5.mp3"], 80, n=1)) == [
        emotify.tracks[mean.argmin()].path
    ]


def test_a_path_leads_from_one_song_to_the_other_in_small_steps(emotify):
    songs = make_playlist(emotify, "classical/1.mp3", 80, to="rock/3.mp3", n=8)
    stops, matrix = [find_track(emotify, path) for path in paths(songs)], Recommender(emotify).distances(80).matrix()
    assert (len(set(stops)), paths(songs)[0], paths(songs)[-1]) == (10, "classical/1.mp3", "rock/3.mp3")
    assert (np.diff(matrix[stops[0], stops] - matrix[stops[-1], stops]) > 0).all()
    assert matrix[stops[:-1], stops[1:]].max() < matrix[stops[0], stops[-1]]


def test_smooth_order_keeps_the_songs_and_shortens_the_steps(emotify):
    plain, smooth = (make_playlist(emotify, "pop/4.mp3", 80, n=20, smooth=smooth) for smooth in (False, True))
    steps = [
        np.square(np.diff([(np.log2(s.loudness_sone), s.range_doublings) for s in songs], axis=0)).sum()
        for songs in (plain, smooth)
    ]
    assert sorted(paths(smooth)) == sorted(paths(plain))
    assert steps[1] < steps[0] / 2


@pytest.mark.parametrize("seed", range(5))
def test_smooth_order_is_near_the_best_possible(seed):
    points = np.random.default_rng(seed).random((7, 2))

    def cost(order):
        return np.square(np.diff(points[list(order)], axis=0)).sum()

    assert cost(smooth_order(points)) <= 1.3 * min(cost((0, *rest)) for rest in itertools.permutations(range(1, 7)))


def test_a_seed_from_outside_finds_its_like_but_not_its_copy(odd_folder, tmp_path):
    corpus = open_corpus(odd_folder)
    copy = save_mp3(tmp_path / "copy.mp3", [0.5 * tune(3)] * 2, codec_options={"b": "256k"})
    outside, inside = (paths(make_playlist(corpus, str(seed), 80, n=20)) for seed in (copy, odd_folder / ODD_NAMES[3]))
    assert (len(outside), outside[0]) == (9, inside[0])
    assert ODD_NAMES[3] not in outside


def test_users_text_stays_text_in_a_table_and_a_spreadsheet(odd_folder, sonemap, tmp_path):
    command = ["playlist", odd_folder, "--seed=-intro.wav", "--level", 63.5, "-n", 20]
    result = sonemap(*command)
    assert HOSTILE_TITLE in result.stdout
    assert "Only 9 songs" in result.stderr
    sonemap(*command, "--out", tmp_path / "p.csv")
    table = pd.read_csv(tmp_path / "p.csv", keep_default_na=False)
    assert f"'{HOSTILE_TITLE}" in table.title.tolist()
    assert not table.astype(str).stack().str.match("[=+@-]").any()


def test_a_redirected_playlist_is_utf_8_whatever_the_code_page(odd_folder, sonemap, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "夜の歌" in sonemap("playlist", odd_folder, "--seed", "a/same.wav").stdout


@pytest.mark.parametrize("options", [{}, {"with_seeds": True}, {"to": "rock/3.mp3"}, {"smooth": True}])
@pytest.mark.parametrize("minutes", [10, 45])
def test_a_playlist_lasts_the_minutes_asked_for(emotify, minutes, options):
    lengths_s = np.random.default_rng(minutes).uniform(30, 200, len(emotify))
    corpus = replace(emotify, tracks=[replace(t, length_s=s) for t, s in zip(emotify.tracks, lengths_s, strict=True)])
    songs = make_playlist(corpus, "pop/4.mp3", 45, minutes=minutes, **options)
    within_s = lengths_s.max() / 2 if "to" in options else min(90, 3 * minutes)  # a path's stops are not free to choose
    assert sum(song.track.length_s for song in songs) == pytest.approx(60 * minutes, abs=within_s)
    assert len(make_playlist(corpus, "pop/4.mp3", 45, minutes=minutes, n=2)) == 2


@pytest.mark.slow
def test_quiet_playlists_are_within_a_tenth_of_those_by_exact_profiles(real_data, emotify):
    levels, few = [31, 33, 36, 40, 44, 48, 53, 58], emotify.sample(100)
    files, exact = {track.path: track for track in open_corpus(real_data / "emotify", needs=[]).tracks}, []
    for path in few.paths:
        waveform = audio.decode(real_data / "emotify" / path, start_s=files[path].start_s).waveform
        *heard, normal = auditory_spectrogram(waveform, 44100, peak_db_spl=[*levels, 80])
        exact.append([profile.describe(one[profile.outside_gaps(normal)]) for one in heard])
    for level, profiles in zip(levels, np.swapaxes(exact, 0, 1), strict=True):
        lists = nearest(profile_distances(profiles), 10), nearest(Recommender(few).distances(level), 10)
        assert playlist_change(*lists, 10).mean() < 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("playlist emotify --seed rock/3.mp3 --out p.m3u8", "sonemap fetch emotify"),
        ("playlist emotify --seed rock/3.mp3 --level 130", "30<=x<=120"),
        ("playlist emotify --seed rock/3.mp3 --level nan", "30 to 120"),
        ("playlist emotify --seed rock/3.mp3 --to rock/3.mp3", "two different"),
        ("playlist emotify --seed rock --to pop/3.mp3", "neither an album nor a folder"),
        ("playlist emotify --seed rock/3.mp3 --minutes nan", "minutes must be"),
        ("playlist emotify --seed rock/3.mp3 --relative", "are for --out"),
        ("playlist emotify --seed rock/3.mp3 --relative --prefix x --out -", "not both"),
        ("playlist emotfy --seed x", "no folder 'emotfy'"),
        ("features emotify --set rp --out a.xlsx", "must end in"),
        ("features emotify --set rp --out tracks.csv", "labels are kept"),
        ("features emotify --set rhythm --out a.csv", "choose from"),
        ("analyse .", "no usable audio"),
        ("fetch gtzan", "choose from"),
    ],
)
def test_mistakes_at_the_command_line(sonemap, tmp_path, arguments, cause):
    assert cause in sonemap(*arguments.split(), fails=True, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_light_commands_import_nothing_heavy():
    script = "import sys, sonemap.cli; assert 'numpy' not in sys.modules\n"
    script += "import sonemap.playlists.export; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "scipy", "pandas", "av", "librosa", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("size", [2, 64, 65, 300])
def test_a_playlist_of_everything_is_in_order_of_distance(size):
    distance = np.random.default_rng(size).random(size)
    rules = Rules([()] * size, lambda track: {track})
    assert near(distance, [0], size, rules) == sorted(range(1, size), key=distance.__getitem__)
