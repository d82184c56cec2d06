"""The feature store: one SQLite file, so a killed run leaves nothing half-written and two runs can share it."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from sonemap.corpus.shipped import Shipped
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature

FORMAT_VERSION = 2
# What takes a store from each format to the next, starting from an empty file.
_MIGRATIONS = [
    [
        "CREATE TABLE entries (track TEXT, feature INTEGER, value BLOB, UNIQUE (track, feature))",
        "CREATE TABLE notes (track TEXT PRIMARY KEY, usable INTEGER, note TEXT) WITHOUT ROWID",
        """CREATE TABLE files (
            path BLOB PRIMARY KEY, stamp TEXT, digest TEXT, error TEXT, genre TEXT, artist TEXT, album TEXT, title TEXT
        ) WITHOUT ROWID""",
    ],
    [
        "ALTER TABLE entries ADD COLUMN crc INTEGER",
        # Format 1 also remembered failures that were no fault of the file.
        "DELETE FROM notes WHERE NOT usable AND (note LIKE '%the decoder%' OR note LIKE 'gives values of%')",
        "DELETE FROM files WHERE error LIKE '%the decoder%'",
    ],
]


class FileFacts(NamedTuple):
    stamp: str
    digest: str = ""
    error: str = ""
    genre: str = ""
    artist: str = ""
    album: str = ""
    title: str = ""


def cache_folder() -> Path:
    """Return the folder of the store and of fetched corpora: ``SONEMAP_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("SONEMAP_CACHE") or platformdirs.user_cache_dir("sonemap")).expanduser().absolute()


@dataclass(frozen=True)
class Store:
    """Features by track key. What is `shipped` with the package counts as present. Reading needs no right to write."""

    path: Path = field(default_factory=lambda: cache_folder() / "store.sqlite")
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
        """Return one row for each key, or None if any is missing."""
        rows, found = None, np.zeros(len(keys), bool)
        for row, values in self._entries(keys, feature):
            if rows is None:
                rows = np.empty((len(keys), len(values)), feature.dtype)
            if len(values) != rows.shape[1]:
                raise SonemapError(f"{feature.key} must give as many values for one track as for another")
            rows[row], found[row] = values, True
        return rows if found.all() else None

    def write(self, key: str, values: Mapping[Feature, np.ndarray], note: str = "") -> None:
        """Record one track's outcome in one transaction. With no values, `note` is why it is unusable."""
        rows = [(key, feature_number(f), array.tobytes(), zlib.crc32(array.tobytes())) for f, array in values.items()]
        with self._open(write=True) as database:
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", rows)
            if note:
                database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", [key, bool(values), note])

    def notes(self, *, usable: bool) -> dict[str, str]:
        """Return the warnings about usable tracks, or the causes of unusable ones, by key."""
        with self._open() as database:
            return dict(database.execute("SELECT track, note FROM notes WHERE usable = ?", [usable]))

    def forget_failures(self) -> None:
        """Let every skipped file be tried again."""
        with self._open(write=True) as database:
            database.execute("DELETE FROM notes WHERE NOT usable")
            database.execute("DELETE FROM files WHERE error != ''")

    def files(self, root: Path) -> dict[str, FileFacts]:
        """Return what is known of the files under a folder, by relative path."""
        prefix = _prefix(root)
        with self._open() as database:
            rows = database.execute("SELECT * FROM files WHERE path > ? AND path < ?", [prefix, prefix + b"\xff\xff"])
            return {os.fsdecode(row[0][len(prefix) :]): FileFacts._make(row[1:]) for row in rows}

    def write_files(self, root: Path, facts: Mapping[str, FileFacts]) -> None:
        rows = [(_prefix(root) + os.fsencode(path), *known) for path, known in facts.items()]
        with self._open(write=True) as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _entries(self, keys: Sequence[str], feature: Feature) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each sound entry, with its track's place among the keys. A damaged one is dropped, to be made again."""
        query = "SELECT j.key, e.* FROM json_each(?) j CROSS JOIN entries e ON e.track = j.value AND e.feature = ?"
        damaged = []
        with self._open() as database:
            for row, key, number, value, *crc in database.execute(query, [json.dumps(keys), feature_number(feature)]):
                if _is_intact(value, *crc):
                    yield row, np.frombuffer(value, feature.dtype)
                else:
                    damaged.append((key, number))
        if damaged:
            with self._open(write=True) as database:
                database.executemany("DELETE FROM entries WHERE track = ? AND feature = ?", damaged)
        if self.shipped:
            values = self.shipped.read(feature)
            yield from ((row, values[key]) for row, key in enumerate(keys) if key in values)

    @contextmanager
    def _open(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Give a connection, and commit on leaving. To a reader, a store that is not there yet is empty."""
        try:
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            place = self.path if write or os.path.isfile(self.path) else ":memory:"  # noqa: PTH113 - it never raises
            with closing(sqlite3.connect(place, timeout=300, isolation_level="IMMEDIATE")) as database, database:
                if _format(database) > FORMAT_VERSION:
                    raise SonemapError(
                        f"the store {self.path} has format {_format(database)} and this sonemap reads up to "
                        f"{FORMAT_VERSION}: upgrade sonemap, or set SONEMAP_CACHE to another folder"
                    )
                try:
                    if _format(database) < FORMAT_VERSION:
                        _migrate(database)
                except sqlite3.OperationalError:
                    if write:  # a store of format 1 that cannot be changed can still be read
                        raise
                yield database
        except (sqlite3.DatabaseError, OSError) as error:
            raise SonemapError(
                f"cannot use the store {self.path}: {error}. Finished tracks are kept. "
                "Put that right and run again, or set SONEMAP_CACHE to another folder"
            ) from None


def feature_number(feature: Feature) -> int:
    return int.from_bytes(hashlib.sha256(feature.key.encode()).digest()[:6])


def _is_intact(value: bytes, crc: int | None = None) -> bool:
    """An entry from format 1 has no checksum, so all that can be seen is whether it has been zeroed."""
    return any(value) if crc is None else zlib.crc32(value) == crc


def _format(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")  # another run may have got here first, so the format is read again
        for statements in _MIGRATIONS[_format(database) :]:
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _prefix(root: Path) -> bytes:
    return os.fsencode(root).rstrip(b"/") + b"/"
