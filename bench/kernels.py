"""Each compiled kernel beside its plain form, in CPU time on one thread.

A row times a public function twice: as it is, and with the plain form put in the kernel's place. A kernel earns its
place if the plain form would add about five seconds or more to the job named.
"""

from argparse import Namespace
from collections.abc import Callable
from types import ModuleType
from unittest.mock import patch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

import sonemap
from bench.generated import blend
from bench.timing import cpu_seconds, heading, row
from sonemap.features import texture
from sonemap.features.feature import ascc_gaussian
from sonemap.hearing import excitation, specific
from sonemap.intervals import Resampling
from sonemap.similarity import change, neighbours
from sonemap.similarity.distances import kl_divergences
from sonemap.synthetic import piece

RATE = 44100
TRACKS = (400, "400 clips of 30 s")
LEVELS = (4000, "400 clips of 30 s, at 30 levels")  # `make figures` hears a clip in 31 ways


def run(options: Namespace) -> None:
    heading("Kernels", "Work", "Kernels", "With them", "Plain", "Job", "Extra wait")
    with threadpool_limits(1):
        _audio()
        _pairs()


def _compare(work: str, call: Callable, job: tuple[int, str], module: ModuleType, **plain_forms: Callable) -> None:
    def plainly() -> None:
        with patch.multiple(module, **plain_forms):
            call()

    ours, plain = cpu_seconds(call, plainly, repeats=2)
    n_calls, job_name = job
    names = ", ".join(f"`{name}`" for name in plain_forms)
    row(work, names, f"{1e3 * ours:.1f} ms", f"{1e3 * plain:.1f} ms", job_name, f"{n_calls * (plain - ours):.1f} s")


def _audio() -> None:
    clip = piece(0, 120, "guitar", duration_s=30)

    def hear() -> object:
        return sonemap.auditory_spectrogram(clip, RATE, peak_db_spl=[40, 80, 120])

    def timbre() -> object:
        return texture.texture_features(clip, RATE)

    _compare(
        "Excitation, 3 levels", hear, LEVELS, excitation, _slope_factor=slope_factor, _add_lower_skirts=add_lower_skirts
    )
    _compare("Specific loudness, 3 levels", hear, LEVELS, specific, _compress=compress)
    _compare("Texture", timbre, TRACKS, texture, _window=window_frames, _describe=describe, _running=running)


def _pairs() -> None:
    corpus = sonemap.open_corpus("emotify")
    gaussians = corpus.gaussians(ascc_gaussian(80))
    loud = kl_divergences(gaussians)
    many = kl_divergences(blend(gaussians.reshape(len(corpus), -1), 5000).reshape(5000, 2, -1))
    these, those = many.subset(np.arange(1250)), many.subset(np.arange(1250, 2500))
    resampling = Resampling(corpus.artists)

    def triplets() -> object:
        return change.triplet_change(these, those)

    def halves() -> object:
        return neighbours.nearest_resampled(loud, 10, resampling)

    def lists() -> object:
        return neighbours.nearest(many, 24)

    _compare(
        "Triplets of 1,250",
        triplets,
        (64, "5,000 tracks (64 × the triplets)"),
        change,
        _count_unchanged=count_unchanged,
    )
    _compare("Playlists in halves", halves, (300, "300 distances"), neighbours, _first_in_own_half=first_in_own_half)
    _compare("Neighbours of 5,000", lists, (100, "50,000 tracks (100 × the pairs)"), neighbours, _offer=offer)


def slope_factor(per_erb, per_db):
    return 1 - per_db * (10 * np.log10(np.maximum(per_erb, 1e-10)) - 51)


def add_lower_skirts(out, power, factor, u51, least_factor, terms):
    for i, distances in enumerate(u51):
        below = np.count_nonzero(distances)
        u = np.minimum(distances[:below, None] * np.maximum(factor[:below], least_factor[i]), 50)
        passed = power[:below] * np.exp(-u)
        out[:, i] += terms[i, :, :below, 0] @ passed + terms[i, :, :below, 1] @ (passed * u)


def compress(e, thresholds, gains, offsets, exponents, threshold, knee):
    t, g, a, alpha = (values[:, None] for values in (thresholds, gains, offsets, exponents))
    compressed = a**alpha * np.expm1(alpha * np.log1p(g * e / a)) * np.minimum(2 * e / (e + t), 1) ** 1.5
    return specific.C * np.where(e > knee, (e / 1.0707) ** 0.2, compressed)


def window_frames(out, windowed, samples, window):
    samples = samples[: len(out) * len(window)].astype(float)
    frames = np.pad(samples, (0, -len(samples) % len(window))).reshape(len(out), -1)
    windowed[: len(out)] = frames * window
    out[:, 0] = (1 + (frames[:, 1:] * frames[:, :-1] < 0).sum(axis=1)) / len(window)
    out[:, 17] = np.sqrt(np.vecdot(frames, frames) / len(window))


def describe(out, power, previous):
    n_bins, total = power.shape[1], power.sum(axis=1)
    out[:, 1] = power @ np.arange(n_bins) / (n_bins * total)
    reached = (power.cumsum(axis=1) < 0.9 * total[:, None]).sum(axis=1)
    out[:, 2] = np.where(reached > 2, (reached - 1) / n_bins, 1)
    logs = np.log(power[:, 1:] + np.finfo(float).tiny)
    steps = np.diff(logs, axis=0, prepend=previous[None, 1:]) ** 2
    out[:, 3] = steps.sum(axis=1) / (n_bins * steps.max(axis=1))
    previous[1:] = logs[-1]


def running(padded):
    windows = sliding_window_view(padded, texture.TEXTURE_FRAMES, axis=1)
    return np.stack([windows.mean(axis=-1), windows.std(axis=-1)])


def count_unchanged(a, b):
    unchanged = 0
    for i in range(len(a)):
        later = slice(i + 1, None)
        beyond_in_a = (a[i] > a[i, later, None]) & (a[later] > a[later, i, None])
        beyond_in_b = (b[i] > b[i, later, None]) & (b[later] > b[later, i, None])
        unchanged += np.count_nonzero(beyond_in_a & beyond_in_b)
    return unchanged


def first_in_own_half(rankings, in_first_half, groups, n):
    found = np.full((len(in_first_half), len(rankings), n), -1, np.int32)
    other_group = groups[rankings] != groups[:, None]
    for split, half in enumerate(in_first_half):
        allowed = other_group & (half[rankings] == half[:, None])
        places = allowed.cumsum(axis=1)
        tracks, ranks = np.nonzero(allowed & (places <= n))
        found[split, tracks, places[tracks, ranks] - 1] = rankings[tracks, ranks]
    return found


def offer(tile, top, side, groups, best, found, worst):
    rows, columns = top + np.arange(tile.shape[0]), side + np.arange(tile.shape[1])
    tile = np.where(groups[rows, None] == groups[columns], np.inf, tile)
    _merge(tile, rows, columns, best, found)
    if top != side:
        _merge(tile.T, columns, rows, best, found)


def _merge(tile, rows, columns, best, found):
    values = np.hstack([best[rows], tile])
    tracks = np.hstack([found[rows], np.broadcast_to(columns, tile.shape)])
    kept = np.argpartition(values, best.shape[1] - 1)[:, : best.shape[1]]
    kept = np.take_along_axis(kept, np.argsort(np.take_along_axis(values, kept, 1)), 1)
    best[rows], found[rows] = np.take_along_axis(values, kept, 1), np.take_along_axis(tracks, kept, 1)
