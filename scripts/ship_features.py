"""Rebuild the Emotify entries that ship with the package: ``python scripts/ship_features.py FOLDER``.

FOLDER holds the excerpts and a tracks.csv with each one's ``original_start_s`` and ``sha256_original``. Entries are
filed under the published files' checksums, so `sonemap fetch emotify` brings audio that matches them.
"""

import csv
import sys
from pathlib import Path

from sonemap import open_corpus
from sonemap.corpus import named
from sonemap.corpus.store import Store
from sonemap.corpus.track import LABELS, sample_indices
from sonemap.features import plan


def main(folder: Path) -> None:
    corpus = open_corpus(folder, needs=plan.for_figures())
    with (folder / "tracks.csv").open(encoding="utf-8", newline="") as file:
        originals = {row["path"]: row for row in csv.DictReader(file)}
    with named.EMOTIFY_TRACKS.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["path", *LABELS, "start_s", "duration_s", "digest", "lot"])
        for track in corpus.tracks:
            row, labels = originals[track.path], [getattr(track, label) for label in LABELS]
            where = [row["original_start_s"], track.duration_s, row["sha256_original"], track.digest[:16]]
            writer.writerow([track.path, *labels, *where])

    entries: list[dict] = [{} for _ in corpus.tracks]
    for size, features in plan.for_figures():
        rows = sample_indices(corpus.tracks, size)
        for feature in features:
            for row, values in zip(rows, corpus.subset(rows).load(feature), strict=True):
                entries[row][feature] = values
    named.EMOTIFY_STORE.unlink(missing_ok=True)
    for track, values in zip(named.emotify().tracks, entries, strict=True):
        Store(named.EMOTIFY_STORE).write(track.key, values)
    print(f"{named.EMOTIFY_STORE.name}: {named.EMOTIFY_STORE.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
