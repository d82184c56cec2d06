"""95 % intervals. Tracks by one artist are alike, so most of ours resample artists rather than tracks."""

from typing import NamedTuple

import numpy as np

N_RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


def over_tracks(values: np.ndarray) -> Estimate:
    """Return the mean with Student's interval, which treats the values as independent, as the level paper does.

    >>> np.round(over_tracks(np.array([1.0, 2.0, 3.0])), 2)
    array([ 2.  , -0.48,  4.48])
    """
    from scipy.special import stdtrit

    mean, half = values.mean(), stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return Estimate(float(mean), float(mean - half), float(mean + half))


def over_artists(values: np.ndarray, artists: np.ndarray, *, seed: int = 0) -> Estimate:
    """Return the mean over tracks, with a percentile interval from resampling whole artists.

    NaN marks a track that has no value. With fewer than two artists the interval is NaN. For a paired comparison,
    pass each track's difference.
    """
    known = ~np.isnan(values)
    groups = np.unique(artists[known], return_inverse=True)[1]
    sums, counts = np.bincount(groups, values[known]), np.bincount(groups)
    if len(sums) < 2:
        return Estimate(float(sums[0] / counts[0]) if len(sums) else np.nan, np.nan, np.nan)
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(sums), size=(N_RESAMPLES // 10, len(sums))) for _ in range(10))
    means = np.concatenate([sums[draw].sum(axis=1) / counts[draw].sum(axis=1) for draw in draws])
    return Estimate(float(sums.sum() / counts.sum()), *np.percentile(means, [2.5, 97.5]).tolist())
