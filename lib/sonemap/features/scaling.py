"""Scaling feature vectors before a map is trained on them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError


def scale(vectors: ArrayLike, method: str, *, like: ArrayLike | None = None) -> np.ndarray:
    """Scale each column. A constant column becomes 0.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
    method : {"z-score", "min-max", "none"}
        To mean 0 and deviation 1, to the range 0 to 1, or not at all.
    like : array_like, shape (n_others, n_features), optional
        The collection that sets the origin and the unit. By default, the vectors themselves.

    Returns
    -------
    np.ndarray, shape (n_tracks, n_features)

    Examples
    --------
    >>> scale(np.array([[1.0, 5.0], [3.0, 5.0]]), "z-score")
    array([[-1.,  0.],
           [ 1.,  0.]])
    """
    if not isinstance(method, str) or method not in ("none", "z-score", "min-max"):
        raise SonemapError(f"scaling must be none, z-score or min-max, not {method!r}")
    vectors = checks.vectors(vectors)
    like = vectors if like is None else checks.vectors(like, "like")
    if like.shape[1] != vectors.shape[1]:
        raise SonemapError(f"the vectors have {vectors.shape[1]} features, and like has {like.shape[1]}")
    if method == "none":
        return vectors
    width = np.ptp(like, axis=0)
    if method == "z-score":
        origin, unit = like.mean(axis=0), like.std(axis=0)
    else:
        origin, unit = like.min(axis=0), width
    return (vectors - origin) / np.where(width > 0, unit, np.inf)


def join(sets: Sequence[np.ndarray], variances: Sequence[float] | None = None) -> np.ndarray:
    """Put sets side by side, each with a total variance of 1 or as given, so that length does not decide a map.

    Parameters
    ----------
    sets : sequence of array_like, shape (n_tracks, n_features)
        Of the same tracks. Each has its own number of features.
    variances : sequence of float, optional
        A positive total variance for each set.

    Returns
    -------
    np.ndarray, shape (n_tracks, total number of features)
    """
    sets = [checks.vectors(vectors, "each set") for vectors in checks.items(sets, "sets")]
    if len({len(vectors) for vectors in sets}) != 1:
        raise SonemapError(f"need one or more sets of the same tracks; got {[len(vectors) for vectors in sets]} tracks")
    if variances is None:
        variances = [1] * len(sets)
    variances = [checks.number(wanted, "each variance") for wanted in checks.items(variances, "variances")]
    if len(variances) != len(sets) or min(variances) <= 0:
        raise SonemapError(f"need one positive variance for each of the {len(sets)} sets, not {variances}")
    scaled = []
    for vectors, wanted in zip(sets, variances, strict=True):
        spread = np.sqrt(vectors.var(axis=0).sum() / wanted)
        scaled.append(vectors / spread if spread > 0 else vectors)
    return np.hstack(scaled)
