"""Each model beside its yardstick, in CPU time on one thread."""

import contextlib
import io
from argparse import Namespace

import av
import librosa
import numpy as np
from minisom import MiniSom
from threadpoolctl import threadpool_limits

import sonemap
from bench.generated import blend
from bench.quality import Musly, excerpt
from bench.timing import cpu_seconds, heading, row
from sonemap.corpus.analysis import analyse_track
from sonemap.corpus.collection import Corpus
from sonemap.features.feature import (
    PAPER_LEVELS,
    as_gaussians,
    ascc_gaussian,
)
from sonemap.features.table import FEATURE_SETS, PAPER_SETS
from sonemap.features.texture import texture_features
from sonemap.maps.som import place
from sonemap.playlists import best, profile
from sonemap.similarity.change import triplet_change
from sonemap.similarity.distances import kl_divergences
from sonemap.similarity.neighbours import nearest

RATE = 44100


def run(options: Namespace) -> None:
    corpus = sonemap.open_corpus(options.folder, needs=[], sample=100)
    heading("Models", "Work", "Ours", "Yardstick", "Its time", "Ratio")
    with threadpool_limits(1):
        _audio(corpus)
        _maps()
        _pairs(corpus)


def _ratio(work: str, ours: float, yardstick: str, theirs: float, unit: str = "ms") -> None:
    scale = {"ms": 1e3, "ns": 1e9}[unit]
    ratio = f"{theirs / ours:.0f} × faster" if theirs > 5 * ours else f"{ours / theirs:.2f} ×"
    row(work, f"{scale * ours:.1f} {unit}", yardstick, f"{scale * theirs:,.1f} {unit}", ratio)


def _audio(corpus: Corpus) -> None:
    track = corpus.sample(1, seed=1).tracks[0]
    path, x = corpus.root / track.file, excerpt(corpus, track)
    pressure = sonemap.scale_to_peak_level(x, peak_db_spl=80)
    features = [*map(ascc_gaussian, PAPER_LEVELS), *(FEATURE_SETS[name].feature for name in PAPER_SETS)]

    def mfcc() -> object:
        return librosa.feature.mfcc(y=x, sr=RATE, n_fft=882, hop_length=441, n_mels=53)

    def librosa_texture() -> object:
        magnitude = np.abs(librosa.stft(x, n_fft=512, hop_length=512, window="hamming"))
        power = magnitude**2
        mel = librosa.power_to_db(librosa.feature.melspectrogram(S=power, sr=RATE, n_mels=40))
        return (
            librosa.feature.spectral_centroid(S=power, sr=RATE),
            librosa.feature.spectral_rolloff(S=power, sr=RATE),
            librosa.onset.onset_strength(S=mel, sr=RATE),
            librosa.feature.rms(S=magnitude, frame_length=512),
            librosa.feature.zero_crossing_rate(x, frame_length=512, hop_length=512),
            librosa.feature.mfcc(S=mel, n_mfcc=13),
            librosa.feature.chroma_stft(S=power, sr=RATE, tuning=0.0),
        )

    def decode() -> object:
        pieces, left = [], len(x)
        with path.open("rb") as file, av.open(file) as container:
            for frame in container.decode(audio=0):
                pieces.append(frame.to_ndarray())
                if (left := left - frame.samples) <= 0:
                    break
        return np.concatenate(pieces, axis=1).mean(axis=0)

    for work, ours, yardstick, theirs in (
        (
            "Auditory spectrogram, three levels",
            lambda: sonemap.auditory_spectrogram(x, RATE, peak_db_spl=[40, 80, 120]),
            "librosa MFCC",
            mfcc,
        ),
        ("Full 2002 model", lambda: sonemap.time_varying_loudness(pressure, RATE), "librosa MFCC", mfcc),
        (
            "RP, SSD and RH",
            lambda: sonemap.rhythm_features(x, RATE),
            "librosa STFT",
            lambda: librosa.stft(x, n_fft=1024, hop_length=512),
        ),
        ("MARSYAS timbre and Chroma", lambda: texture_features(x, RATE), "librosa, one STFT", librosa_texture),
        (
            "File to three levels and five sets",
            lambda: analyse_track(path, track, features),
            "PyAV decoding",
            decode,
        ),
    ):
        our_time, their_time = cpu_seconds(ours, theirs)
        _ratio(work, our_time, yardstick, their_time)


def _maps() -> None:
    with contextlib.redirect_stdout(io.StringIO()):  # it announces that there is no GPU
        from xpysom import XPySom

    vectors, weights = blend(sonemap.open_corpus("emotify").vectors("rp"), 1458), {}

    def ours() -> None:
        weights["ours"] = sonemap.train_som(vectors, (20, 14)).weights

    def minisom() -> None:
        som = MiniSom(
            20, 14, 1440, sigma=5, learning_rate=0.5, sigma_decay_function="linear_decay_to_one", random_seed=0
        )
        som.random_weights_init(vectors)
        som.train(vectors, 5 * len(vectors), random_order=True)
        weights["MiniSom"] = som.get_weights()

    def xpysom() -> None:
        som = XPySom(20, 14, 1440, sigma=5, random_seed=0, xp=np)
        som.random_weights_init(vectors)
        som.train(vectors, 20)
        weights["XPySom"] = som.get_weights()

    def errors(name: str) -> str:
        som = place(weights[name], vectors)
        return f"(QE {som.quantisation_error:.3f}, TE {100 * som.topographic_error:.1f} %)"

    (our_time,) = cpu_seconds(ours)
    for name, peer in (("MiniSom", minisom), ("XPySom", xpysom)):
        (their_time,) = cpu_seconds(peer, repeats=1)
        _ratio(
            f"Batch SOM, 1458 × 1440 {errors('ours')}",
            our_time,
            f"{name} {errors(name)}",
            their_time,
        )


def _pairs(corpus: Corpus, n: int = 25_000) -> None:
    emotify, clips = sonemap.open_corpus("emotify"), [excerpt(corpus, track) for track in corpus.tracks]
    quiet, loud = (as_gaussians(blend(emotify.load(ascc_gaussian(level)), n)) for level in (40, 80))
    profiles = blend(profile.at_level(emotify.load, 80), n)
    for method, distances, peer in (
        ("paper", lambda: kl_divergences(loud), "mandelellis"),
        ("best", lambda: best.profile_distances(profiles), "timbre"),
    ):
        musly = Musly(clips, peer)
        ours, theirs = cpu_seconds(lambda d=distances: nearest(d(), 24), musly.matrix, repeats=2)
        work = f"24 neighbours of 25,000, `{method}`, per pair"
        _ratio(work, ours / n**2, f"musly `{peer}`", theirs / len(clips) ** 2, "ns")
    (seconds,) = cpu_seconds(
        lambda: triplet_change(kl_divergences(quiet[:5000]), kl_divergences(loud[:5000])), repeats=1
    )
    row("Exact triplet change, 5,000 tracks", f"{seconds:.1f} s", "", "", "")
