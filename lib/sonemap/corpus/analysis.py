"""The two jobs that are run on a file: finding out what it is, and decoding it for its features."""

import hashlib
import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from sonemap.corpus.store import FileFacts, Store
from sonemap.corpus.track import Track
from sonemap.errors import Failure, UnusableAudio
from sonemap.features.feature import Feature, extract
from sonemap.io import MAX_EXCERPT_S

PATIENCE_S = 120.0  # for one file, plus a second for each megabyte of it

Analysed = tuple[list[np.ndarray], list[str]]  # each feature's values, and what was amiss in the file


def identify(root: Path, stamps: Mapping[str, str], store: Store, jobs: int | None = None) -> dict[str, FileFacts]:
    """Return each file's digest and tags, or its error. A file is read only if its stamp is new."""
    facts = store.files(root)
    stale = [path for path, stamp in stamps.items() if path not in facts or facts[path].stamp != stamp]
    if not stale:
        return facts
    from sonemap.corpus.workers import Job, run_jobs

    work = {path: Job(partial(read_file, root / path, stamps[path]), _limit_s(root / path)) for path in stale}
    unsaved: dict[str, FileFacts] = {}
    with closing(run_jobs(work, "Reading files", jobs)) as outcomes:
        for path, outcome in outcomes:
            facts[path] = FileFacts(stamps[path], error=outcome.cause) if isinstance(outcome, Failure) else outcome
            if not isinstance(outcome, Failure) or outcome.lasting:
                unsaved[path] = facts[path]
            if len(unsaved) == 100:
                store.write_files(root, unsaved)
                unsaved.clear()
    store.write_files(root, unsaved)
    return facts


def analyse(
    root: Path, due: Mapping[Track, Sequence[Feature]], jobs: int | None = None, scheduler: str | None = None
) -> Generator[tuple[Track, Analysed | Failure]]:
    """Decode each track once for the features that it is due, and yield it as it finishes."""
    if not due:
        return
    from sonemap.corpus.workers import Job, run_jobs

    everything = list({feature: None for features in due.values() for feature in features})
    own = any(feature.own for feature in everything)  # a user's function may take as long as it likes
    warm_up = None if own else partial(_compile, everything)
    work = {
        track: Job(
            partial(analyse_track, root / track.path, track, features),
            math.inf if own else _limit_s(root / track.path),
            warm_up,
        )
        for track, features in due.items()
    }
    yield from run_jobs(work, "Analysing", jobs, scheduler)


def read_file(path: Path, stamp: str) -> FileFacts:
    from sonemap.io.audio import read_tags

    return FileFacts(stamp, _digest(path), **read_tags(path))


def analyse_track(path: Path, track: Track, features: Sequence[Feature]) -> Analysed:
    from sonemap.io.audio import decode

    if _digest(path) != track.digest:
        raise OSError(0, "it changed during the run")
    decoded = decode(path, start_s=track.start_s, duration_s=track.duration_s, limit_s=MAX_EXCERPT_S)
    try:
        return extract(decoded.waveform, features), decoded.problems
    except UnusableAudio as error:
        raise UnusableAudio("; ".join([str(error), *decoded.problems])) from None


def _compile(features: Sequence[Feature]) -> None:
    extract(np.random.default_rng(0).normal(0, 0.1, 2**18).astype(np.float32), features)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _limit_s(path: Path) -> float:
    return PATIENCE_S + (path.stat().st_size / 1e6 if path.exists() else 0)
