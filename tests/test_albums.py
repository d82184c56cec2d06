"""A library of albums: cue sheets, hidden songs, copies, and the level at which a player plays them."""

import hashlib
import shutil

import numpy as np
import pytest
import scipy.signal

from signals import RATE, cue_sheet, save, save_flac, save_mp3, tune
from sonemap import auditory_spectrogram, make_playlist, open_corpus, total_loudness
from sonemap.corpus.analysis import analyse_track
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature
from sonemap.playlists.profile import PROFILE

SAMPLES = Feature("samples", lambda clip: clip.waveform)


def listed(folder):
    return open_corpus(folder, needs=[]).tracks


def excerpt(folder, track):
    return analyse_track(folder / track.file, track, [SAMPLES])[0][0]


def titles(songs):
    return [song.track.title for song in songs]


def hiss(seconds, dbfs):
    return np.random.default_rng(0).normal(0, 10 ** (dbfs / 20), seconds * RATE)


def test_the_shared_library(real_data):
    corpus = open_corpus(real_data / "failing/library", needs=[PROFILE])
    assert (len(corpus), corpus.skipped, corpus.warnings) == (13, {}, {})
    assert {"Café Trio – Été", "Band C – Last", "Band D – Part 2"} <= set(corpus.names)
    assert "80s" in corpus.genres
    songs = titles(make_playlist(corpus, "seed.opus", 80, n=20, per_artist=0, exclude_artists="Band A"))
    assert (songs.count("I. Allegro"), len(songs), {"Together", "Alone"} & set(songs)) == (3, 10, set())


@pytest.mark.parametrize(
    ("encoding", "ending", "names"),
    [
        ("utf-8", "\n", ["Été", "夜の歌"]),
        ("utf-8-sig", "\r\n", ["Été", "Two"]),
        ("utf-16", "\r\n", ["Été", "夜の歌"]),
        ("cp1252", "\r\n", ["Café Trio", "Déjà vu"]),
        ("cp1252", "\r", ["Don’t Stop", "Two"]),
        ("cp1251", "\r\n", ["Группа крови", "Война"]),
        ("cp1250", "\r\n", ["Dvořák", "Příliš žluťoučký"]),
        ("shift_jis", "\r\n", ["正しい街", "夜の歌"]),
        ("gbk", "\r\n", ["我的中国心", "天空"]),
    ],
)
def test_a_cue_sheet_in_any_encoding_and_line_ending(tmp_path, encoding, ending, names):
    save_flac(tmp_path / "disc.flac", tune(0, 2))
    text = cue_sheet("disc.flac", dict(zip(names, (0, 1), strict=True)))
    (tmp_path / "disc.cue").write_bytes(text.replace("\n", ending).encode(encoding))
    assert [(track.title, track.artist, track.album) for track in listed(tmp_path)] == [
        (name, "Band D", "Live") for name in names
    ]


def test_a_cue_track_is_analysed_as_if_it_were_a_file(tmp_path):
    parts = [tune(0, 8), tune(1, 40), tune(2, 12)]
    save_flac(tmp_path / "one/disc.flac", np.concatenate(parts), tags={"genre": "Jazz", "title": "The whole disc"})
    (tmp_path / "one/disc.cue").write_text(cue_sheet("disc.flac", {"A": 0, "B": 8, "C": 48, "Lost": 99}))
    for at, part in enumerate(parts):
        save_flac(tmp_path / f"split/{at}.flac", part)
    corpus = open_corpus(tmp_path / "one", needs=[PROFILE])
    assert corpus.skipped == {"disc.cue/track0004": "its cue sheet starts it after the end of the file"}
    assert [(t.title, t.genre, t.length_s) for t in corpus.tracks] == [
        ("A", "Jazz", 8),
        ("B", "Jazz", 40),
        ("C", "Jazz", 12),
    ]
    for ours, theirs in zip(corpus.tracks, listed(tmp_path / "split"), strict=True):
        np.testing.assert_array_equal(excerpt(tmp_path / "one", ours), excerpt(tmp_path / "split", theirs))


@pytest.mark.parametrize(
    ("sheet", "named"),
    [("x.CUE", "DISC.wav"), ("x.cue", "C:\\Rips\\disc.flac"), ("disc.flac.cue", "CDImage.wav"), ("x.cue", "Range.ape")],
)
def test_a_cue_sheet_finds_a_file_that_was_encoded_or_renamed(tmp_path, sheet, named):
    save_flac(tmp_path / "disc.flac", tune(0, 2))
    (tmp_path / sheet).write_text(cue_sheet(named, {"A": 0, "B": 1}))
    assert [track.path for track in listed(tmp_path)] == [f"{sheet}/track0001", f"{sheet}/track0002"]


def test_a_cue_sheet_that_comes_changes_breaks_and_goes(tmp_path):
    save_flac(tmp_path / "disc.flac", tune(0, 3))
    sheet = tmp_path / "disc.cue"
    assert len(listed(tmp_path)) == 1
    for starts in ({"A": 0, "B": 1}, {"A": 0, "B": 1, "C": 2}, {"Only": 0}):
        sheet.write_text(cue_sheet("disc.flac", starts))
        assert [track.title for track in listed(tmp_path)] == list(starts)
    for text, cause in (
        (cue_sheet("disc.flac", {"A": 2, "B": 1}), "the tracks' times are not in order"),
        (cue_sheet("disc.flac", {"A": 0, "B": 1}).replace("00:01:00", "soon"), "track 2 has no INDEX 01"),
    ):
        sheet.write_text(text)
        assert f"one track, since in disc.cue {cause}" in open_corpus(tmp_path, needs=[]).warnings["disc.flac"]
    sheet.unlink()
    assert [track.name for track in listed(tmp_path)] == ["disc.flac"]


def test_a_cue_sheet_in_a_tag_and_tracks_csv_beside_one(tmp_path):
    save_flac(tmp_path / "disc.flac", tune(0, 3), tags={"cuesheet": cue_sheet("a.wav", {"A": 0, "B": 1})})
    (tmp_path / "tracks.csv").write_text("path,genre\ndisc.flac,jazz\n")
    assert [(track.title, track.genre) for track in listed(tmp_path)] == [("A", "jazz"), ("B", "jazz")]
    (tmp_path / "tracks.csv").write_text("path,start_s\ndisc.flac,1\n")
    assert [(track.path, track.start_s) for track in listed(tmp_path)] == [("disc.flac", 1)]


def test_a_sheet_belongs_to_one_file_and_not_to_a_song_of_the_same_name(tmp_path):
    for folder, named in (("two", "disc.flac"), ("ripped", "disc.wav")):
        save_flac(tmp_path / folder / "disc.flac", tune(0, 2))
        save_mp3(tmp_path / folder / "disc.mp3", tune(0, 2))
        (tmp_path / folder / "disc.cue").write_text(cue_sheet(named, {"A": 0, "B": 1}))
    save_flac(tmp_path / "split/Live.flac", tune(0, 2))
    (tmp_path / "split/Live.cue").write_text(cue_sheet("Live.wav", {"A": 0, "B": 1, "C": 200}))
    tracks = [
        f"{folder}/disc.{end}" for folder in ("ripped", "two") for end in ("cue/track0001", "cue/track0002", "mp3")
    ]
    assert sorted(track.path for track in listed(tmp_path)) == sorted([*tracks, "split/Live.flac"])


def test_a_sheets_placeholders_hide_no_tags(tmp_path):
    save_flac(tmp_path / "a.flac", tune(0, 2), tags={"artist": "Trio", "album": "Real"})
    text = cue_sheet("a.flac", {"A": 0, "B": 1}).replace("Band D", "Unknown Artist").replace("Live", "Unknown Title")
    (tmp_path / "a.cue").write_text(text)
    assert {(track.artist, track.album) for track in listed(tmp_path)} == {("Trio", "Real")}


@pytest.mark.parametrize("slope", [1, 2])
def test_pink_and_brown_noise_are_gaps_too(tmp_path, slope):
    spectrum = np.fft.rfft(hiss(70, 0))
    noise = np.fft.irfft(spectrum / np.maximum(np.arange(len(spectrum)), 70 * 5) ** (slope / 2))  # from 5 Hz
    save_flac(tmp_path / "a.flac", np.concatenate([2 * tune(0, 40), 0.005 * noise / noise.std(), 2 * tune(1, 10)]))
    assert listed(tmp_path)[0].start_s == pytest.approx(5, abs=1)


@pytest.mark.parametrize("gap_dbfs", [-200, -60, -42])
@pytest.mark.parametrize("kind", ["flac", "mp3", "cue"])
def test_the_excerpt_is_from_the_song_and_not_the_gap_after_it(tmp_path, gap_dbfs, kind):
    sound = np.concatenate([2 * tune(0, 40), hiss(70, gap_dbfs), 2 * tune(1, 10)])
    before_s = 200 if kind == "cue" else 0
    if kind == "cue":
        sound = np.concatenate([np.tile(tune(2, 10), 20), sound])
        (tmp_path / "a.cue").write_text(cue_sheet("a.wav", {"First": 0, "Last": before_s}))
    {"flac": save_flac, "mp3": save_mp3, "cue": save}[kind](tmp_path / "a.wav", sound)
    track = listed(tmp_path)[-1]
    assert (track.start_s - before_s, track.duration_s) == (pytest.approx(5, abs=1), 30)
    assert track.length_s == pytest.approx(120, abs=0.001)


def test_only_an_excerpt_that_changes_gets_a_new_key(tmp_path):
    song, silence = tune(0, 36), np.zeros(36 * RATE)
    save_flac(tmp_path / "same/plain.flac", song)
    save_flac(tmp_path / "same/quiet throughout.flac", 0.01 * song)
    save_flac(tmp_path / "same/soft passage.flac", np.concatenate([song, 0.1 * song, song]))
    save_flac(tmp_path / "same/pause.flac", np.concatenate([song, silence[: 4 * RATE], song]))
    save_flac(tmp_path / "same/gap at the end.flac", np.concatenate([song, song, song, silence]))
    save_mp3(tmp_path / "same/short.mp3", song[: 29 * RATE])
    save_mp3(tmp_path / "same/no header.mp3", song, options={"write_xing": "0"})
    save_mp3(tmp_path / "new/gapless.mp3", song)
    save_mp3(tmp_path / "new/gapless, 30 s.mp3", song[: 30 * RATE])
    save_flac(tmp_path / "new/hidden.flac", np.concatenate([song, hiss(36, -60), song]))
    save(tmp_path / "new/surround.wav", [song, song] + [silence] * 4)
    for track in listed(tmp_path):
        digest = hashlib.sha256((tmp_path / track.path).read_bytes()).hexdigest()
        released = hashlib.blake2b(f"{digest} None 30.0 1".encode(), digest_size=12).hexdigest()
        assert (track.key == released) == track.path.startswith("same"), track.path


def test_a_gapless_mp3_gives_the_excerpt_of_its_original(tmp_path):
    sound = tune(0, 33.37)
    save_flac(tmp_path / "a.flac", sound)
    save_mp3(tmp_path / "b.mp3", sound, codec_options={"b": "320k"})
    lossless, lossy = (excerpt(tmp_path, track) for track in listed(tmp_path))
    lag = scipy.signal.correlate(lossless, lossy).argmax() - (len(lossy) - 1)
    assert abs(lag) <= 1  # the middle may lie between two samples


def test_a_shared_name_makes_one_recording_only_of_what_sounds_alike(tmp_path):
    name, song = {"artist": "Quartet", "title": "I. Allegro"}, tune(1, 12)
    save(tmp_path / "seed.wav", tune(0))
    for work in (1, 2, 3):
        save(tmp_path / f"{work}.wav", tune(work, 12), tags=name)
    worn = song + 0.035 * tune(9, 12)
    save(tmp_path / "worn copy.wav", worn, tags=name)
    assert titles(make_playlist(open_corpus(tmp_path), "seed.wav", 80, per_artist=0)) == ["I. Allegro"] * 3
    save(tmp_path / "worn copy.wav", worn)  # too unlike to be known by its sound alone
    assert len(make_playlist(open_corpus(tmp_path), "seed.wav", 80, per_artist=0)) == 4


@pytest.fixture(scope="module")
def albums(tmp_path_factory):
    folder = tmp_path_factory.mktemp("albums")
    for at, (path, artist, album, genre) in enumerate(
        [
            ("Ann/Night/Night (Disc 1)/1", "Ann", "Night", "Jazz"),
            ("Ann/Night/Night (Disc 2)/2", "Ann", "Night", "Jazz"),
            ("Ann/Hits/3", "Ann", "Hits", "Pop;Jazz"),
            ("Bob/Hits/4", "Bob", "Hits", "Pop"),
            ("Bob/Hits/5", "Bob;Ann", "Hits", "Pop"),
            ("Sampler/6", "Cy", "Summer Sampler", "Folk"),
            ("Sampler/7", "Di", "Summer Sampler", "Folk"),
        ]
    ):
        tags = {"artist": artist, "album": album, "genre": genre, "title": path[-1]}
        save_flac(folder / f"{path}.flac", tune(at, 7 + 2 * at), tags=tags)
    save_flac(folder / "Sampler/silent.flac", np.zeros(7 * RATE), tags={"album": "Summer Sampler"})
    return folder


def seeds_of(corpus, seed):
    return sorted(titles(song for song in make_playlist(corpus, seed, 80, with_seeds=True) if song.is_seed))


@pytest.mark.parametrize("sample", [0, 2])
def test_an_album_or_a_folder_as_the_seed_whether_or_not_it_is_in_the_sample(albums, sample):
    corpus = open_corpus(albums, sample=sample, needs=[PROFILE])
    assert seeds_of(corpus, "night") == seeds_of(corpus, albums / "Ann/Night") == ["1", "2"]
    assert seeds_of(corpus, "summer") == seeds_of(corpus, "Sampler/") == ["6", "7"]
    assert seeds_of(corpus, "album:bob hits") == seeds_of(corpus, "Bob") == ["4", "5"]
    assert [seeds_of(corpus, f"Sampler/{title}.flac") for title in "67"] == [["6"], ["7"]]
    assert seeds_of(corpus, "cy sampler") == ["6", "7"]
    with pytest.raises(SonemapError, match=r"(?s)matches 2 albums.*Ann/Hits/.*Bob/Hits/"):
        seeds_of(corpus, "hits")
    with pytest.raises(SonemapError, match="was skipped: silent"):
        seeds_of(corpus, "Sampler/silent.flac")


def test_a_folder_from_elsewhere_as_the_seed(albums, tmp_path):
    shutil.copytree(albums / "Sampler", tmp_path / "new")
    assert titles(make_playlist(open_corpus(albums), tmp_path / "new", 80, per_artist=0)) == titles(
        make_playlist(open_corpus(albums), "Sampler", 80, per_artist=0)
    )


def test_a_cue_sheet_from_elsewhere_as_the_seed(albums, tmp_path):
    save_flac(tmp_path / "disc.flac", tune(20, 14))
    save_flac(tmp_path / "other.flac", tune(21))
    (tmp_path / "disc.cue").write_text(cue_sheet("disc.flac", {"A": 0, "B": 7}))
    assert seeds_of(open_corpus(albums), tmp_path / "disc.cue") == ["A", "B"]


def test_each_artist_and_genre_counts_and_the_first_genre_colours(albums):
    corpus = open_corpus(albums)
    assert corpus.genres[corpus.paths.index("Ann/Hits/3.flac")] == "Pop"
    assert sorted(titles(make_playlist(corpus, "Sampler", 80, exclude_artists="ann"))) == ["4"]
    assert sorted(titles(make_playlist(corpus, "Sampler", 80, exclude_genres="jazz"))) == ["4", "5"]
    assert sorted(titles(make_playlist(corpus, "Sampler/6.flac", 80, exclude_genres="Pop/Jazz"))) == ["7"]
    capped = make_playlist(corpus, "Bob/Hits/5.flac", 80, per_artist=1, with_seeds=True)
    assert sorted(titles(capped)) == ["5", "6", "7"]


@pytest.mark.parametrize(
    ("slip", "cause"),
    [("--seed nigth", "no title, artist or album"), ("--seed night --exclude-genre jaz", "closest are Jazz")],
)
def test_a_slip_is_reported_before_the_analysis(albums, sonemap, fresh_cache, slip, cause):
    errors = sonemap("playlist", albums, *slip.split(), fails=True).stderr
    assert cause in errors
    assert "Analysing" not in errors


@pytest.mark.parametrize("level", [40, 57, 80, 120])
def test_loudness_is_what_a_player_at_a_fixed_volume_plays(tmp_path, level):
    gains_db = {"0": 0, "-7": -7, "-20": -20, "+3": 3}
    for name, gain_db in gains_db.items():
        song = tune(1, 20) / np.abs(tune(1, 20)).max() * 10 ** (gain_db / 20)
        save(tmp_path / f"{name}.wav", song, codec="pcm_f32le", tags={"title": name})
    songs = make_playlist(open_corpus(tmp_path), [f"{name}.wav" for name in gains_db], level, with_seeds=True)
    heard = auditory_spectrogram(tune(1, 20), RATE, peak_db_spl=[level + gain_db for gain_db in gains_db.values()])
    expected = np.maximum(total_loudness(heard).mean(axis=1), 0.003)
    np.testing.assert_allclose([song.loudness_sone for song in songs], expected, rtol=0.08, atol=0.003)


def test_a_smooth_order_follows_the_player_with_and_without_replaygain(tmp_path):
    for at, (gain_db, tag_db) in enumerate([(0, -30), (-24, 24), (-12, 2), (-36, 16)]):
        song = tune(1, 8 + at) + 0.3 * tune(10 + at, 8 + at)
        tags = {"title": str(at), "replaygain_track_gain": f"{tag_db} dB"}
        save_flac(tmp_path / f"{at}.flac", song * 10 ** (gain_db / 20), tags=tags)
    corpus, options = open_corpus(tmp_path), {"smooth": True, "with_seeds": True}
    assert titles(make_playlist(corpus, "0.flac", 100, **options)) == list("0213")
    assert titles(make_playlist(corpus, "0.flac", 100, replaygain=True, **options)) == list("0321")


def test_the_papers_distances_keep_equation_1(tmp_path):
    for name, song in {"seed": tune(0), "loud": tune(1), "quiet": 0.1 * tune(1)}.items():
        save(tmp_path / f"{name}.wav", song, codec="pcm_f32le")
    corpus = open_corpus(tmp_path)
    loud, quiet = (
        make_playlist(corpus, ["seed.wav", other], 80, method="paper", with_seeds=True)[1]
        for other in ("loud.wav", "quiet.wav")
    )
    assert quiet.distance == pytest.approx(loud.distance, rel=1e-3)
    assert quiet.loudness_sone < loud.loudness_sone / 3
