"""The feature store: one SQLite file, so a killed run leaves nothing half-written and two runs can share it."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from sonemap.corpus.shipped import Shipped
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature

FORMAT_VERSION = 3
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
    [
        # Files are read again for their tags and lengths, which also tells afresh whether they are cut short.
        "DROP TABLE files",
        """CREATE TABLE facts (
            path BLOB, place INTEGER, stamp TEXT, digest TEXT, error TEXT, genre TEXT, artist TEXT, album TEXT,
            title TEXT, replaygain_db REAL, from_s REAL, length_s REAL, music_from_s REAL, music_to_s REAL,
            decoder INTEGER, cue_is_exact INTEGER, problem BLOB, cue_path BLOB, PRIMARY KEY (path, place)
        ) WITHOUT ROWID""",
        "DELETE FROM notes WHERE usable AND note LIKE '%cut short%'",
        # The profile's first three levels, of 631 bytes each, are now among the quiet ones.
        """UPDATE entries SET feature = number('profile v1.2'), value = substr(value, 1894),
            crc = crc32(substr(value, 1894)) WHERE feature = number('profile v1.1') AND is_intact(value, crc)""",
    ],
]


class Facts(NamedTuple):
    """What is known of a file, or of one track of its cue sheet."""

    stamp: str
    digest: str = ""
    error: str = ""
    genre: str = ""
    artist: str = ""
    album: str = ""
    title: str = ""
    replaygain_db: float | None = None
    from_s: float = 0.0
    length_s: float = 0.0
    music_from_s: float | None = None  # these two only if the music is not simply all of the file
    music_to_s: float | None = None
    decoder: int = 1
    cue_is_exact: bool = False
    problem: str = ""
    cue_path: str = ""  # from the file's folder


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
        if not features:
            return {}
        by_id = {str(feature_number(feature)): feature for feature in features}
        entries = f"FROM entries WHERE track = j.value AND feature IN ({','.join(by_id)})"
        query = f"""SELECT j.value, (SELECT group_concat(feature) {entries})
            FROM json_each(?) j WHERE (SELECT count(*) {entries}) < {len(by_id)}"""
        with self._open() as database:
            held = dict(database.execute(query, [json.dumps(keys)]))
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
            database.execute("DELETE FROM facts WHERE error != ''")

    def facts(self, root: Path) -> dict[str, list[Facts]]:
        """Return what is known of each file under a folder, and then of its cue sheet's tracks, by relative path."""
        prefix, known = _prefix(root), dict[str, list[Facts]]()
        query = "SELECT * FROM facts WHERE path > ? AND path < ? ORDER BY path, place"
        with self._open() as database:
            rows = database.execute(query, [prefix, prefix + b"\xff\xff"]) if _format(database) >= 3 else ()
            for row in rows:
                names = (os.fsdecode(row[-2]), os.fsdecode(row[-1])) if row[-2] or row[-1] else ("", "")
                known.setdefault(os.fsdecode(row[0][len(prefix) :]), []).append(Facts._make(row[2:-2] + names))
        return known

    def write_facts(self, root: Path, known: Mapping[str, Sequence[Facts]]) -> None:
        """Keep what was found out, if the store can be written. If not, the files are merely read again next time."""
        files = {_prefix(root) + os.fsencode(path): facts for path, facts in known.items()}
        rows = [  # text that names a file may not be Unicode, so it is kept as bytes
            (path, place, *one[:-2], os.fsencode(one.problem), os.fsencode(one.cue_path))
            for path, facts in files.items()
            for place, one in enumerate(facts)
        ]
        with suppress(SonemapError), self._open(write=True) as database:
            database.executemany("DELETE FROM facts WHERE path = ?", [[path] for path in files])
            database.executemany(f"INSERT INTO facts VALUES (?, ?{', ?' * len(Facts._fields)})", rows)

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
                    if write:  # a store of an earlier format that cannot be changed can still be read
                        raise
                yield database
        except (sqlite3.DatabaseError, OSError) as error:
            raise SonemapError(
                f"cannot use the store {self.path}: {error}. Finished tracks are kept. "
                "Put that right and run again, or set SONEMAP_CACHE to another folder"
            ) from None


def feature_number(feature: Feature) -> int:
    return _number(feature.key)


def _number(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:6])


def _is_intact(value: bytes, crc: int | None = None) -> bool:
    """An entry from format 1 has no checksum, so all that can be seen is whether it has been zeroed."""
    return any(value) if crc is None else zlib.crc32(value) == crc


def _format(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection) -> None:
    database.create_function("number", 1, _number, deterministic=True)
    database.create_function("crc32", 1, zlib.crc32)
    database.create_function("is_intact", 2, _is_intact)
    with database:
        database.execute("BEGIN IMMEDIATE")  # another run may have got here first, so the format is read again
        for statements in _MIGRATIONS[_format(database) :]:
            for statement in statements:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _prefix(root: Path) -> bytes:
    return os.fsencode(root).rstrip(b"/") + b"/"
