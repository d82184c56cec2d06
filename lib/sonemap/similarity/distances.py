"""Distances between all pairs of tracks, held as two thin matrices so that no n × n table is needed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError

MAX_MATRIX_TRACKS = 30_000


@dataclass(frozen=True, eq=False)
class Distances:
    """The distance from track i to track j is ``left[i] @ right[j]``."""

    left: np.ndarray
    right: np.ndarray

    def __len__(self) -> int:
        return len(self.left)

    def subset(self, tracks: np.ndarray) -> "Distances":
        return Distances(self.left[tracks], self.right[tracks])

    def rows(self, tracks: np.ndarray | list[int]) -> np.ndarray:
        """Return the distances from some tracks to all, shape (len(tracks), n_tracks)."""
        block = self.left[tracks] @ self.right.T
        block[np.arange(len(block)), tracks] = 0
        return np.maximum(block, 0, out=block)

    def mean_row(self, tracks: list[int]) -> np.ndarray:
        """Return each track's mean distance from some others, as one product however many those are."""
        sums = self.right @ self.left[tracks].sum(axis=0, dtype=float).astype(self.left.dtype)
        sums[tracks] -= np.vecdot(self.left[tracks], self.right[tracks])  # a track is at 0 from itself
        return np.maximum(sums / len(tracks), 0)

    def each_row(self) -> Iterator[np.ndarray]:
        """Yield the rows of the matrix, holding a few at a time."""
        for first in range(0, len(self), 128):
            yield from self.rows(np.arange(first, min(first + 128, len(self))))

    def between(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """Return the distance of each pair (these[k], those[k])."""
        return np.vecdot(self.left[these], self.right[those])

    def matrix(self) -> np.ndarray:
        """Return the whole table, for up to 30,000 tracks."""
        check_matrix_size(len(self))
        return self.rows(np.arange(len(self)))


@dataclass(frozen=True, eq=False)
class DistanceMatrix:
    """A full table of distances, read as `Distances` are. `as_distances` makes one."""

    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def each_row(self) -> Iterator[np.ndarray]:
        return (row.copy() for row in self.values)

    def between(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        return self.values[these, those]

    def matrix(self) -> np.ndarray:
        return self.values


def as_distances(distances: Distances | ArrayLike, name: str = "distances") -> Distances | DistanceMatrix:
    """Return `Distances`, or a plain matrix if it is square, finite, symmetric and least on its diagonal."""
    if isinstance(distances, Distances):
        return distances
    matrix = checks.floats(distances, name, ("n_tracks", "n_tracks"))
    if matrix.shape[0] != matrix.shape[1]:
        raise SonemapError(f"{name} must be a square matrix, not {matrix.shape}: for vectors, use squared_euclidean")
    rounding = 1e-5 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding:
        raise SonemapError(f"{name} must be symmetric: average the matrix with its transpose")
    if (matrix.diagonal() > matrix.min(axis=1) + rounding).any():
        raise SonemapError(f"in {name}, a track is closer to another than to itself: are these similarities?")
    return DistanceMatrix(matrix)


def check_matrix_size(n_tracks: int) -> None:
    if n_tracks > MAX_MATRIX_TRACKS:
        raise SonemapError(f"a full matrix is limited to {MAX_MATRIX_TRACKS:,} tracks, not {n_tracks:,}: take a sample")


def kl_divergences(gaussians: ArrayLike) -> Distances:
    """Return the symmetrised Kullback-Leibler divergence (Eq. 4 of Terrell et al.) between diagonal Gaussians.

    KL(p, q) = Σ [v_p / v_q + v_q / v_p + (m_p - m_q)² (1 / v_p + 1 / v_q) - 2]. Multiplied out, every term is something
    of p times something of q, so all pairs come from one matrix product.

    Parameters
    ----------
    gaussians : array_like, shape (n_tracks, 2, n_coefficients)
        The means m and the variances v, as from `gaussian`.

    Returns
    -------
    Distances
        Between all pairs of tracks. Its ``matrix()`` has shape (n_tracks, n_tracks).

    Raises
    ------
    SonemapError
        If a value is not finite, or a variance is not positive.

    Examples
    --------
    >>> kl_divergences(np.array([[[0.0], [1.0]], [[2.0], [4.0]]])).matrix()
    array([[0.  , 7.25],
           [7.25, 0.  ]])
    """
    gaussians = checks.floats(gaussians, "gaussians", ("n_tracks", "2", "n_coefficients"))
    if gaussians.shape[1] != 2 or (gaussians[:, 1] <= 0).any():
        raise SonemapError("need finite means and positive variances, of shape (n_tracks, 2, n_coefficients)")
    m, v = gaussians.astype(np.float64).transpose(1, 0, 2)
    m = m - m.mean(axis=0)  # less cancels when the terms are summed
    own = (m * m / v - 1).sum(axis=1, keepdims=True)
    one = np.ones_like(own)
    left = [v + m * m, 1 / v, m, m / v, own, one]
    right = [1 / v, v + m * m, -2 * m / v, -2 * m, one, own]
    return Distances(np.hstack(left), np.hstack(right))


def squared_euclidean(vectors: ArrayLike) -> Distances:
    """Return |x - y|² between vectors, as |x|² + |y|² - 2 x·y.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
        Finite, and already scaled as they should count. See `scale`.

    Returns
    -------
    Distances
        Between all pairs of tracks. Its ``matrix()`` has shape (n_tracks, n_tracks).

    Examples
    --------
    >>> squared_euclidean(np.array([[0.0, 0.0], [3.0, 4.0]])).rows([0])
    array([[ 0., 25.]])
    """
    vectors = checks.vectors(vectors)
    x = vectors - vectors.mean(axis=0, dtype=np.float64)
    squares = np.vecdot(x, x)[:, None]
    one = np.ones_like(squares)
    return Distances(np.hstack([x, squares, one]), np.hstack([-2 * x, one, squares]))
