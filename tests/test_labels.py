"""``tracks.csv`` as spreadsheets save it, and the other sources of labels."""

import pytest

from signals import RATE, save, tune
from sonemap import open_corpus
from sonemap.corpus.folder import tracks_listed
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.features.feature import (
    Feature,
)

PATHS = ["rock/Cafe\u0301.mp3", "b.mp3"]
CLEAN = "path,genre,title,start_s,duration_s\nrock/Café.mp3,rock,Été,1.5,20\nb.mp3,,NA,,\n"
EXPECTED = {
    PATHS[0]: Track(PATHS[0], "rock", title="Été", start_s=1.5, duration_s=20),
    "b.mp3": Track("b.mp3", title="NA"),
}
SEMICOLONS = CLEAN.replace(",", ";").replace("1.5", "1,5")


def read(tmp_path, content):
    (tmp_path / "tracks.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return tracks_listed(tmp_path / "tracks.csv", PATHS)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("path,genre,title,start_s", "PATH,Genre,Title,Start (s)"),
        "My music, by path\n\n" + CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("rock/Café.mp3", ".\\Rock\\CAFÉ.MP3"),
        CLEAN.replace("rock/", "C:\\Users\\Me\\Music\\rock\\").replace("b.mp3", "C:\\Users\\Me\\Music\\b.mp3"),
        CLEAN + "b.mp3,,NA\n",
        CLEAN.replace("start_s,duration_s", "start,duration"),
    ],
)
def test_every_way_of_saving_gives_the_same_tracks(tmp_path, content):
    assert read(tmp_path, content)[1:] == (EXPECTED, {})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,genre\nb.mp3,rock\n", "no header row with a 'path' column"),
        ("path,genre,Genre\nb.mp3,a,b\n", "row 1 has the column 'genre' twice"),
        ("path,start_s\nb.mp3,1,5\n", "row 2 has more cells"),
        ('path,start_s\nb.mp3,"1,200"\n', "row 2: start_s 1,200 could be"),
        ("Title\npath;start_s\n\nb.mp3;1.200\n", "row 4: start_s 1.200 could be"),
        ("path,start_s\nb.mp3,1:30\n", "row 2: start_s must be a number"),
        ("path,start_s\nb.mp3,-1\n", "row 2: start_s must be 0 or more"),
        ("path,duration_s\nb.mp3,7200\n", "at most 3600"),
        ("path,genre\nb.mp3,rock\nB.mp3,pop\n", "rows 2 and 3 give b.mp3 different values"),
        ("path,genre\n,rock\n", "row 2 has no path"),
        ('path,title\nb.mp3,"12 inch\nrock/Café.mp3,x\n', "row 2 opens a quotation mark"),
        ('path,genre,artist,album\nb.mp3,rock,"Weird Al\nrock/Café.mp3,pop,X\n', "row 2 opens a quotation mark"),
        ('path,title\nb.mp3,"12 inch\nrock/Café.mp3\n', "row 2 opens a quotation mark"),
        ("path\nmusic/b.mp3\n", r"none of its files is there \(row 2"),
    ],
)
def test_ambiguity_names_the_row_and_the_cause(tmp_path, content, message):
    with pytest.raises(SonemapError, match=message):
        read(tmp_path, content)


def test_labels_come_from_the_sheet_then_folders_if_asked_then_tags(tmp_path):
    for seed, name in enumerate("abc"):
        save(
            tmp_path / "Folder" / f"{name}.wav",
            tune(seed, 10),
            tags={"genre": "jazz" if seed else "JAZZ", "artist": "Tagged"},
        )
    assert open_corpus(tmp_path, needs=[]).genres.tolist() == ["jazz"] * 3

    (tmp_path / "Tracks.CSV").write_text("path,genre,start_s,duration_s\nFolder/a.wav,folk,2,6.5\ngone.wav,folk\n")
    corpus = open_corpus(tmp_path, needs=[], genre_from_folders=True)
    assert [(track.genre, track.artist) for track in corpus.tracks] == [("folk", "Tagged"), *[("Folder", "Tagged")] * 2]
    assert corpus.skipped == {"gone.wav": "named in row 3 of Tracks.CSV, but there is no such file"}
    assert "leaves out 2 of the files" in corpus.labels_from
    length, sample = corpus.load(Feature("probe", lambda clip: [len(clip.waveform), clip.waveform[99]]))[0]
    assert (length, sample) == pytest.approx((6.5 * RATE, tune(0, 10)[2 * RATE + 99]), abs=1e-4)
