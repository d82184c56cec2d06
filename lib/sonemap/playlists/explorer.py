"""The explorer page: gathering the maps and playlists that it shows."""

import base64
import os
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import Track, printable
from sonemap.display import colours
from sonemap.display.pages import render
from sonemap.features.feature import PAPER_LEVELS, as_vectors, ascc_gaussian
from sonemap.features.scaling import scale
from sonemap.features.table import DESCRIPTIONS, title
from sonemap.hearing import THRESHOLD
from sonemap.hearing.scales import cam_to_hz
from sonemap.hearing.spectrogram import CAMS
from sonemap.io.output import replacing
from sonemap.maps import shifts, views
from sonemap.maps.som import default_shape, train_som
from sonemap.playlists import spectra
from sonemap.playlists.profile import PROFILE
from sonemap.playlists.recommender import Recommender
from sonemap.playlists.rules import near
from sonemap.playlists.search import PLAIN_LETTERS

MAX_TRACKS = 5000
N_SONGS, N_OTHER_SEEDS, MAX_CLUSTERS = 10, 3, 8


def write_explorer(corpus: Corpus, path: str | Path) -> None:
    """Write a page on which to compare the corpus's maps, and listen to them.

    Parameters
    ----------
    corpus : Corpus
    path : str or Path
        The HTML file. It finds the audio by a relative path.
    """
    with replacing(Path(path)) as file:
        file.write(explorer_page(corpus, Path(path)))


def explorer_page(corpus: Corpus, path: Path) -> str:
    """Return the page for a corpus, or a seeded sample of 5000 of its tracks, as it would lie at `path`."""
    corpus = corpus.sample(MAX_TRACKS)
    tracks, key = corpus.tracks, colours.genre_key(corpus.genres)
    data = {
        "names": corpus.names.tolist(),
        "albums": [printable(track.album) for track in tracks],
        "genres": [printable(", ".join(track.every("genre"))) for track in tracks],
        "paths": [_address(track.path) for track in tracks],
        "fingerprint": f"{zlib.crc32(ascii(corpus.paths).encode()):x}",
        "lengths": [track.length_s and round(track.length_s, 3) for track in tracks],
        "excerpts": [_excerpt_s(track) for track in tracks],
        "cues": {at: {"file": _address(t.cue.file), "from": t.cue.from_s} for at, t in enumerate(tracks) if t.cue},
        "audio": _ways_to(corpus.root, path) if corpus.has_audio else None,
        "key": {"codes": key.codes.tolist(), "labels": key.labels, "colours": list(map(colours.themed, key.colours))},
        "shiftColours": {kind: colours.themed(colour) for kind, colour in colours.ARROWS.items()},
        "clusterColours": list(map(colours.themed, colours.CLUSTERS)),
        "plainLetters": PLAIN_LETTERS,
        "otherSeeds": N_OTHER_SEEDS,
        "maps": _maps(corpus),
        "levels": spectra.LEVELS_DB_SPL,
        "playlists": _playlists(corpus) if corpus.can_give(PROFILE) else [],
        "spectra": _spectra(corpus) if corpus.can_give(PROFILE) else None,
    }
    name, how = printable(str(corpus)), corpus.how_to_get_audio
    return render("explorer.html", data=data, corpus=name, how_to_get_audio=how, max_clusters=MAX_CLUSTERS)


def _address(path: str) -> str:
    return quote(os.fsencode(path.replace(os.sep, "/")))


def _ways_to(music: Path, page: Path) -> list[str]:
    """Return the addresses of the music from the page. Where links lead to the page, each way there needs its own."""
    pages = [Path(os.environ.get("PWD", ""), page), page.absolute(), page.resolve()]  # the shell's PWD keeps its links
    folders = [way.parent for way in pages if way.resolve() == page.resolve()]
    try:
        return list(dict.fromkeys(_address(os.path.relpath(music, folder)) + "/" for folder in folders))
    except ValueError:  # on Windows, no relative path leads to another drive
        return [music.as_uri() + "/"]


def _excerpt_s(track: Track) -> tuple[float, float]:
    """Return where the part that was analysed starts and ends in the track."""
    length_s = track.length_s or 0
    middle_start_s = max(length_s - track.duration_s, 0) / 2
    start_s = middle_start_s if track.start_s is None else track.start_s - (track.cue.from_s if track.cue else 0)
    return round(start_s, 1), round(min(start_s + track.duration_s, length_s), 1)


def _playlists(corpus: Corpus) -> list[list[list[int]]]:
    """Return the songs for each level and seed."""
    recommender, playlists = Recommender(corpus), []
    rules = replace(recommender.rules(), seeds_listed=True)
    for level in spectra.LEVELS_DB_SPL:
        rows = enumerate(recommender.distances(level).each_row())
        playlists.append([near(row, [seed], N_SONGS, rules) for seed, row in rows])
    return playlists


def _spectra(corpus: Corpus) -> dict[str, Any]:
    return {
        "hz": cam_to_hz(CAMS).round().tolist(),
        "lowest": spectra.LOWEST,
        "perDecade": spectra.PER_DECADE,
        "threshold": np.log10(THRESHOLD),
        "tracks": [base64.b64encode(row.tobytes()).decode() for row in corpus.load(spectra.SPECTRA)],
    }


def _maps(corpus: Corpus) -> list[dict[str, Any]]:
    maps = []
    for name in corpus.feature_sets(blind_to_level=True):
        vectors = corpus.scaled(name)
        about = DESCRIPTIONS.get(name, f"features of your own, {vectors.shape[1]:,} to a track")
        maps.append({"key": name, "name": title(name), "about": f"{about}.", **_map(vectors)})
    for level in PAPER_LEVELS if corpus.can_give(PROFILE) else ():
        vectors = scale(as_vectors(corpus.gaussians(ascc_gaussian(level))), "z-score")
        about = f"{DESCRIPTIONS['ascc']} when the music peaks at {level} dB SPL."
        maps.append({"key": f"ascc@{level}", "name": f"ASCC at {level} dB", "about": about, **_map(vectors)})
    return maps


def _map(vectors: np.ndarray) -> dict[str, Any]:
    som, *others = (
        train_som(vectors, default_shape(min(len(vectors), 3000)), seed) for seed in range(1 + N_OTHER_SEEDS)
    )
    counts = [min(count, som.hits.size) for count in range(1, MAX_CLUSTERS + 1)]
    steps = views.u_matrix(som)
    layers = {
        "density": views.density(som),
        "umatrix": steps / (steps.mean() or 1),  # each set has a unit of its own, so only this can be compared
        "stability": views.comparison(som, others)[0],
    }
    return {
        "width": som.shape[0],
        "height": som.shape[1],
        "units": som.units.tolist(),
        "clusters": shifts.ward_clusters(som, counts).tolist(),
        **{
            layer: [None if np.isnan(v) else float(f"{v:.3g}") for v in values.flat] for layer, values in layers.items()
        },
    }
