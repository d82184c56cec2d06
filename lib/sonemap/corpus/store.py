"""The feature store: one SQLite file, so a killed run leaves nothing half-written and two runs can share it."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from sonemap.corpus.shipped import Shipped
from sonemap.errors import SonemapError
from sonemap.features.stored import Feature

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (track TEXT, feature INTEGER, value BLOB, UNIQUE (track, feature));
CREATE TABLE IF NOT EXISTS notes (track TEXT PRIMARY KEY, usable INTEGER, note TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT, digest TEXT, error TEXT, genre TEXT, artist TEXT, album TEXT, title TEXT
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

FileFacts = tuple[str, ...]  # stamp, digest, error, then the tags in the order of `track.LABELS`


def cache_folder() -> Path:
    """Return the folder of the store and of fetched corpora: ``SONEMAP_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("SONEMAP_CACHE") or platformdirs.user_cache_dir("sonemap")).expanduser().absolute()


@dataclass(frozen=True)
class Store:
    """Features by track key. What is `shipped` with the package counts as present."""

    path: Path
    shipped: Shipped | None = None

    def lacking(self, keys: Sequence[str], features: Sequence[Feature]) -> dict[str, list[Feature]]:
        """Return, for each track that lacks any of the features, those that it lacks."""
        by_id = {str(feature_number(feature)): feature for feature in features}
        query = f"""
            SELECT j.value, (
                SELECT group_concat(feature) FROM entries WHERE track = j.value AND feature IN ({",".join(by_id)})
            ) FROM json_each(?) j"""
        with self._open() as database:
            held = dict(database.execute(query, [json.dumps(sorted(set(keys)))]))
        missing = {}  # most tracks hold the same features, so each combination is worked out once
        for numbers in set(held.values()):
            present = set((numbers or "").split(","))
            missing[numbers] = [feature for number, feature in by_id.items() if number not in present]
        lacks = {key: missing[numbers] for key, numbers in held.items()}
        if self.shipped:
            covered = {feature: set(self.shipped.tracks_with(feature)) for feature in features}
            lacks = {key: [f for f in lacked if key not in covered[f]] for key, lacked in lacks.items()}
        return {key: lacked for key, lacked in lacks.items() if lacked}

    def read(self, keys: Sequence[str], feature: Feature) -> np.ndarray | None:
        """Return one row per key, or None if any is missing."""
        out, found = np.empty((len(keys), 0), feature.dtype), np.zeros(len(keys), bool)
        for row, value in self._entries(keys, feature):
            if not out.size:
                out = np.empty((len(keys), len(value) // out.itemsize), feature.dtype)
                raw, width = out.data.cast("B"), len(value)
            if len(value) != width:
                raise SonemapError(f"{feature.key} must give as many values for one track as for another")
            raw[row * width : (row + 1) * width], found[row] = value, True
        return out if found.all() else None

    def write(self, key: str, values: dict[Feature, np.ndarray], note: str = "") -> None:
        """Record one track's outcome in one transaction. With no values, `note` is why it is unusable."""
        with self._open() as database:
            rows = [(key, feature_number(feature), array.tobytes()) for feature, array in values.items()]
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", rows)
            if note:
                database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", [key, bool(values), note])

    def notes(self, *, usable: bool) -> dict[str, str]:
        """Return the warnings about usable tracks, or the causes of unusable ones, by key."""
        with self._open() as database:
            return dict(database.execute("SELECT track, note FROM notes WHERE usable = ?", [usable]))

    def forget_failures(self) -> None:
        """Let every skipped file be tried again."""
        with self._open() as database:
            database.execute("DELETE FROM notes WHERE NOT usable")
            database.execute("DELETE FROM files WHERE error != ''")

    def files(self, root: Path) -> dict[str, FileFacts]:
        """Return what is known of the files under a folder, by relative path."""
        prefix = _prefix(root)
        with self._open() as database:
            rows = database.execute("SELECT * FROM files WHERE path > ? AND path < ?", [prefix, prefix + b"\xff\xff"])
            return {os.fsdecode(row[0][len(prefix) :]): row[1:] for row in rows}

    def write_files(self, root: Path, facts: Iterable[tuple[str, FileFacts]]) -> None:
        rows = [(_prefix(root) + os.fsencode(path), *known) for path, known in facts]
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _entries(self, keys: Sequence[str], feature: Feature) -> Iterator[tuple[int, bytes]]:
        """Yield each value that there is, with its track's place among the keys."""
        query = "SELECT j.key, e.value FROM json_each(?) j CROSS JOIN entries e ON e.track = j.value AND e.feature = ?"
        with self._open() as database:
            yield from database.execute(query, [json.dumps(list(keys)), feature_number(feature)])
        if self.shipped:
            values = self.shipped.read(feature)
            yield from ((row, values[key].tobytes()) for row, key in enumerate(keys) if key in values)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Give a connection, and commit on leaving."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=300, isolation_level="IMMEDIATE")) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    database.executescript(_SCHEMA)
                elif version != FORMAT_VERSION:
                    raise SonemapError(
                        f"the store {self.path} has format {version} and this sonemap reads format {FORMAT_VERSION}: "
                        "upgrade sonemap, or set SONEMAP_CACHE to another folder"
                    )
                yield database
        except (sqlite3.DatabaseError, OSError) as error:
            raise SonemapError(
                f"cannot use the store {self.path}: {error}. Finished tracks are kept. "
                "Put that right and run again, or set SONEMAP_CACHE to another folder"
            ) from None


def feature_number(feature: Feature) -> int:
    return int.from_bytes(hashlib.sha256(feature.key.encode()).digest()[:6])


def _prefix(root: Path) -> bytes:
    return os.fsencode(root).rstrip(b"/") + b"/"
