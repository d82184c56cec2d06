"""The explorer page: gathering the maps and playlists that it shows."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from sonemap.corpus import named
from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import printable
from sonemap.display import colours
from sonemap.display.pages import render
from sonemap.features import scaling, stored
from sonemap.features.table import title
from sonemap.io.output import replacing
from sonemap.maps import shifts, views
from sonemap.maps.som import default_shape, train_som
from sonemap.playlists import rules as playlist
from sonemap.playlists.recommend import Recommender

MAX_TRACKS = 5000
LEVELS_DB_SPL = range(30, 121, 10)
N_SONGS, N_OTHER_SEEDS, MAX_CLUSTERS = 10, 3, 8


def write_explorer(corpus: Corpus, out: Path) -> None:
    """Write the page. It finds the audio by a path relative to `out`."""
    with replacing(out) as file:
        file.write(explorer_page(corpus, out.parent))


def explorer_page(corpus: Corpus, folder: Path) -> str:
    """Return the page for a corpus, or a seeded sample of 5000 of its tracks, as it would lie in `folder`."""
    corpus = corpus.sample(MAX_TRACKS)
    key = colours.genre_key(corpus.genres)
    maps = [
        _map(title(name), corpus.scaled(name)) for name in corpus.feature_sets() if name != "ascc" or not corpus.store
    ]
    playlists, audio = [], None
    if corpus.store:
        for level in stored.PAPER_LEVELS:
            vectors = stored.as_vectors(corpus.gaussians(stored.ascc(level)))
            maps.append(_map(f"ASCC at {level} dB", scaling.scale(vectors, "z-score")))
        recommender = Recommender(corpus)
        for level in LEVELS_DB_SPL:
            rows = enumerate(recommender.distances(level).each_row())
            playlists.append([playlist.near(row, [seed], N_SONGS, recommender.rules) for seed, row in rows])
    if corpus.has_audio:
        audio = _address(os.path.relpath(corpus.root, folder.resolve())) + "/"
    data = {
        "names": corpus.names.tolist(),
        "genres": corpus.genres.tolist(),
        "files": [_address(track.path) for track in corpus.tracks],
        "starts": [track.start_s for track in corpus.tracks],
        "audio": audio,
        "key": {"codes": key.codes.tolist(), "labels": key.labels, "colours": key.colours},
        "shiftColours": colours.SHIFTS,
        "palette": colours.PALETTE,
        "maps": maps,
        "levels": list(LEVELS_DB_SPL),
        "playlists": playlists,
    }
    no_audio = (
        f"To listen, {named.how_to_get(corpus.name)} and make this page again." if corpus.store and not audio else ""
    )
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
