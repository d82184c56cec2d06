"""Playlists, handed to VLC, mpv and MPD. Each plays to a file, so the tests can tell what was heard."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from signals import RATE, cue_sheet, save, save_flac, tune
from sonemap import Track
from sonemap.corpus.track import CuePart
from sonemap.errors import SonemapError
from sonemap.playlists.players import Library, entry

NAMES = ["C# minor", "Why?", "100% [live] %20", "#1", "Été 夜, 'x'", "Op1:Allegro", "-intro", "a/plain"]


def needs(player):
    return pytest.param(player, marks=pytest.mark.skipif(not shutil.which(player), reason=f"needs {player}"))


PLAYERS = [needs(player) for player in ("vlc", "mpv", "mpd")]


@pytest.fixture(scope="module")
def home():
    """A folder that anyone may use, since VLC will not run as root."""
    usual_mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        yield Path(folder).resolve()
    os.umask(usual_mask)


def marked(number, seconds):
    """Return a tune over a steady tone, whose pitch tells which track it is."""
    tone = np.sin(2 * np.pi * (6000 + 100 * number) * np.arange(seconds * RATE) / RATE)
    return np.resize(tune(number, 10), len(tone)) + 0.05 * tone


def tracks_heard(samples):
    """Return the number of each `marked` track in turn, with its seconds."""
    halves = samples[: len(samples) // (RATE // 2) * (RATE // 2)].reshape(-1, RATE // 2)
    numbers = np.array([np.abs(np.fft.rfft(half))[3000:6000:50].argmax() for half in halves])
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers)) + 1)
    return [(int(run[0]), len(run) / 2) for run in runs]


@contextmanager
def mpd(music, home):
    """Run a server that listens only on a socket of its own, and give a function that runs mpc on it."""
    folder = Path(tempfile.mkdtemp(dir=home))
    settings = {"music_directory": music, "playlist_directory": home, "db_file": folder / "db"}
    settings |= {"bind_to_address": folder / "socket", "zeroconf_enabled": "no"}
    output = f'type "pipe"\nname "file"\nformat "{RATE}:16:1"\ncommand "cat >> {home / "heard"}"'
    lines = [f'{name} "{value}"' for name, value in settings.items()]
    (folder / "conf").write_text("\n".join([*lines, "audio_output {", output, "}", ""]))

    def mpc(*arguments, text=None):
        command = ["mpc", "--host", folder / "socket", *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=True, timeout=300).stdout

    with subprocess.Popen(["mpd", "--no-daemon", folder / "conf"], stderr=subprocess.DEVNULL) as server:
        try:
            while not (folder / "socket").exists():
                assert server.poll() is None
                time.sleep(0.05)
            mpc("update", "--wait")
            yield mpc
            mpc("play")
            while "[playing]" in mpc("status"):
                time.sleep(0.05)
        finally:
            server.terminate()


def play(player, playlist, music, home):
    """Play a list through, and return `tracks_heard`."""
    heard, run = home / "heard", {"check": True, "capture_output": True, "stdin": subprocess.DEVNULL, "timeout": 600}
    heard.unlink(missing_ok=True)
    if player == "mpd":
        with mpd(music, home) as mpc:
            mpc("load", playlist.stem)
    elif player == "mpv":
        pcm = [f"--ao-pcm-file={heard}", "--ao-pcm-append=yes", "--ao-pcm-waveheader=no", "--audio-format=s16"]
        form = [f"--audio-samplerate={RATE}", "--audio-channels=mono"]
        subprocess.run(["mpv", "--no-config", "--ao=pcm", *pcm, *form, playlist], cwd=playlist.parent, **run)
    else:
        pcm = f"#transcode{{acodec=s16l,channels=1,samplerate={RATE}}}:std{{access=file{{append}},mux=raw,dst={heard}}}"
        offline = ["--no-metadata-network-access", "--no-auto-preparse", "--no-lua", "--no-dbus", "--ignore-config"]
        command = ["vlc", "--intf=dummy", "--play-and-exit", *offline, "--sout", pcm, playlist]
        subprocess.run(command, user=None if os.geteuid() else 65534, env=os.environ | {"HOME": str(home)}, **run)
    return tracks_heard(np.fromfile(heard, "<i2"))


def expected(playlist):
    """Each title here is the track's number."""
    entries = re.findall(r"#EXTINF:(\d+),(?:.* – )?(\d+)\n", playlist.read_text(encoding="utf-8"))
    return [(int(title), pytest.approx(int(seconds), abs=1)) for seconds, title in entries]


@pytest.fixture(scope="module")
def music(home):
    folder = home / "My #1 music"
    for number, name in enumerate(NAMES):
        save_flac(folder / f"{name}.flac", marked(number, 7 + number), tags={"title": str(number)})
    save_flac(folder / "Live?/100% live.flac", np.concatenate([marked(number, 8) for number in (20, 21, 22)]))
    (folder / "Live?/100% live.cue").write_text(cue_sheet("100% live.flac", {"20": 0, "21": 8, "22": 16}))
    return folder


EVERYTHING = ["--seed", "a/plain.flac", "--with-seeds", "-n", 20, "--per-artist", 0]


@pytest.mark.parametrize("paths", ["absolute", "relative", "prefix"])
@pytest.mark.parametrize("player", PLAYERS)
def test_every_entry_plays_in_order_for_its_stated_time(sonemap, music, home, player, paths):
    playlist, seen, options = home / "list.m3u", music, {"absolute": [], "relative": ["--relative"]}.get(paths)
    if paths == "prefix":
        seen = shutil.copytree(music, home / f"{player}'s 100% view")
        options = ["--prefix", seen]
    sonemap("playlist", music, *EVERYTHING, "--out", playlist, "--player", player, *options)
    assert (str(music).rpartition(" ")[2] + "/" in playlist.read_text()) == (
        paths != "prefix" and (player, paths) != ("mpd", "relative")
    )
    assert len(expected(playlist)) == 11
    assert play(player, playlist, seen, home) == expected(playlist)


@pytest.mark.parametrize("player", PLAYERS[:2])
def test_the_default_suits_vlc_and_mpv_and_says_where_it_does_not(sonemap, music, home, player):
    command = ["playlist", music, *EVERYTHING, "--out", home / "default.m3u8"]
    assert "Add --player for mpv or mpd" in sonemap(*command).stderr
    assert "Add --player for mpd" in sonemap(*command, "--exclude-artist", "Band D").stderr
    assert play(player, home / "default.m3u8", music, home) == expected(home / "default.m3u8")


@pytest.mark.skipif(not shutil.which("mpd"), reason="needs mpd")
@pytest.mark.parametrize("options", [[], ["--relative"]])
def test_a_list_piped_into_mpc_add(sonemap, music, home, options):
    paths = [
        line.rsplit("  ", 1)[1] for line in map(str.strip, sonemap("playlist", music, *EVERYTHING).stdout.splitlines())
    ]
    with mpd(music, home) as mpc:
        mpc("add", text=sonemap("playlist", music, *EVERYTHING, "--out", "-", *options).stdout)
        assert mpc("playlist", "--format", "%file%").splitlines() == paths[1:]


@pytest.mark.parametrize(("player", "cause"), [("mpd", "MPD needs a .cue file"), ("vlc", "only from an M3U file")])
def test_tracks_that_a_player_cannot_open_are_left_out_and_named(sonemap, tmp_path, player, cause):
    for number in (0, 1):
        save_flac(tmp_path / f"{number}.flac", tune(number))
    save_flac(tmp_path / "disc.flac", np.concatenate([tune(2), tune(3)]))
    (tmp_path / "disc.cue").write_text(cue_sheet("disc.wav", {"A": 0, "B": 7}))
    result = sonemap("playlist", tmp_path, "--seed", "0.flac", "--relative", "--out", "-", "--player", player)
    assert result.stdout == "1.flac\n"
    assert re.search(f"Left out disc.flac: .*{cause}", result.stderr)


@pytest.mark.parametrize(
    ("prefix", "player", "location"),
    [
        ("/mnt/music/", "mpd", "/mnt/music/a/C# é.flac"),
        ("", "mpd", "a/C# é.flac"),
        ("/", "mpv", "/a/C# é.flac"),
        ("smb://nas/music", "vlc", "smb://nas/music/a/C%23%20%C3%A9.flac"),
        ("D:\\Music\\", "mpv", "D:\\Music\\a\\C# é.flac"),
        ("D:\\Music", "vlc", "file:///D:/Music/a/C%23%20%C3%A9.flac"),
        ("\\\\nas\\music", "vlc", "file://nas/music/a/C%23%20%C3%A9.flac"),
    ],
)
def test_a_prefix_of_each_kind(prefix, player, location):
    assert entry(Track("a/C# é.flac"), Library(Path("/music"), prefix), player) == [location]


@pytest.mark.parametrize(
    "track", [Track("a\n#EXTVLCOPT:x.mp3"), Track("a\n.cue/track0001", cue=CuePart("a\n.flac", 0))]
)
def test_a_line_break_in_a_name_starts_no_line(track):
    for player in ("vlc", "mpv"):
        assert "\n" not in "".join(entry(track, Library(Path("/music")), player))
    with pytest.raises(SonemapError, match="line break"):
        entry(track, Library(Path("/music")), "mpd")


@pytest.fixture(scope="module")
def full_albums(home):
    """Two hours in six formats: three albums, a compilation, a cue album, and two works with the same movements."""
    folder, numbers = home / "albums", iter(range(60))
    lengths_s = iter(np.random.default_rng(0).integers(170, 290, 60).tolist())
    for album, suffix, form, codec in [
        ("One", "flac", "flac", "flac"),
        ("Two", "mp3", "mp3", "libmp3lame"),
        ("Three", "m4a", "ipod", "alac"),
        ("Compilation", "wav", "wav", "pcm_s16le"),
        ("Quartet in C# minor", "wv", "wv", "wavpack"),
        ("Quartet in F", "aiff", "aiff", "pcm_s16be"),
    ]:
        for place in range(4):
            number, artist = next(numbers), f"Guest {place}" if album == "Compilation" else album.split()[0]
            tags = {"artist": artist, "album": album, "title": str(number)}
            path = folder / album / f"{place}.{suffix}"
            save(path, marked(number, next(lengths_s)), codec=codec, form=form, tags=tags)
    live = {next(numbers): next(lengths_s) for _ in range(6)}
    save_flac(folder / "Live/disc.flac", np.concatenate([marked(*track).astype(np.float32) for track in live.items()]))
    starts_s = np.cumsum([0, *live.values()]).tolist()
    (folder / "Live/disc.cue").write_text(cue_sheet("disc.flac", dict(zip(live, starts_s, strict=False))))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("player", PLAYERS)
def test_45_quiet_minutes_from_full_albums_play_through(sonemap, full_albums, home, player):
    playlist, options = home / "evening.m3u", ["--level", 45, "--minutes", 45, "--smooth", "--player", player]
    sonemap("playlist", full_albums, "--seed", "album:Two", *options, "--out", playlist)
    heard = play(player, playlist, full_albums, home)
    if (
        player == "vlc"
    ):  # it seeks to a little before a cue track, and drops that when it plays but not when it converts
        heard = [(number, seconds) for number, seconds in heard if seconds > 10]
    assert heard == expected(playlist)
    assert sum(seconds for _, seconds in heard) == pytest.approx(45 * 60, abs=90)
    assert {number // 8 for number, _ in heard} == {0, 1, 2, 3}  # albums, compilation, quartets and the cue album
