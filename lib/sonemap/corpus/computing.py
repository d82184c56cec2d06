"""The one way in which a corpus gets the features that it lacks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sonemap.corpus import analysis
from sonemap.corpus.track import Track, sample_indices
from sonemap.errors import Failure, SonemapError
from sonemap.features.feature import Feature

if TYPE_CHECKING:
    from sonemap.corpus.collection import Corpus


def prepare(corpus: Corpus, on_all: Iterable[Feature], on_samples: Mapping[int, Iterable[Feature]]) -> Corpus:
    """See `Corpus.prepare`."""
    needs = {size: list(features) for size, features in [(None, on_all), *on_samples.items()]}
    failed = corpus.store.notes(usable=False)
    while True:  # a track that drops out of a sample brings another into it
        if failed:
            corpus = corpus.without({track.path: failed[track.key] for track in corpus.tracks if track.key in failed})
        due: dict[Track, dict[Feature, None]] = {}
        for size, wanted in needs.items():
            tracks = [corpus.tracks[at] for at in sample_indices(corpus.tracks, size)]
            for track, features in missing(corpus, wanted, tracks).items():
                companions = [companion for feature in features for companion in feature.companions]
                due.setdefault(track, {}).update(dict.fromkeys(features + companions))
        if not due:
            break
        failed = _compute(corpus, due)
        corpus = replace(corpus, n_analysed=corpus.n_analysed + len({track.key for track in due} - failed.keys()))
    notes = corpus.store.notes(usable=True)
    amiss = (track for track in corpus.tracks if track.problem or track.key in notes)
    return replace(corpus, warnings={t.path: analysis.joined(t.problem, notes.get(t.key, "")) for t in amiss})


def missing(corpus: Corpus, features: Sequence[Feature], tracks: Sequence[Track]) -> dict[Track, list[Feature]]:
    """Return the features that each track lacks."""
    lacks = corpus.store.lacking([track.key for track in tracks], [f for f in features if not f.own])
    due = {track: list(lacks[track.key]) for track in tracks if track.key in lacks}
    for feature in [feature for feature in features if feature.own]:
        known = corpus.own_values.setdefault(feature, {})
        for track in tracks:
            if track.path not in known:
                due.setdefault(track, []).append(feature)
    return due


def _compute(corpus: Corpus, due: Mapping[Track, Iterable[Feature]]) -> dict[str, str]:
    """Compute and keep what is due. Return the cause for each track key that failed."""
    wanted = list({feature: None for features in due.values() for feature in features})
    corpus.require_audio(f"“{wanted[0].name}” is not among the shipped features, so it")
    copies_once = {track.key: track for track in due}.values()
    built_in = {track: [feature for feature in due[track] if not feature.own] for track in copies_once}
    failed = _compute_built_in(corpus, {track: features for track, features in built_in.items() if features})
    for feature in [feature for feature in wanted if feature.own]:  # each apart, so that it can harm nothing else
        _compute_own(corpus, feature, [track for track in due if feature in due[track] and track.key not in failed])
    return failed


def _compute_built_in(corpus: Corpus, due: Mapping[Track, Sequence[Feature]]) -> dict[str, str]:
    failed = {}
    with closing(analysis.analyse(corpus.root, due, corpus.jobs, corpus.scheduler)) as outcomes:
        for track, outcome in outcomes:
            if isinstance(outcome, Failure):
                failed[track.key] = outcome.cause
                if outcome.lasting:
                    corpus.store.write(track.key, {}, outcome.cause)
                continue
            arrays, problems = outcome
            for feature, values in zip(due[track], arrays, strict=True):
                if not np.isfinite(values).all():
                    raise SonemapError(f"{feature.key} gives values that are not finite for {track.path}")
            corpus.store.write(track.key, dict(zip(due[track], arrays, strict=True)), "; ".join(problems))
    return failed


def _compute_own(corpus: Corpus, feature: Feature, tracks: Sequence[Track]) -> None:
    name, due = feature.name, {track: [feature] for track in tracks}
    with closing(analysis.analyse(corpus.root, due, corpus.jobs, corpus.scheduler)) as outcomes:
        for track, outcome in outcomes:
            if isinstance(outcome, Failure):
                raise SonemapError(f"{name} failed on {track.path}: {outcome.cause}")
            (values,), _ = outcome
            if not values.size or not np.isfinite(values).all():
                raise SonemapError(f"{name} gives no values, or some that are not finite, for {track.path}")
            corpus.own_values[feature][track.path] = values


def own_rows(corpus: Corpus, feature: Feature) -> np.ndarray:
    rows = [corpus.own_values[feature][path] for path in corpus.paths]
    for path, row in zip(corpus.paths, rows, strict=True):
        if len(row) != len(rows[0]):
            raise SonemapError(f"your set has {len(rows[0])} values for {corpus.paths[0]}, but {len(row)} for {path}")
    return np.array(rows)
