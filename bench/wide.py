"""Every public function and command on inputs of other shapes than the ones that they were tuned on."""

import shutil
import timeit
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

import sonemap as library
from bench.generated import blend, make_corpus
from bench.quality import excerpt
from bench.timing import cost, cpu_seconds, heading, row, sonemap
from sonemap.waveform import resample


def run(options: Namespace) -> None:
    corpus = library.open_corpus(options.folder, needs=[], sample=10)
    x = excerpt(corpus, corpus.tracks[0])
    with threadpool_limits(1):
        _functions(x)

    scratch, few = options.scratch, options.scratch / "ten"
    few.mkdir()
    for at, track in enumerate(corpus.tracks):
        (few / f"{at}{Path(track.path).suffix}").symlink_to(corpus.root / track.path)
    heading("Analysis from an empty store", "Input", "Cost")
    for run_number in ("first run ever, with compiling", "later run"):
        cache, compiled = scratch / run_number, str(scratch / "numba")
        row(f"10 tracks, {run_number}", cost(*sonemap("analyse", few, cache=cache, NUMBA_CACHE_DIR=compiled)))
    for name, codec, suffix, rate, seconds in (
        ("One 6 s clip, WAV", "pcm_s16le", "wav", 44100, 6),
        ("One 5-minute FLAC at 96 kHz", "flac", "flac", 96000, 300),
        ("One two-hour MP3", "libmp3lame", "mp3", 44100, 7200),
    ):
        write_repeated(scratch / suffix / f"a.{suffix}", x, codec, rate, seconds)
        row(name, cost(*sonemap("analyse", scratch / suffix)))
    heading("`sonemap loudness`, in stereo", "Input", "Printing", "With `--out a.csv`")
    for minutes in (1, 10):
        write_repeated(path := scratch / f"{minutes} min/a.flac", x, "flac", 44100, 60 * minutes, delay=1)
        command = ["loudness", path, "--rms", 70]
        row(f"{minutes} min", cost(*sonemap(*command)), cost(*sonemap(*command, "--out", scratch / "a.csv")))

    heading("Other commands, once analysed", "Command", "10 tracks", "5,000 tracks (generated)")
    many = make_corpus(scratch / "many", scratch / "later run", 5000)
    for words in (
        "features --set rp --out a.csv",
        "features --set rp --out a.npz",
        "distances --out a.csv",
        "explore --out a.html",
    ):
        command, *rest, out = words.split()
        row(f"`{words}`", *(cost(*sonemap(command, music, *rest, scratch / out, cache=cache)) for music in (few, many)))
    if chromium := shutil.which("chromium") or shutil.which("google-chrome"):
        row("Opening that page in Chromium", "", f"{_opening_seconds(scratch / 'a.html', chromium):.2f} s")


def _opening_seconds(path: Path, chromium: str) -> float:
    """Return the time from asking for the explorer page to the frame after its maps are drawn."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.goto(path.as_uri())
        page.wait_for_selector("svg.map *")
        return page.evaluate("new Promise(requestAnimationFrame).then(() => performance.now())") / 1000


def _functions(x: np.ndarray) -> None:
    inputs = {"6 s": (x[: 6 * 44100], 44100), "30 s": (x, 44100), "10 min": (np.tile(x, 20), 44100)}
    inputs |= {f"30 s at {rate // 1000} kHz": (resample(x, 44100, rate), rate) for rate in (48000, 96000)}
    functions: dict[str, Callable] = {
        "auditory_spectrogram": partial(library.auditory_spectrogram, peak_db_spl=[40, 80, 120]),
        "time_varying_loudness": library.time_varying_loudness,
        "rhythm_features": library.rhythm_features,
        "beat_features": library.beat_features,
        "pitch_features": library.pitch_features,
        'feature_vector("marsyas")': partial(library.feature_vector, "marsyas"),
    }
    heading("Functions, in CPU milliseconds for each second of audio", "Function", *inputs)
    for name, function in functions.items():
        each = (cpu_seconds(partial(function, w, rate), repeats=1)[0] * rate / len(w) for w, rate in inputs.values())
        row(f"`{name}`", *(f"{1000 * seconds:.2f}" for seconds in each))

    sizes, real = (10, 400, 4000, 25_000), library.open_corpus("emotify").vectors("rp")
    heading("`train_som` on RP at the default size", "Tracks", *(f"{n:,}" for n in sizes))
    trainings = [partial(library.train_som, blend(real, n)) for n in sizes]
    row("CPU seconds, one thread", *(f"{seconds:.3f}" for seconds in cpu_seconds(*trainings, repeats=1)))
    with threadpool_limits(2):
        row("Wall seconds, two cores", *(f"{min(timeit.repeat(train, number=1, repeat=2)):.3f}" for train in trainings))


def write_repeated(path: Path, x: np.ndarray, codec: str, rate: int, seconds: int, delay: int = 0) -> None:
    """Write `x` over and over, with the right channel `delay` samples late.

    MP3 is encoded once and its bytes repeated.
    """
    path.parent.mkdir()
    copies = round(seconds * 44100 / len(x)) if path.suffix == ".mp3" else 1
    samples = np.resize(resample(x, 44100, rate), seconds // copies * rate)
    stereo = np.stack([samples, np.roll(samples, delay)])
    with av.open(str(path), "w", options={"write_xing": "0", "id3v2_version": "0"} if copies > 1 else {}) as container:
        stream = container.add_stream(codec, rate=rate, layout="stereo")
        for start in range(0, len(samples), 4096):
            frame = av.AudioFrame.from_ndarray(stereo[:, start : start + 4096].copy(), "fltp", "stereo")
            frame.sample_rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    path.write_bytes(path.read_bytes() * copies)
