"""95 % intervals for claims about music in general, rather than about the tracks at hand.

Other music would bring other seed songs, and also other neighbours for them, other maps and other classifiers. So a
`Resampling` deals the artists into two collections with nobody in common, and the whole experiment is run in each.
Half as many tracks give twice the variance, so half the gap between the two results is, in root mean square, the
standard error for the whole (the method of half-samples). A bootstrap would not do: a track drawn twice is its own
nearest neighbour.

A *resampled* result is an array with one entry for the whole collection, then two for each split. Sums and differences
of such arrays are resampled results too, which is how comparisons stay paired.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import NotApplicable, SonemapError

LEAST_HALF = 10  # tracks

Key = TypeVar("Key")


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


def mean(values: np.ndarray) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none.

    Parameters
    ----------
    values : array_like
        One value for each track, with NaN where a track has none.

    Returns
    -------
    float
    """
    values = checks.floats(values, "values", finite=False)
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def over_tracks(values: ArrayLike) -> Estimate:
    """Return the mean with Student's interval, which treats the values as independent, as the level paper does.

    Parameters
    ----------
    values : array_like, shape (n_tracks,)
        One finite value for each track, in any unit. If all are NaN, as for an undefined measure, so is the result.

    Returns
    -------
    Estimate
        The mean and the ends of its 95 % interval, which are NaN if there is only one value.

    Examples
    --------
    >>> np.round(over_tracks(np.array([1.0, 2.0, 3.0])), 2)
    array([ 2.  , -0.48,  4.48])
    """
    values = checks.floats(values, "values", ("n_tracks",), finite=False)
    if np.isnan(values).all():
        return Estimate(np.nan, np.nan, np.nan)
    if not np.isfinite(values).all():
        raise SonemapError("values must be finite: leave out the tracks that have NaN or infinity")
    if len(values) == 1:
        return Estimate(float(values[0]), np.nan, np.nan)
    return _student(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


class Resampling:
    """Random splits of a collection into two halves with no artist in common.

    Given `genres`, the halves keep the collection's mix of them, as a measure of genre needs: its chance level depends
    on that mix.

    Attributes
    ----------
    in_first_half : np.ndarray, shape (n_splits, n_tracks), bool
    members : np.ndarray, shape (1 + 2 n_splits, n_tracks), bool
        The tracks of the whole collection, then of each split's first half and second half.
    """

    def __init__(
        self, artists: ArrayLike, n_splits: int = 100, *, genres: ArrayLike | None = None, seed: int = 0
    ) -> None:
        artists = checks.labels(artists, "artists")
        n_splits = checks.whole(n_splits, "n_splits", 0)
        _, first_tracks, artist_of, sizes = np.unique(
            artists, return_index=True, return_inverse=True, return_counts=True
        )
        strata = np.zeros(len(sizes), np.intp)
        if genres is not None:
            genres = checks.labels(genres, "genres", len(artists))
            strata = np.unique(genres, return_inverse=True)[1][first_tracks]
        rng = np.random.default_rng(checks.seed(seed))
        self.n_artists = len(sizes)
        self.in_first_half = np.empty((n_splits, len(artists)), bool)
        for split in range(n_splits):
            chosen = np.zeros(len(sizes), bool)
            for stratum in np.unique(strata):
                order = rng.permutation(np.flatnonzero(strata == stratum))
                middles = np.cumsum(sizes[order]) - sizes[order] / 2
                is_early = middles < sizes[order].sum() / 2
                chosen[order] = ~is_early if rng.random() < 0.5 else is_early
            self.in_first_half[split] = chosen[artist_of]
        halves = [half for first in self.in_first_half for half in (first, ~first)]
        self.members = np.array([np.ones(len(artists), bool), *halves])

    def each(self, experiment: Callable[[np.ndarray], Mapping[Key, float]]) -> dict[Key, np.ndarray]:
        """Run an experiment on the indices of each collection's tracks, and return each of its results, resampled.

        A half that is too small for the experiment gives NaN.
        """
        whole, *halves = (np.flatnonzero(tracks) for tracks in self.members)
        results = [experiment(whole)]
        for tracks in halves:
            try:
                results.append(experiment(tracks) if len(tracks) >= LEAST_HALF else {})
            except NotApplicable:
                results.append({})
        return {key: np.array([result.get(key, np.nan) for result in results]) for key in results[0]}

    def means(self, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """Return each collection's mean over its tracks, or over those `among` marks. NaN values are passed over.

        `values` has shape (n_tracks,) if a track's value does not depend on the others. If it does, the shape is
        (1 + n_splits, n_tracks): its value in the whole collection, then in its own half of each split.
        """
        values = checks.numbers(values, "values", finite=False)
        n_splits, n_tracks = self.in_first_half.shape
        if values.shape not in ((n_tracks,), (1 + n_splits, n_tracks)):
            raise SonemapError(
                f"values must have shape {(n_tracks,)} or {(1 + n_splits, n_tracks)}, not {values.shape}"
            )
        among = checks.array(among, "among")
        if among.dtype != bool or among.shape not in ((), (n_tracks,), self.members.shape):
            raise SonemapError(f"among must be a boolean mask of the {n_tracks} tracks")
        if values.ndim == 2:
            values = np.repeat(values, 2, axis=0)[1:]
        counted = self.members & among & ~np.isnan(values)
        n_counted = counted.sum(axis=1)
        return np.where(counted, values, 0).sum(axis=1) / np.where(n_counted > 0, n_counted, np.nan)

    def interval(self, resampled: np.ndarray, *, n_tests: int = 1) -> Estimate:
        """Return the whole collection's result with its interval, which is NaN if most splits gave no result.

        If it is picked from among `n_tests` results, the interval is widened so that all hold at once (Bonferroni).
        """
        resampled = checks.floats(resampled, "resampled", ("1 + 2 n_splits",), finite=False)
        if len(resampled) % 2 == 0:
            raise SonemapError(f"a resampled result has one value and then two for each split, not {len(resampled)}")
        n_tests = checks.whole(n_tests, "n_tests", 1)
        errors = (resampled[1::2] - resampled[2::2]) / 2
        known = errors[~np.isnan(errors)]
        if len(known) <= len(errors) / 2 or self.n_artists < 2:
            return Estimate(float(resampled[0]), np.nan, np.nan)
        freedom = 1 / (1 / len(known) + 1 / (self.n_artists - 1))  # few splits and few artists both widen it
        return _student(resampled[0], np.sqrt(np.mean(known**2)), freedom, n_tests)


def _student(value: float, standard_error: float, freedom: float, n_tests: int = 1) -> Estimate:
    from scipy.special import stdtrit

    half_width = stdtrit(freedom, 1 - 0.025 / n_tests) * standard_error
    return Estimate(float(value), float(value - half_width), float(value + half_width))
