"""Large corpora with generated features: blends of Emotify's, with noise. They measure cost, not musical quality."""

import hashlib
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np

from sonemap import open_corpus
from sonemap.corpus import folder
from sonemap.corpus.store import Facts, Store, feature_number
from sonemap.corpus.track import Track, sample_indices
from sonemap.paper import plan


def blend(real: np.ndarray, n: int, seed: int = 0) -> np.ndarray:
    """Return `n` rows, each mostly one real row with some of another, and 5 % of noise."""
    rng = np.random.default_rng(seed)
    first, second = rng.integers(len(real), size=(2, n))
    share = rng.uniform(0.5, 1, (n, 1)).astype(np.float32)
    rows = share * real[first] + (1 - share) * real[second]
    rows *= 1 + 0.1 * (rng.random(rows.shape, np.float32) - 0.5)
    return rows.astype(real.dtype)


def make_corpus(root: Path, cache: Path, n: int) -> Path:
    """Make `n` empty files, and a store that holds tags and every feature for them as if they had been analysed."""
    real, store = open_corpus("emotify"), Store(cache / "store.sqlite")
    tracks, facts = [], {}
    for at, like in enumerate(np.random.default_rng(0).integers(len(real), size=n)):
        track = Track(f"{at // 100:04}/{at:06}.mp3", digest=hashlib.sha256(b"%d" % at).hexdigest())
        (root / track.path).parent.mkdir(parents=True, exist_ok=True)
        (root / track.path).touch()
        tags = real.tracks[like].genre, f"{real.tracks[like].artist} {at // 1000}", "", f"Song {at:06}"
        file = root / track.path
        facts[track.path] = [Facts(folder.stamp(file, file.stat()), track.digest, "", *tags, length_s=240)]
        tracks.append(track)
    store.write_facts(root.resolve(), facts)

    with closing(sqlite3.connect(store.path)) as database, database:
        for size, features in {None: plan.core(), **plan.on_samples()}.items():
            chosen, source = sample_indices(tracks, size), real.sample(size or n)
            for first in range(0, len(chosen), 5000):
                keys = [tracks[at].key for at in chosen[first : first + 5000]]
                values = {feature_number(f): blend(source.load(f), len(keys), first) for f in features}
                rows = ((key, number, v[at].tobytes()) for at, key in enumerate(keys) for number, v in values.items())
                checked = ((*row, zlib.crc32(row[-1])) for row in rows)
                database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", checked)
    return root
