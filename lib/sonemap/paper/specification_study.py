"""The level paper's whole experiment under one specification, with an interval for all that its claims rest on."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable
from sonemap.features.feature import PAPER_LEVELS
from sonemap.intervals import Estimate, Resampling
from sonemap.paper.claims.level import BY_SPECIFICATION
from sonemap.paper.claims.rules import FAILS, UNKNOWN
from sonemap.paper.summaries import pairs
from sonemap.paper.verdicts import lacking
from sonemap.similarity.change import playlist_change, triplet_change
from sonemap.similarity.distances import Distances, kl_divergences
from sonemap.similarity.neighbours import nearest_resampled

COEFFICIENT_COUNTS = (12, 20, 29)
N_TRIPLETS = 100_000  # for the halves; the whole collection's are all counted

Rows = Iterator[tuple[str, str, Estimate]]  # the measure, what it is of, and its estimate


class SpecificationStudy:
    """The level paper's measures under any specification, on one set of triplets and one set of half-samples."""

    def __init__(self, artists: np.ndarray) -> None:
        self.resampling = Resampling(artists)
        i, j, k = np.random.default_rng(0).integers(len(artists), size=(3, N_TRIPLETS))
        self._triplets = np.array([i, j, k])[:, (i != j) & (i != k) & (j != k)]
        self._triplets_in = [np.flatnonzero(half[self._triplets].all(axis=0)) for half in self.resampling.members[1:]]

    def measure(self, gaussians: Mapping[int, np.ndarray]) -> pd.DataFrame:
        """Return every measure, given the Gaussians of 29 coefficients at each of the paper's levels."""
        divergences = {
            (level, count): kl_divergences(gaussians[level][..., :count])
            for level, count in itertools.product(PAPER_LEVELS, COEFFICIENT_COUNTS)
        }
        usual = {level: divergences[level, 20] for level in PAPER_LEVELS}
        rows = [*self._divergences(usual), *self._triplet_changes(usual), *self._playlist_changes(divergences)]
        return pd.DataFrame(
            [(measure, of, *estimate) for measure, of, estimate in rows], columns=["measure", "of", *Estimate._fields]
        )

    def _divergences(self, divergences: Mapping[int, Distances]) -> Rows:
        """Fig. 3. A few pairs lie very far apart, so intervals are taken on a logarithmic scale."""
        logs = {}
        for level, distances in divergences.items():
            matrix = distances.matrix()
            mean = self._mean_over_pairs(matrix)
            logs["mean divergence", level] = np.log(mean)
            logs["variance of divergence", level] = np.log(self._mean_over_pairs(matrix**2) - mean**2)
            logs["typical divergence", level] = self._mean_over_pairs(np.log(np.maximum(matrix, 0.1)))
        for (measure, level), values in logs.items():
            yield measure, f"{level}", Estimate(*np.exp(self.resampling.interval(values)))
            if (measure, level - 40) in logs:
                ratio = np.exp(self.resampling.interval(values - logs[measure, level - 40]))
                yield measure, f"{level} over {level - 40}", Estimate(*ratio)

    def _mean_over_pairs(self, matrix: np.ndarray) -> np.ndarray:
        members = self.resampling.members.astype(float)
        sizes = members.sum(axis=1)
        totals = np.vecdot(members @ matrix, members) - members @ matrix.diagonal()
        return totals / np.where(sizes > 2, sizes * (sizes - 1), np.nan)

    def _triplet_changes(self, divergences: Mapping[int, Distances]) -> Rows:
        """Table 1."""
        i, j, k = self._triplets
        matrices = {level: distances.matrix() for level, distances in divergences.items()}
        closest = {level: np.argmin([d[i, j], d[i, k], d[j, k]], axis=0) for level, d in matrices.items()}
        for name, (a, b) in pairs(PAPER_LEVELS).items():
            changed = closest[a] != closest[b]
            halves = [100 * changed[inside].mean() if len(inside) else np.nan for inside in self._triplets_in]
            whole = triplet_change(divergences[a], divergences[b]).per_cent
            yield "triplets", name, self.resampling.interval(np.array([whole, *halves]))

    def _playlist_changes(self, divergences: Mapping[tuple[int, int], Distances]) -> Rows:
        """Table 2, and Figs. 4 and 5."""
        lists = {key: nearest_resampled(distances, 24, self.resampling) for key, distances in divergences.items()}
        interval, levels, counts = self.resampling.interval, pairs(PAPER_LEVELS), pairs(COEFFICIENT_COUNTS)

        def change(before: tuple[int, int], after: tuple[int, int], n_songs: int) -> np.ndarray:
            return self.resampling.means(playlist_change(lists[before], lists[after], n_songs))

        def fig5(n_songs: int) -> list[np.ndarray]:
            return [change((level, a), (level, b), n_songs) for level in PAPER_LEVELS for a, b in counts.values()]

        ten = {name: change((a, 20), (b, 20), 10) for name, (a, b) in levels.items()}
        for name, (a, b) in levels.items():
            yield "playlist", name, interval(ten[name])
            yield "1 song less 24", name, interval(change((a, 20), (b, 20), 1) - change((a, 20), (b, 20), 24))
        for this, that in (("40 vs 80", "40 vs 120"), ("80 vs 120", "40 vs 80")):
            yield "playlist", f"{this} less {that}", interval(ten[this] - ten[that])

        by_level = np.mean([change((a, n), (b, n), 10) for n in COEFFICIENT_COUNTS for a, b in levels.values()], axis=0)
        yield "playlist", "level less coefficients", interval(by_level - np.mean(fig5(10), axis=0))
        yield "Fig. 5", "most", interval(np.max(fig5(1), axis=0))
        yield "Fig. 5", "least", interval(np.min(fig5(24), axis=0))


def judge_each(settings: Mapping[tuple, pd.DataFrame], corpus: Corpus) -> pd.DataFrame:
    """Judge each claim (a column) on each setting's measures (a row), unless the corpus lacks what the claim needs."""
    outcomes = pd.DataFrame(index=pd.MultiIndex.from_tuples(list(settings)))
    for claim in BY_SPECIFICATION:
        if lacking(claim.needs, corpus):
            outcomes[claim.text] = UNKNOWN
        else:
            outcomes[claim.text] = [claim.judge(measures).verdict for measures in settings.values()]
    return outcomes


def not_ruled_out(outcomes: pd.DataFrame, results: Mapping[str, Sequence[Callable]]) -> pd.DataFrame:
    """Mark the settings in which none of a result's claims fails. `results` gives the claims by their rules."""
    if (outcomes == UNKNOWN).any(axis=None):
        raise NotApplicable("This corpus is too small to say.")
    text_of = {claim.judge: claim.text for claim in BY_SPECIFICATION}
    claims = {name: [text_of[rule] for rule in rules] for name, rules in results.items()}
    return pd.DataFrame({name: (outcomes[texts] != FAILS).all(axis=1) for name, texts in claims.items()})
