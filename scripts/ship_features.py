"""Rebuild the Emotify entries that ship with the package: ``python scripts/ship_features.py FOLDER``.

FOLDER holds the excerpts and a tracks.csv with each one's ``original_start_s`` and ``sha256_original``. Entries are
filed under the published files' checksums, so `sonemap fetch emotify` brings audio that matches them.
"""

import csv
import sys
from pathlib import Path

from sonemap import open_corpus
from sonemap.corpus import named
from sonemap.corpus.shipped import Shipped
from sonemap.corpus.track import sample_indices
from sonemap.io import LABELS
from sonemap.paper import plan


def main(folder: Path) -> None:
    corpus = open_corpus(folder, needs=plan.core(), on_samples=plan.on_samples())
    with (folder / "tracks.csv").open(encoding="utf-8", newline="") as file:
        originals = {row["path"]: row for row in csv.DictReader(file)}
    with named.EMOTIFY_TRACKS.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["path", *LABELS, "start_s", "duration_s", "digest", "sample_key"])
        for track in corpus.tracks:
            row, labels = originals[track.path], [getattr(track, label) for label in LABELS]
            where = [row["original_start_s"], track.duration_s, row["sha256_original"], track.digest[:16]]
            writer.writerow([track.path, *labels, *where])

    keys, values = [track.key for track in named.emotify().tracks], {}
    for size, features in {None: plan.core(), **plan.on_samples()}.items():
        rows = sample_indices(corpus.tracks, size)
        for feature in features:
            by_track = zip([keys[row] for row in rows], corpus.subset(rows).load(feature), strict=True)
            values.setdefault(feature, dict(by_track))
    Shipped(named.EMOTIFY_FEATURES).write(values)
    print(f"{named.EMOTIFY_FEATURES.name}: {named.EMOTIFY_FEATURES.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
