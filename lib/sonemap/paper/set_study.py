"""Every feature set's maps over many seeds and under every choice of scaling, measured. See notebook 11."""

import itertools
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable
from sonemap.features.scaling import join
from sonemap.features.table import PAPER_SETS, title
from sonemap.intervals import mean
from sonemap.maps.ensemble import Ensemble, neighbour_change, train_ensemble
from sonemap.maps.genres import border_effect, genre_agreement, genre_layout, largest_genre_share, together_unmapped
from sonemap.paper import plan
from sonemap.paper.map_study import SCALINGS, Maps, MapStudy, scaling_of
from sonemap.paper.summaries import common_genres, estimates

Variant = tuple[str, str | None]  # a set, and its scaling
MAX_TRACKS = 2000  # every pair of tracks is counted on every map
CHANCE = "chance", "none"
LIGHT_JOIN = "RH and a little SSD"
GENRE_MEASURES = ("genre agreement", "spread", "area")
_SCALING_WORDS = {"none": "raw", "z-score": "z-scores", "min-max": "min-max", None: "default"}


class SetStudy:
    """The measures of notebook 11, in per cent. What needs genres or two sets raises `NotApplicable` without them."""

    def __init__(self, corpus: Corpus, n_seeds: int, seed: int = 0) -> None:
        self.music = corpus.sample(MAX_TRACKS).at_least(50)
        self.variants = _variants(self.music.feature_sets())
        self.main = dict(self.variants["default"])
        self.vectors = {v: self.music.scaled(*v) for named in self.variants.values() for v in named.values()}
        self._add_yardsticks()
        self.maps = MapStudy(self.vectors, self.music, n_seeds, seed)
        self.resampling = self.maps.resampling
        self._genres, self._artists = self.music.genres, self.music.artists
        self.genres: list[str] = []
        with suppress(NotApplicable):
            self.genres = common_genres(corpus.sample(plan.CONTROL_TRACKS))

    @cached_property
    def measured(self) -> dict[tuple[Any, Variant], np.ndarray]:
        """Each measure of each variant, resampled. A measure of one genre is named by (measure, genre)."""
        return self.maps.measure(self._measures)

    @cached_property
    def between(self) -> dict[tuple[Variant, Variant], np.ndarray]:
        """The neighbour change from one variant's maps to another's, resampled."""
        wanted = {*itertools.product(self.main.values(), repeat=2)}
        for named in self.variants.values():
            if "RP" in named:
                wanted |= {(named["RP"], other) for other in named.values()}
        wanted |= {(variant, variant) for variant in self.vectors}
        return self.maps.measure(lambda maps, _: {(a, b): mean(neighbour_change(maps[a], maps[b])) for a, b in wanted})

    @property
    def one_number(self) -> Variant | None:
        """The map of one number on which genres gather best."""
        numbers = [variant for variant in self.vectors if variant[0].endswith("alone") and self.genres]
        return max(numbers, key=lambda variant: self.value("genre agreement", variant), default=None)

    def value(self, measure: str | tuple[str, str], variant: Variant) -> float:
        """Return a measure on the whole collection."""
        return float(self.measured[measure, variant][0])

    def overall(self) -> pd.DataFrame:
        """Return the measures that are not of one genre."""
        found = {
            (measure, title(name), _SCALING_WORDS[scaling]): values
            for (measure, (name, scaling)), values in self.measured.items()
            if isinstance(measure, str)
        }
        return estimates(found, self.resampling, ["measure", "map", "scaling", "value"])

    def before_and_after(self) -> pd.DataFrame:
        """Return the genre agreement of the paper's sets before and after mapping, and the difference."""
        self._require_genres()
        table = self.overall()
        of_the_paper = table["map"].isin([title(name) for name in PAPER_SETS])
        if not of_the_paper.any():
            raise NotApplicable(f"This needs one of the paper's feature sets, and {self.music.name} has none.")
        return table[of_the_paper & table.measure.isin(["before mapping", "genre agreement", "lost in mapping"])]

    def by_genre(self) -> pd.DataFrame:
        """Return how each genre lies on each set's maps."""
        self._require_genres()
        found = {
            (measure, label, genre): self.measured[(measure, genre), variant]
            for measure in GENRE_MEASURES
            for label, variant in self.variants["default"].items()
            for genre in self.genres
        }
        return estimates(found, self.resampling, ["measure", "map", "genre", "value"])

    def chance_by_genre(self) -> dict[str, list[float]]:
        """Return what each measure of `by_genre` is by chance, for each genre."""
        return {name: [self.value((name, genre), CHANCE) for genre in self.genres] for name in GENRE_MEASURES}

    def changes(self) -> pd.DataFrame:
        """Return the neighbour change between every two sets as a square, with that between seeds on its diagonal."""
        names, variants = list(self.main), self.main.values()
        return pd.DataFrame([[self.between[a, b][0] for b in variants] for a in variants], names, names)

    def excess(self) -> pd.DataFrame:
        """Return how far the change between every two sets exceeds the mean of their own instability."""
        excess = {
            (this, that): self.between[a, b] - (self.between[a, a] + self.between[b, b]) / 2
            for (this, a), (that, b) in itertools.combinations(self.main.items(), 2)
        }
        table = estimates(excess, self.resampling, ["this", "that", "excess"])
        table.insert(2, "change", [self.between[self.main[this], self.main[that]][0] for this, that in excess])
        return table

    def require_two_sets(self) -> None:
        if len(self.music.feature_sets()) < 2:
            raise NotApplicable(f"This needs two feature sets, and {self.music.name} has one.")

    def ensembles(self) -> dict[str, Ensemble]:
        """Return the maps of each of the corpus's sets, under its default scaling."""
        self.require_two_sets()
        whole = self.maps.maps()
        return {title(name): whole[self.main[title(name)]] for name in self.music.feature_sets()}

    def fresh_ensembles(self) -> dict[str, Ensemble]:
        """Return as many maps again, from seeds that nothing else has used."""
        fresh = {}
        for at, name in enumerate(self.music.feature_sets(), len(self.vectors)):
            first = self.maps.seed + at * self.maps.n_seeds
            fresh[title(name)] = train_ensemble(
                self.vectors[self.main[title(name)]], range(first, first + self.maps.n_seeds)
            )
        return fresh

    def _require_genres(self) -> None:
        if not self.genres:
            raise NotApplicable(f"This needs two genres with 10 or more tracks each, which {self.music.name} lacks.")

    def _add_yardsticks(self) -> None:
        """Add a join with less of SSD in it, raw MARSYAS, and the maps of one number."""
        available = self.music.feature_sets()
        for named in self.variants.values():
            if "SSD+RH" in named and "RP" in named:
                named[LIGHT_JOIN] = LIGHT_JOIN, named["SSD+RH"][1]
                parts = [self.vectors[named["SSD"]], self.vectors[named["RH"]]]
                self.vectors[named[LIGHT_JOIN]] = join(parts, [0.2, 0.8])
        if "marsyas" in available:
            self.vectors["marsyas", "none"] = self.music.scaled("marsyas", "none")
        for name, n_bands, number in (("ssd", 24, "loudness alone"), ("chroma", 12, "power alone")):
            if name in available:  # these sets begin with the mean of each band
                self.vectors[number, "none"] = self.music.vectors(name)[:, :n_bands].sum(axis=1, keepdims=True)

    def _measures(self, maps: Maps, tracks: np.ndarray) -> dict[tuple[Any, Variant], float]:
        rng = np.random.default_rng(self.maps.seed)
        shuffled = Ensemble(np.array([rng.permutation(places) for places in next(iter(maps.values())).positions]))
        found: dict[tuple[Any, Variant], float] = {}
        for variant, ensemble in [*maps.items(), (CHANCE, shuffled)]:
            instability = neighbour_change(ensemble, ensemble)
            found["instability", variant] = mean(instability)
            if self.genres:
                of_genres = self._genre_measures(variant, ensemble, tracks, instability)
                found |= {(measure, variant): value for measure, value in of_genres.items()}
        return found

    def _genre_measures(
        self, variant: Variant, ensemble: Ensemble, tracks: np.ndarray, instability: np.ndarray
    ) -> dict[Any, float]:
        genres, artists = self._genres[tracks], self._artists[tracks]
        agreement = genre_agreement(ensemble.together, genres, artists)
        found: dict[Any, float] = {"genre agreement": mean(agreement)}
        if variant != CHANCE:
            unmapped = together_unmapped(self.vectors[variant][tracks], ensemble)
            found["before mapping"] = mean(genre_agreement(unmapped, genres, artists))
            found["lost in mapping"] = found["before mapping"] - found["genre agreement"]
            largest = largest_genre_share(ensemble.together, genres, artists)
            for where, share in (("in mixed areas", largest), ("in a minority", agreement)):
                found[f"instability {where}"] = border_effect(instability, share)
                found[f"instability {where}, within genres"] = border_effect(instability, share, genres)
        for genre in self.genres:
            members = genres == genre
            layout = genre_layout(ensemble, members) | {"genre agreement": mean(agreement[members])}
            found |= {(measure, genre): value for measure, value in layout.items()}
        return found


def _variants(available: list[str]) -> dict[str, dict[str, Variant]]:
    """For each choice of scaling, return the variant behind each title. Many choices share their maps."""
    sets = [*available, "ssd+rh"] if {"ssd", "rh"} <= set(available) else available
    return {
        choice: {
            title(name): (name, scaling_of(name, choice))
            for name in sets
            if choice == "default" or name in (*PAPER_SETS, "ssd+rh")
        }
        for choice in SCALINGS
    }
