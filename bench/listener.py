"""What a listener waits for, beside the programs that do the same: a first scan, loading a file, and its loudness."""

import os
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import av
import bliss_audio
import mosqito
import numpy as np
import pymusly
import soundfile
from threadpoolctl import threadpool_limits

import sonemap
from bench.quality import RATE, excerpt
from bench.timing import cpu_seconds, heading, row
from bench.wide import write_repeated
from sonemap import meter
from sonemap.corpus import analysis, survey
from sonemap.corpus.workers import ONE_THREAD
from sonemap.playlists.loudness import DYNAMICS
from sonemap.playlists.profile import features_for
from sonemap.waveform import resample

BLISS = "import sys, bliss_audio; bliss_audio.Song(sys.argv[1])"
PHONOMETRY_S = 2  # of audio; it is too slow to be given a minute, and its time grows in proportion
PHONOMETRY = """
import sys, time, numpy
from phonometry.psychoacoustics import loudness_moore_glasberg_time
pressure = numpy.load(sys.argv[1])
loudness_moore_glasberg_time(pressure[:4800], 48000)
began = time.process_time()
loudness_moore_glasberg_time(pressure, 48000)
print(time.process_time() - began)
"""


@threadpool_limits.wrap(1)
def run(options: Namespace) -> None:
    corpus = sonemap.open_corpus(options.folder, needs=[], sample=8)
    clips = [excerpt(corpus, track) for track in corpus.tracks]
    heading("Beside the peers, in CPU time with that of child processes", "Work", "Ours", "Peer", "Its time", "Ratio")
    _scans(corpus.root / corpus.tracks[0].file, np.concatenate(clips), options.scratch)
    _loudness(np.concatenate(clips[:2]), options)


def _compare(work: str, ours: float, peer: str, theirs: float) -> None:
    ratio = f"{theirs / ours:.1f} × faster" if theirs > ours else f"{ours / theirs:.2f} × slower"
    row(work, f"{1000 * ours:,.0f} ms", peer, f"{1000 * theirs:,.0f} ms", ratio)


def _first_scan(path: Path, level_db_spl: float) -> Callable[[], object]:
    """Return all that a worker does for a new file."""
    (track,) = (one for one in sonemap.open_corpus(path.parent, needs=[]).tracks if one.path == path.name)

    def scan() -> object:
        survey._digest.cache_clear()
        return survey.survey(path, "", ""), analysis.analyse_track(path, track, [*features_for(level_db_spl), DYNAMICS])

    return scan


def _scans(clip: Path, four_minutes: np.ndarray, scratch: Path) -> None:
    musly = pymusly.MuslyJukebox(method="timbre")

    def decode() -> np.ndarray:
        with clip.open("rb") as file, av.open(file) as container:
            return np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)]).mean(axis=0)

    peers: dict[str, Callable[[], object]] = {
        "musly on audio that PyAV decodes": lambda: musly.track_from_audiodata(resample(decode(), RATE, 22050).tolist())
    }
    if shutil.which("ffmpeg"):
        peers["pymusly `track_from_audiofile`, which runs ffmpeg"] = lambda: musly.track_from_audiofile(
            str(clip), 30, -48
        )
    for level in (80, 45):
        ours, *theirs = cpu_seconds(_first_scan(clip, level), *peers.values())
        for peer, seconds in zip(peers, theirs, strict=True):
            _compare(f"First scan for {level} dB, 30 s MP3", ours, peer, seconds)

    ours, bare = cpu_seconds(lambda: sonemap.load_audio(clip), decode)
    _compare("`load_audio`, 30 s MP3", ours, "bare PyAV decoding", bare)

    if subprocess.run([sys.executable, "-c", BLISS, clip], capture_output=True).returncode:
        print("bliss-audio is left out: its wheel does not run on this processor.")
        return
    for suffix, codec in (("mp3", "libmp3lame"), ("flac", "flac")):
        write_repeated(path := scratch / f"four minutes {suffix}/a.{suffix}", four_minutes, codec, RATE, 240)
        ours, bliss = cpu_seconds(_first_scan(path, 80), lambda path=path: bliss_audio.Song(str(path)), repeats=5)
        _compare(f"First scan for 80 dB, four-minute {suffix.upper()}", ours, "bliss-audio", bliss)


def _loudness(minute: np.ndarray, options: Namespace) -> None:
    """Both peers get the rate that MoSQITo needs, and one channel, as it takes no more."""
    samples, work = resample(minute, RATE, 48000), "`sonemap loudness`, one minute"
    soundfile.write(path := options.scratch / "minute.wav", samples, 48000, "FLOAT")
    pressure = sonemap.calibrate(samples, rms_db_spl=70).astype(float)
    (ours,) = cpu_seconds(lambda: meter.measure(path, "free", None, rms=70), repeats=3)
    mosqito.loudness_zwtv(pressure[:48000], 48000)
    (theirs,) = cpu_seconds(lambda: mosqito.loudness_zwtv(pressure, 48000), repeats=1, warm_up=False)
    _compare(work, ours, "MoSQITo `loudness_zwtv` (ISO 532-1)", theirs)

    np.save(options.scratch / "pressure.npy", pressure[: PHONOMETRY_S * 48000])
    command = [options.phonometry or sys.executable, "-c", PHONOMETRY, options.scratch / "pressure.npy"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if result.returncode:
        print("phonometry is left out. It needs Python 3.13: give one that has it as --phonometry.")
    else:
        _compare(
            work,
            ours,
            f"phonometry (ISO 532-3), scaled from {PHONOMETRY_S} s",
            float(result.stdout) * 60 / PHONOMETRY_S,
        )
