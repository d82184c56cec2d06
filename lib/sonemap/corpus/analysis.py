"""Filling the store: find out what each file is, then decode each track once for all that it lacks."""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sonemap.corpus.store import FileFacts, Store
from sonemap.corpus.track import LABELS, MAX_EXCERPT_S, Listing, Track
from sonemap.errors import UnusableAudio
from sonemap.features.stored import Feature, extract

PATIENCE_S = 120.0  # for one file, plus a second for each megabyte of it


def identify(listing: Listing, store: Store, *, jobs: int | None = None) -> None:
    """Give each track its digest and its tags, and move files that are not audio to `listing.skipped`.

    A file is read only if it is new, or has been touched since it was last seen.
    """
    known = store.files(listing.root)
    stale = [t.path for t in listing.tracks if t.path not in known or known[t.path][0] != listing.stamps[t.path]]
    work = {path: (listing.root / path, partial(_identify, listing.root / path)) for path in stale}
    fresh: list[tuple[str, FileFacts]] = []
    for done, (path, outcome) in enumerate(_run(work, "Reading files", jobs, None), 1):
        if isinstance(outcome, OSError):  # this may pass, so it is not remembered
            listing.skipped[path] = unreadable(outcome)
        else:
            facts = ("", str(outcome), *[""] * len(LABELS)) if isinstance(outcome, UnusableAudio) else outcome
            known[path] = (listing.stamps[path], *facts)
            fresh.append((path, known[path]))
        if len(fresh) == 100 or done == len(work):
            store.write_files(listing.root, fresh)
            fresh.clear()

    for track in listing.tracks:
        if track.path not in listing.skipped:
            _, track.digest, error, genre, artist, album, title = known[track.path]
            if error:
                listing.skipped[track.path] = error
            elif listing.use_tags:
                track.genre, track.artist = track.genre or genre, track.artist or artist
                track.album, track.title = track.album or album, track.title or title
    listing.tracks = [track for track in listing.tracks if track.path not in listing.skipped]


def analyse(
    root: Path,
    tracks: Iterable[Track],
    lacks: Mapping[str, Sequence[Feature]],
    store: Store,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[str, str]:
    """Compute and store the features that each track key `lacks`. Return the cause for each key that failed."""
    due = {track.key: track for track in tracks if track.key in lacks}  # copies of a file are analysed once
    work = {key: (root / t.path, partial(analyse_track, root / t.path, t, lacks[key])) for key, t in due.items()}
    failed = {}
    for key, outcome in _run(work, "Analysing", jobs, scheduler):
        if isinstance(outcome, OSError):
            failed[key] = unreadable(outcome) + (
                " on a Dask worker, which needs it at the same path" if scheduler else ""
            )
        elif isinstance(outcome, UnusableAudio):
            failed[key] = str(outcome)
            store.write(key, {}, str(outcome))
        else:
            arrays, problems = outcome
            store.write(key, dict(zip(lacks[key], arrays, strict=True)), "; ".join(problems))
    return failed


def analyse_track(
    path: Path, track: Track, features: Sequence[Feature]
) -> tuple[list[np.ndarray], list[str]] | OSError:
    """Decode one excerpt, and return its features with what was amiss in the file. Every worker runs this."""
    from sonemap.io import audio

    try:
        if _digest(path) != track.digest:
            return OSError(0, "it changed during the run")
        decoded = audio.decode(path, start_s=track.start_s, duration_s=track.duration_s, limit_s=MAX_EXCERPT_S)
    except OSError as error:
        return error
    try:
        return extract(decoded.waveform, features), decoded.problems
    except UnusableAudio as error:
        raise UnusableAudio("; ".join([str(error), *decoded.problems])) from None


def unreadable(error: OSError) -> str:
    return f"cannot be read ({error.strerror})"


def _identify(path: Path) -> tuple[str, ...] | OSError:
    from sonemap.io import audio

    try:
        tags = audio.read_tags(path)
        return _digest(path), "", *(tags.get(label, "") for label in LABELS)
    except OSError as error:
        return error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _run(work: Mapping[str, tuple[Path, Any]], doing: str, jobs: int | None, scheduler: str | None) -> Iterator[Any]:
    if not work:
        return
    from tqdm import tqdm

    from sonemap.corpus.workers import Workers

    def limit_s(path: Path) -> float:
        return PATIENCE_S + (path.stat().st_size / 1e6 if path.exists() else 0)

    outcomes = Workers(jobs, scheduler).run((name, job, limit_s(path)) for name, (path, job) in work.items())
    with closing(outcomes):
        yield from tqdm(outcomes, doing, len(work), unit=" tracks", mininterval=0.1 if sys.stderr.isatty() else 10)
