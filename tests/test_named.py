"""Fetching, against a server on loopback, and recognising the papers' own corpora."""

import contextlib
import functools
import gzip
import hashlib
import http.server
import io
import os
import threading
import zipfile
from collections import Counter
from dataclasses import replace

import pytest

from signals import save_mp3, tune
from sonemap import open_corpus
from sonemap.corpus import fetch, named
from sonemap.corpus.named import Download
from sonemap.errors import SonemapError
from sonemap.features.feature import (
    Feature,
    ascc_gaussian,
)
from sonemap.paper.published import published_table

ARFF = b"@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1,x\n2,y\n"


@pytest.fixture
def serve(tmp_path, fresh_cache, monkeypatch):
    """Return a function that makes a named corpus consist of the given files, served from this machine."""
    (site := tmp_path / "site").mkdir()
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(name, files):
        for file, content in files.items():
            (site / file).write_bytes(content)
        downloads = tuple(
            Download(file, len(c), f"sha256:{hashlib.sha256(c).hexdigest()}") for file, c in files.items()
        )
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setitem(named.SOURCES, name, replace(named.SOURCES[name], address=address, downloads=downloads))
        return site

    yield publish
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return save_mp3(tmp_path_factory.mktemp("clip") / "a.mp3", tune(0, 7, 16000), 16000)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def link_all(clip, folder, paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        os.link(clip, folder / path)


def test_fetch_states_its_terms_first_and_the_name_then_opens(serve, capsys):
    serve("ismirgenre", {"ISMIRgenre.rh.arff": ARFF, "ISMIRgenre.rp.arff.gz": gzip.compress(ARFF)})
    with pytest.raises(SonemapError, match="run `sonemap fetch ismirgenre`"):
        open_corpus("ismirgenre")
    fetch.fetch("ismirgenre")
    said = capsys.readouterr().err
    assert said.index("MB") < said.index("Licence") < said.index("Cite") < said.index("100%")
    assert open_corpus("ismirgenre").feature_sets() == ["rp", "rh"]


def test_git_blob_checksums(tmp_path):
    (tmp_path / "a").write_bytes(b"test content\n")
    item = Download("a", None, "git-blob:d670460b4b4aece5915caf5c68d12f560a9fe3e4")  # the example in the Git book
    fetch._verify(tmp_path / "a", item, "a")
    (tmp_path / "a").write_bytes(b"best content\n")
    with pytest.raises(SonemapError, match="wrong checksum"):
        fetch._verify(tmp_path / "a", item, "a")


@pytest.mark.parametrize(
    ("served", "cause"),
    [(None, "404"), (ARFF.upper(), "wrong checksum"), (ARFF * 9999, "larger than")],
    ids=["dead", "changed", "huge"],
)
def test_a_bad_link_says_how_to_supply_the_file_by_hand(serve, fresh_cache, served, cause):
    file = serve("ismirgenre", {"a.rh.arff": ARFF}) / "a.rh.arff"
    file.write_bytes(served) if served else file.unlink()
    with pytest.raises(SonemapError, match=f"(?s){cause}.*by hand, put a.rh.arff in"):
        fetch.fetch("ismirgenre")
    assert not named.folder_of("ismirgenre").exists()
    (fresh_cache / "downloads/ismirgenre/a.rh.arff").write_bytes(ARFF)
    assert (fetch.fetch("ismirgenre") / "a.rh.arff").read_bytes() == ARFF


def test_a_download_resumes_and_stops_at_its_size_without_being_told_a_length(fresh_cache, monkeypatch):
    content, asked = bytes(range(256)) * 1200, []

    class Unreliable(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            asked.append(start)
            self.send_response(503 if len(asked) == 2 else 206)
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(content * 99 if "endless" in self.path else content[start : start + 100_000])

    monkeypatch.setattr(fetch, "RETRY_AFTER_S", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Unreliable) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        assert fetch._obtain(Download("a", len(content), None), address, fresh_cache).read_bytes() == content
        assert asked == [0, 100_000, 100_000, 200_000, 300_000]
        with pytest.raises(SonemapError, match="larger than"):
            fetch._obtain(Download("endless", len(content), None), address, fresh_cache)
        server.shutdown()
    assert [path.name for path in fresh_cache.iterdir()] == ["a"]


def test_magnatagatune_is_joined_unpacked_and_labelled(serve, clip, fresh_cache, monkeypatch):
    path = "f/some_band-an_album-01-a_song-30-59.mp3"
    archive = zipped({path: clip.read_bytes(), "6/x-y-02-z-0-29.mp3": b"", "../../../outside.txt": b"!"})
    clip_list = f'"title"\t"artist"\t"album"\t"mp3_path"\n"A Song"\t"Some Band"\t"Album"\t"{path}"\n"B"\t"C"\t"D"\t""\n'
    serve(
        "magnatagatune",
        {"mp3.zip.001": archive[:999], "mp3.zip.002": archive[999:], "clip_info_final.csv": clip_list.encode()},
    )
    with monkeypatch.context() as patch, pytest.raises(SonemapError, match="unpacks to"):
        patch.setattr(fetch, "MAX_BYTES", 1000)
        fetch.fetch("magnatagatune")
    folder = fetch.fetch("magnatagatune")
    corpus = open_corpus("magnatagatune", needs=[])
    assert (corpus.names.tolist(), list(corpus.skipped.values())) == (["Some Band – A Song"], ["the file is empty"])
    assert list(fresh_cache.parent.rglob("outside.txt")) == [folder / "outside.txt"]


def test_emotify_is_checked_track_by_track_and_then_serves_new_parameters(serve, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(named, "EMOTIFY_TRACKS", tmp_path / "tracks.csv")
    named.EMOTIFY_TRACKS.write_text(
        f"path,start_s,duration_s,digest,sample_key\npop/1.mp3,0.5,6,{hashlib.sha256(clip.read_bytes()).hexdigest()},a\n"
    )
    site = serve("emotify", {"emotifymusic.zip": zipped({"pop/1.mp3": b"another file"})})
    with pytest.raises(SonemapError, match=r"pop/1\.mp3 .* wrong checksum"):
        fetch.fetch("emotify", mirror=str(site))
    serve("emotify", {"emotifymusic.zip": zipped({"above/pop/1.mp3": clip.read_bytes()})})
    fetch.fetch("emotify")
    assert open_corpus("emotify", needs=[]).gaussians(ascc_gaussian(63)).shape == (1, 2, 20)


def test_a_magnatagatune_tree_gives_a_seeded_500(real_data, clip, tmp_path):
    paths = [
        line.split("\t")[1]
        for line in (real_data / "formats/magnatagatune/clip-paths-sample.tsv").read_text().splitlines()
    ]
    link_all(clip, tmp_path, paths)
    corpus = open_corpus(tmp_path)
    assert (len(corpus), corpus.sampled_from) == (500, 2000)
    assert corpus.tracks == open_corpus(tmp_path).tracks
    assert all(track.artist and not track.genre for track in corpus.tracks)
    assert len(open_corpus(tmp_path, sample=0)) == 2000
    assert len(open_corpus(real_data / "formats/magnatagatune").vectors("rp")) == 1


def test_an_ismir_2004_tree_gives_the_papers_1458_whole_tracks(real_data, tmp_path):
    lists, song = real_data / "formats/ismir2004", save_mp3(tmp_path / "a.mp3", tune(0, 40, 8000), 8000)
    link_all(
        song,
        tmp_path / "set",
        [line for line in (lists / "filenames.txt").read_text().splitlines() if line.endswith(".mp3")],
    )
    (tmp_path / "set/metadata").symlink_to(lists / "metadata")
    corpus = open_corpus(tmp_path / "set", needs=[])
    assert Counter(corpus.genres) == published_table("mayer_genres").set_index("genre").published.to_dict()
    assert (len({track.path for track in corpus.tracks}), corpus.skipped) == (1458, {})
    assert corpus.load(Feature("seconds", lambda clip: [len(clip.waveform) / 44100]))[0] == pytest.approx(40, abs=0.2)
