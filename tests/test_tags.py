"""Tags in every format, written by mutagen, by FFmpeg or byte by byte, give the labels that a player shows."""

import unicodedata

import mutagen
import pytest
from mutagen import apev2, id3, mp4

from signals import save, save_mp3, tune
from sonemap import open_corpus
from sonemap.io import tags

ARTISTS, GENRES = ["Band B", "Bänd A"], ["80s", "2-Step"]
BARE = {"options": {"id3v2_version": "0"}}


def labels(path):
    return {name: value for name, value in tags.labels(tags.read_tags(path)).items() if value}


def id3v1(title="", artist="", album="", genre=255):
    fields = (text.encode("latin-1").ljust(30, b"\0") for text in (title, artist, album))
    return b"TAG" + b"".join(fields) + b"1999" + bytes(30) + bytes([genre])


def add_id3v2(path, version=4, **frames):
    tag = id3.ID3()
    for name, text in frames.items():
        tag.add(getattr(id3, name)(encoding=id3.Encoding.UTF16, text=text))
    tag.save(path, v2_version=version)


def add_apev2(path, **items):
    tag = apev2.APEv2()
    tag.update(items)
    tag.save(path)


@pytest.mark.parametrize(
    ("form", "codec", "names"),
    [
        ("flac", "flac", ("ARTIST", "genre")),
        ("ogg", "vorbis", ("artist", "GENRE")),
        ("ogg", "opus", ("artist", "genre")),
        ("ipod", "aac", ("©ART", "©gen")),
        ("asf", "wmav2", ("Author", "WM/Genre")),
        ("wv", "wavpack", ("Artist", "Genre")),
        ("mp3", "libmp3lame", None),
        ("wav", "pcm_s16le", None),
        ("aiff", "pcm_s16be", None),
    ],
)
def test_several_artists_and_genres_in_any_format_under_any_suffix(tmp_path, form, codec, names):
    rate = 48000 if codec == "opus" else 44100
    path = save(tmp_path / f"a.{form}", [tune(0, 1, rate)] * 2, rate, codec=codec, form=form)
    file = mutagen.File(path)
    if file.tags is None:
        file.add_tags()
    if names:
        file[names[0]], file[names[1]] = ARTISTS, GENRES
    else:
        file.tags.add(id3.TPE1(text=ARTISTS))
        file.tags.add(id3.TCON(text=GENRES))
    file.save()
    assert labels(path.rename(tmp_path / "a.ape")) == {"artist": "Band B; Bänd A", "genre": "80s; 2-Step"}


@pytest.mark.parametrize(
    ("written", "shown"), [("80s", "80s"), ("17", "Rock"), ("(17)", "Rock"), ("(8)Bop", "Jazz; Bop")]
)
@pytest.mark.parametrize("version", [3, 4])
def test_a_genre_is_a_number_only_if_it_is_nothing_else(tmp_path, written, shown, version):
    add_id3v2(path := save_mp3(tmp_path / "a.mp3", tune(0, 1), **BARE), version, TCON=written)
    assert labels(path) == {"genre": shown}


def test_a_users_own_frames_hide_no_label_but_may_list_the_artists(tmp_path):
    add_id3v2(path := save_mp3(tmp_path / "a.mp3", tune(0, 1), **BARE), 3, TPE1="Ann & Bob", TIT2="Real")
    for name, artist in (("Author", "Ann & Bob"), ("Title", "Ann & Bob"), ("ARTISTS", "Ann; Bob")):
        tag = id3.ID3(path)
        tag.add(id3.TXXX(desc=name, text="Ann/Bob"))
        tag.save()
        assert labels(path) == {"artist": artist, "title": "Real"}


def test_id3v2_2(tmp_path):
    path = save_mp3(tmp_path / "a.mp3", tune(0, 1), **BARE)
    frames = b"TT2\0\0\4\0\xc9t\xe9" + b"TCO\0\0\4\0" + b"80s"
    path.write_bytes(b"ID3\2\0\0\0\0\0" + bytes([len(frames)]) + frames + path.read_bytes())
    assert labels(path) == {"title": "Été", "genre": "80s"}


def test_id3v2_comes_before_apev2_and_that_before_id3v1(tmp_path):
    path = save_mp3(tmp_path / "a.mp3", tune(0, 1), **BARE)
    audio, oldest = path.read_bytes(), id3v1("Été", "Café Trio", "Cut off at thirty lette", 17)
    path.write_bytes(audio + oldest)
    assert labels(path) == {"title": "Été", "artist": "Café Trio", "album": "Cut off at thirty lette", "genre": "Rock"}
    path.write_bytes(audio)
    add_id3v2(path, TIT2="夜")
    add_apev2(path, Title="Night", Album="Whole")
    path.write_bytes(path.read_bytes() + oldest)
    assert labels(path) == {"title": "夜", "artist": "Café Trio", "album": "Whole", "genre": "Rock"}


@pytest.mark.parametrize(("form", "codec"), [("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("matroska", "flac")])
@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_containers_own_text_in_either_encoding(tmp_path, form, codec, encoding):
    title = "Cafés".encode(encoding)
    stand_in = "X" * len(title)
    path = save(
        tmp_path / "a", tune(0, 1), codec=codec, form=form, tags={"title": stand_in, "artist": "Unknown Artist"}
    )
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), title))
    assert labels(path) == {"title": "Cafés"}


def test_a_broken_tag_does_not_block_the_track(tmp_path):
    path = save_mp3(tmp_path / "a.mp3", tune(0), **BARE)
    path.write_bytes(b"ID3\4\0\x40\0\0\0\x10" + b"\xff" * 16 + path.read_bytes())
    assert open_corpus(tmp_path, needs=[]).names.tolist() == ["a.mp3"]


def test_replaygain_in_each_of_its_forms(tmp_path):
    def gain(form, codec, **items):
        path = save(tmp_path / f"a.{form}", [tune(0, 1, 48000)] * 2, 48000, codec=codec, form=form)
        file = mutagen.File(path)
        file.update(items)
        file.save()
        return tags.replaygain_db(tags.read_tags(path))

    assert gain("flac", "flac") is None
    assert gain("flac", "flac", REPLAYGAIN_TRACK_GAIN="-7,25 dB", replaygain_album_gain="-3 dB") == -7.25
    assert gain("flac", "flac", replaygain_track_gain="nan", replaygain_album_gain="-3 dB") == -3
    assert gain("flac", "flac", replaygain_track_gain="+9", replaygain_track_peak="0.5") == pytest.approx(
        6.02, abs=0.01
    )
    assert gain("ogg", "opus", R128_TRACK_GAIN="-2560") == -5  # 10 dB down to -23 LUFS is 5 dB down to -18
    assert gain("ipod", "aac", **{"----:com.apple.iTunes:replaygain_track_gain": mp4.MP4FreeForm(b"-2.5 dB")}) == -2.5
    assert gain("mp3", "libmp3lame", TXXX=id3.TXXX(desc="REPLAYGAIN_TRACK_GAIN", text="-1.5 dB")) == -1.5
    assert gain("mp3", "libmp3lame", RVA2=id3.RVA2(desc="track", channel=1, gain=-3.5, peak=0.9)) == -3.5
    add_apev2(path := save_mp3(tmp_path / "b.mp3", tune(0, 1)), REPLAYGAIN_TRACK_GAIN="+4.000000 dB")
    assert tags.replaygain_db(tags.read_tags(path)) == 4


def test_a_name_is_one_label_however_it_is_spelt_or_joined(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Björk")
    artists = ["Björk", decomposed, "BJÖRK; Ann", "Ann/Bob", "AC/DC", "Cy feat. Ann", "Various Artists"]
    for at, artist in enumerate(artists):
        folder = unicodedata.normalize("NFD" if at else "NFC", "Électro")
        save(tmp_path / folder / f"{at}.wav", tune(at, 1), tags={"artist": artist})
    corpus = open_corpus(tmp_path, needs=[], genre_from_folders=True)
    found = [track.every("artist") for track in sorted(corpus.tracks, key=lambda track: track.path[-5:])]
    assert found == [("Björk",), ("Björk",), ("Björk", "Ann"), ("Ann", "Bob"), ("AC/DC",), ("Cy", "Ann"), ()]
    assert set(corpus.genres) == {"Électro"}
