"""A corpus once it is open: its usable tracks, their labels, and their features as arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sonemap.corpus import analysis, named
from sonemap.corpus.store import Store
from sonemap.corpus.track import Track, printable, sample_indices
from sonemap.errors import NotApplicable, SonemapError
from sonemap.features import scaling, stored
from sonemap.features.stored import Feature
from sonemap.features.table import FEATURE_SETS, feature_set, own_scaling


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Tracks in order of path. Row i of every array belongs to ``tracks[i]``."""

    name: str
    tracks: Sequence[Track]
    labels_from: str
    root: Path
    store: Store | None = None  # None for a corpus of feature files, which has `supplied` instead
    supplied: Mapping[str, np.ndarray] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)  # path: cause
    warnings: Mapping[str, str] = field(default_factory=dict)  # path: what was amiss
    n_analysed: int = 0  # tracks decoded to open it
    sampled_from: int | None = None

    def __len__(self) -> int:
        return len(self.tracks)

    def __repr__(self) -> str:
        """Name the corpus as a figure should."""
        size = f"a seeded sample of {len(self):,} of {self.sampled_from:,}" if self.sampled_from else f"{len(self):,}"
        return f"{printable(self.name)}, {size} track{'s' * (len(self) != 1 or bool(self.sampled_from))}"

    @property
    def genres(self) -> np.ndarray:
        """Each track's genre, or an empty string."""
        return np.array([printable(track.genre) for track in self.tracks], dtype=object)

    @property
    def artists(self) -> np.ndarray:
        """A number for each track's artist. A track with no artist has a number of its own."""
        numbers: dict[str | int, int] = {}
        return np.array([numbers.setdefault(t.artist or at, len(numbers)) for at, t in enumerate(self.tracks)])

    @property
    def names(self) -> np.ndarray:
        return np.array([track.name for track in self.tracks], dtype=object)

    @property
    def has_audio(self) -> bool:
        return self.store is not None and self.root.is_dir()

    def subset(self, indices: Iterable[int]) -> Corpus:
        rows = list(indices)
        supplied = {name: vectors[rows] for name, vectors in self.supplied.items()}
        return replace(self, tracks=[self.tracks[row] for row in rows], supplied=supplied)

    def sample(self, size: int, *, seed: int = 0) -> Corpus:
        """Return a seeded sample, or the whole corpus if it is no larger."""
        if size >= len(self):
            return self
        return replace(
            self.subset(sample_indices(self.tracks, size, seed)), sampled_from=self.sampled_from or len(self)
        )

    def with_genres(self, *, at_least: int) -> Corpus:
        """Keep the tracks of genres that have `at_least` tracks. Two such genres are needed."""
        counts = Counter(track.genre for track in self.tracks if track.genre)
        kept = {genre for genre, count in counts.items() if count >= at_least}
        if len(kept) < 2:
            has = f"has {len(kept)}" if counts else "has no genre labels"
            raise NotApplicable(f"This needs two genres with {at_least} or more tracks each, and {self.name} {has}.")
        return self.subset(at for at, track in enumerate(self.tracks) if track.genre in kept)

    def at_least(self, n_tracks: int) -> Corpus:
        """Return the corpus if it is large enough."""
        if len(self) < n_tracks:
            raise NotApplicable(f"This needs at least {n_tracks} tracks, and {self.name} has {len(self)}.")
        return self

    def feature_sets(self, *, baselines: bool = False) -> list[str]:
        """Return the sets that `vectors` can give, in the order of the feature table."""
        if self.store is None:
            return [name for name in dict.fromkeys([*FEATURE_SETS, *self.supplied]) if name in self.supplied]
        keys = [track.key for track in self.tracks]
        names = [name for name, row in FEATURE_SETS.items() if baselines or not row.baseline]
        return [name for name in names if self.has_audio or not self.store.lacking(keys, [FEATURE_SETS[name].feature])]

    def vectors(self, name: str) -> np.ndarray:
        """Return one feature set as it was extracted, shape (n_tracks, size)."""
        if self.store is not None:
            chosen = feature_set(name)
            return chosen.to_vectors(self.load(chosen.feature))
        if name not in self.supplied:
            raise NotApplicable(
                f"This needs the set {name}, and {self.name} has only {', '.join(self.feature_sets())}."
            )
        return self.supplied[name]

    def scaled(self, name: str, method: str | None = None) -> np.ndarray:
        """Return a set ready for a map, scaled by `method` or as the feature table says. ``a+b`` joins two sets."""
        if "+" in name and name not in self.supplied:
            return scaling.join([self.scaled(part, method) for part in name.split("+")])
        return scaling.scale(self.vectors(name), method or own_scaling(name))

    def gaussians(self, feature: Feature, n_coefficients: int = 20) -> np.ndarray:
        """Return a cepstral feature's means and variances, shape (n_tracks, 2, n_coefficients)."""
        return stored.as_gaussians(self.load(feature), n_coefficients)

    def load(self, feature: Feature) -> np.ndarray:
        """Return a feature, shape (n_tracks, size). What the store lacks is computed from the audio."""
        rows = self._store().read([track.key for track in self.tracks], feature)
        if rows is None:
            self.prepare([feature])
            return self.load(feature)
        return rows

    def prepare(self, features: Iterable[Feature]) -> None:
        """Compute several features with one decoding of each track, ahead of `load`."""
        lacks = self._store().lacking([track.key for track in self.tracks], list(features))
        failed = self.compute(lacks)
        for track in self.tracks:
            if track.key in failed:
                raise SonemapError(f"{track.path}: {failed[track.key]}")

    def compute(
        self, lacks: Mapping[str, Sequence[Feature]], *, jobs: int | None = None, scheduler: str | None = None
    ) -> dict[str, str]:
        """Run `analysis.analyse`, or say how to get the audio."""
        if lacks and not self.has_audio:
            key = next(iter(lacks.values()))[0].key
            raise SonemapError(
                f"“{key}” is not among the shipped features, so it needs the audio: {named.how_to_get(self.name)}"
            )
        return analysis.analyse(self.root, self.tracks, lacks, self._store(), jobs=jobs, scheduler=scheduler)

    def _store(self) -> Store:
        if self.store is None:
            raise NotApplicable(f"This needs audio, and {self.name} holds only feature files.")
        return self.store
