"""A folder with every kind of trouble in it."""

import os
import shutil

import numpy as np

from signals import HOSTILE_TITLE, ODD_NAMES, RATE, save, save_mp3, tune

SKIPPED = {
    "bad/empty.mp3": "empty",
    "bad/page.mp3": "not audio",
    "bad/header only.wav": "no audio",
    "bad/protected.m4p": "DRM",
    "bad/nan.wav": "not finite",
    "bad/silent.wav": "silent",
    "bad/short.wav": "too short",
    "bad/dangling.mp3": "cannot be read",
    "bad/pipe.mp3": "not a regular file",
}
WARNED = {
    "worn/cut.mp3": "cut short",
    "worn/junk.mp3": "damaged",
    "worn/phase.wav": "opposite phase",
    "worn/changes.mp3": "format changes",
}
GOOD = [
    "gap.wav",
    "twice/1.flac",
    "twice/2.flac",
    "...And More/Song.WMA",
    "mix.mp3",
    "8k.au",
    "surround.wav",
    *ODD_NAMES,
]


def fill(folder):
    """Write the files. Those of `GOOD` and `WARNED` are usable, and any others not in `SKIPPED` are clutter."""
    for at, name in enumerate(ODD_NAMES):
        save(folder / name, tune(at), tags={"title": HOSTILE_TITLE, "genre": "夜 $5 <b>$"} if at == 0 else {})
    save(folder / "gap.wav", np.concatenate([tune(20, 4), np.zeros(3 * RATE), tune(20, 4)]))
    shutil.copy(save(folder / "twice/1.flac", tune(21), codec="flac", form="flac"), folder / "twice/2.flac")
    save(folder / "...And More/Song.WMA", tune(22), codec="wmav2", form="asf")
    save(folder / "8k.au", tune(23, rate=8000), 8000, codec="pcm_s16be", form="au")
    save(folder / "surround.wav", [tune(24, rate=96000)] * 6, 96000, codec="pcm_s24le")
    bare = {"options": {"write_xing": "0", "id3v2_version": "0"}}
    piece = save_mp3(folder / "mix.mp3", tune(25, 10, 8000), 8000, **bare).read_bytes()
    (folder / "mix.mp3").write_bytes(piece * 720)

    whole = save_mp3(folder / "worn/cut.mp3", tune(26, 20)).read_bytes()
    (folder / "worn/cut.mp3").write_bytes(whole[: len(whole) // 2])
    (folder / "worn/junk.mp3").write_bytes(whole[:50_000] + np.random.default_rng(0).bytes(9000) + whole[50_000:])
    (folder / "worn/changes.mp3").write_bytes(
        save_mp3(folder / "worn/changes.mp3", tune(27), **bare).read_bytes() + piece
    )
    save(folder / "worn/phase.wav", [tune(28), -tune(28)])

    bad = folder / "bad"
    save(bad / "silent.wav", np.zeros(7 * RATE))
    save(bad / "nan.wav", np.where(np.arange(7 * RATE) == 999, np.nan, tune(29)), codec="pcm_f32le")
    (bad / "header only.wav").write_bytes(
        save(bad / "short.wav", tune(30, 5.8)).read_bytes().partition(b"data")[0] + b"data\0\0\1\0"
    )
    (bad / "empty.mp3").touch()
    (bad / "page.mp3").write_text("<!doctype html><html><body>404 Not Found</body></html>" * 99)
    protected = save(bad / "protected.m4p", tune(31), codec="aac", form="ipod")
    protected.write_bytes(protected.read_bytes().replace(b"mp4a", b"drms"))
    (bad / "dangling.mp3").symlink_to("nowhere.mp3")
    os.mkfifo(bad / "pipe.mp3")

    for name in ("cover.jpg", "album.cue", ".DS_Store", "._song.mp3"):
        (folder / name).write_bytes(b"\0\5\26\7")
    for link, target in (("bad/loop", ".."), ("up", ".."), ("self.mp3", "self.mp3"), ("also", "twice")):
        (folder / link).symlink_to(target)
    return folder
