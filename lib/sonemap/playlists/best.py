"""The `best` distance: the cosine between whitened profiles corrected for hubs; and its blend with any set."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from sonemap.playlists.profile import PARTS
from sonemap.similarity.distances import Distances

VERSION = 1  # raise it whenever `places` changes, since large collections keep them
N_REFERENCE = 1000  # tracks that set the scaling and the hubness correction; the cost then grows with n, not n²
N_DIMENSIONS = 256
WHITENING = 0.4  # 0 leaves each part's axes as they are, and 1 would make all equally long
TIMBRE_WEIGHT = 2.0
N_NEAREST = 10


def profile_distances(
    profiles: np.ndarray,
    reference: Sequence[int] | None = None,
    *,
    parts: Collection[str] = PARTS,
    whitening: float = WHITENING,
    correct_hubs: bool = True,
) -> Distances:
    """Return d(i, j) = 1 - cos(i, j) + (r_i + r_j) / 2, where r is a track's mean cosine with its ten nearest.

    A track in a crowded region is near everything, and r takes that advantage away (cross-domain similarity local
    scaling, Conneau et al. 2018).

    Parameters
    ----------
    profiles : np.ndarray, shape (n_tracks, 631)
        From `profile.at_level`.
    reference : sequence of int, optional
        The tracks that stand for the collection. By default up to 1000, evenly spaced.
    parts, whitening, correct_hubs
        For measuring what each ingredient adds.
    """
    if reference is None:
        reference = range(0, len(profiles), math.ceil(len(profiles) / N_REFERENCE))
    return distances_between(places(profiles, reference, parts=parts, whitening=whitening, correct_hubs=correct_hubs))


def places(
    profiles: np.ndarray,
    reference: Sequence[int],
    *,
    parts: Collection[str] = PARTS,
    whitening: float = WHITENING,
    correct_hubs: bool = True,
) -> np.ndarray:
    """Return a row for each track: its direction, then 1, then r / 2. It depends only on the track and `reference`."""
    chosen = np.array(reference)
    centre = profiles[chosen].mean(axis=0)
    projection = _projection(profiles[chosen] - centre, parts, whitening)
    rows = np.ones((len(profiles), projection.shape[1] + 2), np.float32)
    directions = rows[:, :-2]
    for first in range(0, len(profiles), 1024):
        block = (profiles[first : first + 1024] - centre) @ projection
        directions[first : first + 1024] = block / np.maximum(np.sqrt(np.vecdot(block, block)), 1e-12)[:, None]
    rows[:, -1] = _hubness(directions, chosen) / 2 if correct_hubs and len(chosen) > 1 else 0
    return rows


def distances_between(rows: np.ndarray) -> Distances:
    """Return the distances between tracks, from their `places`.

    With directions u, the product of (-u_i, 1 + r_i / 2, 1) and (u_j, 1, r_j / 2) is 1 - cos(i, j) + (r_i + r_j) / 2.
    """
    left = -rows
    left[:, -2], left[:, -1] = 1 + rows[:, -1], 1
    return Distances(left, rows)


def cosine_distances(vectors: np.ndarray, n_inside: int | None = None) -> Distances:
    """Return 1 - cos between vectors, once the mean of the first `n_inside` has been taken from all.

    >>> cosine_distances(np.array([[11.0, 0], [10, 1], [9, 0], [10, -1]])).rows([0])
    array([[0., 1., 2., 1.]], dtype=float32)
    """
    centred = vectors - vectors[:n_inside].mean(axis=0, dtype=float)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    directions, one = centred / np.where(lengths > 0, lengths, 1), np.ones_like(lengths)
    return Distances(np.hstack([directions, one], dtype=np.float32), np.hstack([-directions, one], dtype=np.float32))


def blend(distances: Sequence[Distances], reference: Sequence[int]) -> Distances:
    """Sum distances, each over its standard deviation among the `reference` tracks. That ranks as z-scores would."""
    pairs = np.triu_indices(len(reference), 1)
    deviations = [
        one.subset(np.array(reference)).matrix()[pairs].std() if len(reference) > 2 else 1 for one in distances
    ]
    lefts = [one.left / np.float32(deviation or 1) for one, deviation in zip(distances, deviations, strict=True)]
    return Distances(np.hstack(lefts), np.hstack([one.right for one in distances]))


def _projection(centred: np.ndarray, parts: Collection[str], whitening: float) -> np.ndarray:
    """Return the matrix that z-scores, partly whitens and weights each part, then keeps the main axes of the whole."""
    blocks = np.zeros((centred.shape[1],) * 2, np.float32)
    for name in parts:
        part = PARTS[name]
        variance = centred[:, part].var(axis=0)
        unit = np.sqrt(variance + 0.01 * variance.mean() + 1e-8)  # a value that hardly varies is not blown up
        eigenvalues, axes = _main_axes(centred[:, part] / unit)
        gains = (eigenvalues + 0.01 * eigenvalues.mean() + 1e-8) ** (-whitening / 2)
        gains *= (TIMBRE_WEIGHT if name == "timbre" else 1) / np.sqrt(eigenvalues @ gains**2 + 1e-8)
        blocks[part, part] = axes * gains / unit[:, None]
    return blocks @ _main_axes(centred @ blocks)[1][:, -N_DIMENSIONS:]


def _main_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    eigenvalues, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(eigenvalues, 0), axes


def _hubness(points: np.ndarray, reference: np.ndarray) -> np.ndarray:
    others, n, out = points[reference].T, min(N_NEAREST, len(reference) - 1), np.empty(len(points), np.float32)
    for first in range(0, len(points), 1024):
        cosines = points[first : first + 1024] @ others
        own = np.flatnonzero((reference >= first) & (reference < first + 1024))
        cosines[reference[own] - first, own] = -1
        cosines.partition(-n, axis=1)
        out[first : first + 1024] = cosines[:, -n:].mean(axis=1)
    return np.maximum(out, 0)
