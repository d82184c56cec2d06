"""The two jobs that are run on a file: finding out what it is, and decoding it for its features."""

import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from sonemap.corpus.store import Facts, Store
from sonemap.corpus.track import Track
from sonemap.errors import Failure, UnusableAudio
from sonemap.features.feature import Feature, extract
from sonemap.io import MAX_EXCERPT_S

PATIENCE_S = 120.0  # for one file, plus a second for each megabyte of it

Analysed = tuple[list[np.ndarray], list[str]]  # each feature's values, and what was amiss in the file


def identify(
    root: Path,
    paths: Sequence[str],
    file_stamps: Mapping[str, str],
    cue_stamps: Mapping[str, str],
    store: Store,
    jobs: int | None = None,
) -> dict[str, list[Facts]]:
    """Return each file's `survey`, or its error. A file is read only if its stamp is new, or that of its cue sheets."""
    known = store.facts(root)
    stamps = {**file_stamps, **{path: file_stamps[path] + cue_stamps[path] for path in cue_stamps}}
    stale = [path for path in paths if path not in known or known[path][0].stamp != stamps[path]]
    if not stale:
        return known
    from sonemap.corpus.workers import Job, run_jobs

    work = {
        path: Job(partial(read_file, root / path, stamps[path], cue_stamps.get(path, "")), _limit_s(root / path))
        for path in stale
    }
    unsaved: dict[str, list[Facts]] = {}
    with closing(run_jobs(work, "Reading files", jobs)) as outcomes:
        for path, outcome in outcomes:
            known[path] = [Facts(stamps[path], error=outcome.cause)] if isinstance(outcome, Failure) else outcome
            if not isinstance(outcome, Failure) or outcome.lasting:
                unsaved[path] = known[path]
            if len(unsaved) == 100:
                store.write_facts(root, unsaved)
                unsaved.clear()
    store.write_facts(root, unsaved)
    return known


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
            partial(analyse_track, root / track.file, track, features),
            math.inf if own else _limit_s(root / track.file),
            warm_up,
        )
        for track, features in due.items()
    }
    yield from run_jobs(work, "Analysing", jobs, scheduler)


def read_file(path: Path, stamp: str, cue_stamp: str) -> list[Facts]:
    from sonemap.corpus.survey import survey

    return survey(path, stamp, cue_stamp)


def analyse_track(path: Path, track: Track, features: Sequence[Feature]) -> Analysed:
    from sonemap.corpus.survey import digest
    from sonemap.io.audio import decode

    if digest(path) != track.digest:
        raise OSError(0, "it changed during the run")
    if track.cue and not track.length_s:
        raise UnusableAudio("its cue sheet starts it after the end of the file")
    length_s = None if track.cue else track.length_s
    decoded = decode(path, start_s=track.start_s, duration_s=track.duration_s, limit_s=MAX_EXCERPT_S, length_s=length_s)
    try:
        return extract(decoded.waveform, features), decoded.problems
    except UnusableAudio as error:
        raise UnusableAudio(joined(str(error), track.problem, *decoded.problems)) from None


def joined(*problems: str) -> str:
    """Return each problem once, with semicolons between. Any of those given may hold several."""
    return "; ".join(dict.fromkeys(one for several in problems for one in several.split("; ") if one))


def _compile(features: Sequence[Feature]) -> None:
    extract(np.random.default_rng(0).normal(0, 0.1, 2**18).astype(np.float32), features)


def _limit_s(path: Path) -> float:
    return PATIENCE_S + (path.stat().st_size / 1e6 if path.exists() else 0)
