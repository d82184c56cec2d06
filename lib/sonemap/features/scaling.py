"""Scaling feature vectors before a map is trained on them."""

from collections.abc import Sequence

import numpy as np

from sonemap.errors import SonemapError


def scale(vectors: np.ndarray, method: str, *, like: np.ndarray | None = None) -> np.ndarray:
    """Scale each column by "z-score", "min-max" or "none". A constant column becomes 0.

    The origin and the unit are taken from the vectors themselves, or from the collection that they are to be `like`.

    >>> scale(np.array([[1.0, 5.0], [3.0, 5.0]]), "z-score")
    array([[-1.,  0.],
           [ 1.,  0.]])
    """
    if method == "none":
        return vectors
    if method not in ("z-score", "min-max"):
        raise SonemapError(f"scaling must be none, z-score or min-max, not {method!r}")
    like = vectors if like is None else like
    width = np.ptp(like, axis=0)
    origin, unit = (like.mean(axis=0), like.std(axis=0)) if method == "z-score" else (like.min(axis=0), width)
    return (vectors - origin) / np.where(width > 0, unit, np.inf)


def join(sets: Sequence[np.ndarray], variances: Sequence[float] | None = None) -> np.ndarray:
    """Put sets side by side, each with a total variance of 1 or as given, so that length does not decide a map."""
    variances = variances or [1] * len(sets)
    spreads = [np.sqrt(vectors.var(axis=0).sum() / wanted) for vectors, wanted in zip(sets, variances, strict=True)]
    return np.hstack([vectors / (spread or 1) for vectors, spread in zip(sets, spreads, strict=True)])
