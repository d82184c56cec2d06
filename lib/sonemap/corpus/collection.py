"""A corpus: its usable tracks, their labels, and the one way to their features."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sonemap import checks
from sonemap.corpus import attaching, computing
from sonemap.corpus.store import Store
from sonemap.corpus.track import Track, printable, sample_indices
from sonemap.errors import NotApplicable, SonemapError
from sonemap.features.feature import Feature, as_gaussians
from sonemap.features.scaling import join, scale
from sonemap.features.table import FEATURE_SETS, FeatureSet


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Tracks with their features. Row i of every array belongs to ``tracks[i]``. `open_corpus` makes one."""

    name: str
    root: Path
    tracks: Sequence[Track]
    labels_from: str
    sets: Mapping[str, FeatureSet] = field(default_factory=FEATURE_SETS.copy)
    skipped: Mapping[str, str] = field(default_factory=dict)  # path: cause
    warnings: Mapping[str, str] = field(default_factory=dict)  # path: what was amiss
    has_audio: bool = True
    how_to_get_audio: str = ""  # where it is lacking but can be had
    sampled_from: int | None = None
    set_aside: Sequence[Track] = ()  # usable tracks that a sample or a subset leaves out
    n_analysed: int = 0  # tracks decoded since it was opened
    jobs: int | None = None
    scheduler: str | None = None
    store: Store = field(default_factory=Store)
    own_values: dict[Feature, dict[str, np.ndarray]] = field(default_factory=dict)  # by path; never stored

    def __len__(self) -> int:
        return len(self.tracks)

    def __repr__(self) -> str:
        """Name the corpus as a figure should."""
        if self.sampled_from:
            return f"{printable(self.name)}, a seeded sample of {len(self):,} of {self.sampled_from:,} tracks"
        return f"{printable(self.name)}, {len(self):,} {'track' if len(self) == 1 else 'tracks'}"

    @property
    def paths(self) -> list[str]:
        """Each track's path, relative to the corpus."""
        return [track.path for track in self.tracks]

    @property
    def names(self) -> np.ndarray:
        """Each track's artist and title."""
        return np.array([track.name for track in self.tracks], dtype=object)

    @property
    def genres(self) -> np.ndarray:
        """Each track's first genre, or an empty string."""
        return np.array([printable(track.genre) for track in self.tracks], dtype=object)

    @property
    def artists(self) -> np.ndarray:
        """A number for each track's first artist. A track with no artist has a number of its own."""
        numbers: dict[str | int, int] = {}
        return np.array([numbers.setdefault(t.artist or at, len(numbers)) for at, t in enumerate(self.tracks)])

    def subset(self, tracks: Iterable[int] | np.ndarray) -> Corpus:
        """Return the tracks with these indices, or those that a boolean mask marks."""
        chosen = np.asarray(tracks if isinstance(tracks, np.ndarray) else checks.items(tracks, "a subset's tracks"))
        if chosen.dtype == bool and chosen.shape == (len(self),):
            chosen = np.flatnonzero(chosen)
        if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or not chosen.size:
            raise SonemapError(
                f"a subset needs some tracks' indices, or a mask of {len(self)} booleans that marks some"
            )
        if chosen.min() < -len(self) or chosen.max() >= len(self):
            raise SonemapError(f"a subset's indices must be under {len(self)}, the number of tracks")
        if len(chosen) == len(self) > 2 and np.isin(chosen, (0, 1)).all():
            raise SonemapError("a subset's mask must be of booleans, not of 0 and 1")
        kept = [self.tracks[at] for at in chosen.tolist()]
        left_out = np.delete(np.arange(len(self)), chosen).tolist()
        return replace(self, tracks=kept, set_aside=[*self.set_aside, *(self.tracks[at] for at in left_out)])

    def sample(self, size: int, *, seed: int = 0) -> Corpus:
        """Return a seeded sample, or the whole corpus if it is no larger."""
        if checks.whole(size, "a sample's size", 0) >= len(self):
            return self
        sample = self.subset(sample_indices(self.tracks, int(size), seed))
        return replace(sample, sampled_from=self.sampled_from or len(self))

    def with_genres(self, *, at_least: int) -> Corpus:
        """Keep the tracks of genres that have `at_least` tracks. Two such genres are needed."""
        counts = Counter(track.genre for track in self.tracks if track.genre)
        kept = {genre for genre, count in counts.items() if count >= at_least}
        if len(kept) < 2:
            has = f"has {len(kept)}" if counts else "has no genre labels"
            raise NotApplicable(f"This needs two genres with {at_least} or more tracks each, and {self.name} {has}.")
        return self.subset([track.genre in kept for track in self.tracks])

    def at_least(self, n_tracks: int) -> Corpus:
        """Return the corpus if it is large enough."""
        if len(self) < n_tracks:
            raise NotApplicable(f"This needs at least {n_tracks} tracks, and {self.name} has {len(self)}.")
        return self

    def without(self, causes: Mapping[str, str]) -> Corpus:
        """Leave out the tracks with these paths, and list each with its cause in `skipped`."""
        tracks = [track for track in self.tracks if track.path not in causes]
        return replace(self, tracks=tracks, skipped=dict(sorted({**self.skipped, **causes}.items())))

    def with_features(self, name: str, source: Any) -> Corpus:
        """Return the corpus with a feature set of your own, which then works wherever a built-in one does.

        Parameters
        ----------
        name : str
        source : str, Path, pd.DataFrame or callable
            A feature file (.npz, .csv, .arff or .vec), a table indexed by path, or a function from
            (waveform, sample_rate) to a vector. Rows are joined to tracks by path. A function is run now, on each
            excerpt as mono at 44100 Hz. Its values are not stored, so save them with `write_features`.

        Returns
        -------
        Corpus
            Tracks that have no row are left out. A warning names them, and any row that has no track.
        """
        return attaching.with_features(self, name, source)

    def feature_sets(self, *, baselines: bool = False, blind_to_level: bool = False) -> list[str]:
        """Return the sets that `vectors` can give: also the `baselines` if asked, or only those `blind_to_level`."""
        sets = {name: row for name, row in self.sets.items() if baselines or not row.baseline}
        if blind_to_level:
            sets = {name: row for name, row in sets.items() if row.level_db_spl is None}
        return [name for name, row in sets.items() if self.can_give(row.feature)]

    def can_give(self, feature: Feature) -> bool:
        """Say whether every track has a feature, or has the audio from which to compute it."""
        return self.has_audio or not computing.missing(self, [feature], self.tracks)

    def vectors(self, name: str) -> np.ndarray:
        """Return one feature set as it was extracted, shape (n_tracks, size)."""
        if checks.instance(name, "a set's name", str) in self.sets:
            return self.sets[name].to_vectors(self.load(self.sets[name].feature))
        if name in FEATURE_SETS:
            raise NotApplicable(f"This needs the set {name}, and {self.name} has only {', '.join(self.sets)}.")
        raise SonemapError(f"there is no feature set {name!r}; choose from {', '.join(self.sets)}")

    def scaled(self, name: str, method: str | None = None) -> np.ndarray:
        """Return a set ready for a map, scaled by `method` or in its own way. ``a+b`` joins two sets."""
        if "+" in checks.instance(name, "a set's name", str) and name not in self.sets:
            return join([self.scaled(part, method) for part in name.split("+")])
        return scale(self.vectors(name), method or self.sets[name].scaling)

    def gaussians(self, feature: Feature, n_coefficients: int = 20) -> np.ndarray:
        """Return a cepstral feature's means and variances, shape (n_tracks, 2, n_coefficients)."""
        return as_gaussians(self.load(feature), n_coefficients)

    def load(self, feature: Feature) -> np.ndarray:
        """Return a feature, shape (n_tracks, size). What is missing is computed, and every track must give it."""
        checks.instance(feature, "feature", Feature)
        keys = [track.key for track in self.tracks]
        rows = None if feature.own else self.store.read(keys, feature)
        if rows is not None:
            return rows
        ready = self.prepare([feature])
        if len(ready) < len(self):
            path = min(set(self.paths) - set(ready.paths))
            raise SonemapError(f"{path}: {ready.skipped[path]}")
        return computing.own_rows(self, feature) if feature.own else self.load(feature)

    def prepare(self, features: Iterable[Feature], on_samples: Mapping[int, Iterable[Feature]] | None = None) -> Corpus:
        """Compute what is missing, decoding each track once, and return the corpus without the files that failed.

        `on_samples` gives further features that only a seeded sample of each size needs. A failure that belongs to a
        feature rather than a file is an error, and leaves the track usable for all else.
        """
        return computing.prepare(self, features, on_samples or {})

    def require_audio(self, purpose: str) -> None:
        """Raise an error that says how to get the audio, unless it is here."""
        if self.how_to_get_audio:
            raise SonemapError(f"{purpose} needs the audio: {self.how_to_get_audio}")
        if not self.has_audio:
            raise NotApplicable(f"This needs audio, and {self.name} holds only feature files.")
