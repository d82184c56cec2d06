"""The explorer page: gathering the maps and playlists that it shows."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import printable
from sonemap.display import colours
from sonemap.display.pages import render
from sonemap.features.feature import PAPER_LEVELS, as_vectors, ascc_gaussian
from sonemap.features.scaling import scale
from sonemap.features.table import title
from sonemap.io.output import replacing
from sonemap.maps import shifts, views
from sonemap.maps.som import default_shape, train_som
from sonemap.playlists.profile import PROFILE
from sonemap.playlists.recommender import Recommender
from sonemap.playlists.rules import near

MAX_TRACKS = 5000
LEVELS_DB_SPL = range(30, 121, 10)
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
        file.write(explorer_page(corpus, Path(path).resolve().parent))


def explorer_page(corpus: Corpus, folder: Path) -> str:
    """Return the page for a corpus, or a seeded sample of 5000 of its tracks, as it would lie in `folder`."""
    corpus = corpus.sample(MAX_TRACKS)
    key = colours.genre_key(corpus.genres)
    maps = [_map(title(name), corpus.scaled(name)) for name in corpus.feature_sets(blind_to_level=True)]
    playlists, audio = [], None
    if corpus.can_give(PROFILE):
        for level in PAPER_LEVELS:
            vectors = as_vectors(corpus.gaussians(ascc_gaussian(level)))
            maps.append(_map(f"ASCC at {level} dB", scale(vectors, "z-score")))
        recommender = Recommender(corpus)
        for level in LEVELS_DB_SPL:
            rows = enumerate(recommender.distances(level).each_row())
            playlists.append([near(row, [seed], N_SONGS, recommender.rules) for seed, row in rows])
    if corpus.has_audio:
        try:
            audio = _address(os.path.relpath(corpus.root, folder.resolve())) + "/"
        except ValueError:  # on Windows, no relative path leads to another drive
            audio = corpus.root.as_uri() + "/"
    data = {
        "names": corpus.names.tolist(),
        "genres": corpus.genres.tolist(),
        "files": [_address(track.file) for track in corpus.tracks],
        "starts": [track.start_s for track in corpus.tracks],
        "audio": audio,
        "key": {"codes": key.codes.tolist(), "labels": key.labels, "colours": key.colours},
        "shiftColours": colours.SHIFTS,
        "palette": colours.PALETTE,
        "maps": maps,
        "levels": list(LEVELS_DB_SPL),
        "playlists": playlists,
    }
    no_audio = f"To listen, {corpus.how_to_get_audio} and make this page again." if corpus.how_to_get_audio else ""
    return render(
        "explorer.html", data=data, corpus=printable(str(corpus)), no_audio=no_audio, max_clusters=MAX_CLUSTERS
    )


def _address(path: str) -> str:
    return quote(os.fsencode(path.replace(os.sep, "/")))


def _map(name: str, vectors: np.ndarray) -> dict[str, Any]:
    som, *others = (
        train_som(vectors, default_shape(min(len(vectors), 3000)), seed) for seed in range(1 + N_OTHER_SEEDS)
    )
    counts = [min(count, som.hits.size) for count in range(1, MAX_CLUSTERS + 1)]
    layers = {
        "density": views.density(som),
        "umatrix": views.u_matrix(som),
        "stability": views.comparison(som, others)[0],
    }
    return {
        "name": name,
        "width": som.shape[0],
        "height": som.shape[1],
        "units": som.units.tolist(),
        "clusters": shifts.ward_clusters(som, counts).tolist(),
        **{
            layer: [None if np.isnan(v) else float(f"{v:.3g}") for v in values.flat] for layer, values in layers.items()
        },
    }
