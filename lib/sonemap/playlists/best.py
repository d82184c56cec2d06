"""The `best` distance: the cosine between whitened profiles, corrected for hubs. Notebook 13 explains each step."""

from collections.abc import Collection, Sequence

import numpy as np

from sonemap.playlists.profile import PARTS
from sonemap.similarity.distances import Distances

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
        From `features.profile.at_level`.
    reference : sequence of int, optional
        The tracks that stand for the collection. By default up to 1000, evenly spaced.
    parts, whitening, correct_hubs
        For measuring what each ingredient adds.
    """
    chosen = np.arange(0, len(profiles), -(-len(profiles) // N_REFERENCE)) if reference is None else np.array(reference)
    centre = profiles[chosen].mean(axis=0)
    projection = _projection(profiles[chosen] - centre, parts, whitening)
    width = projection.shape[1]
    left = np.ones((len(profiles), width + 2), np.float32)
    points, crowding = left[:, :width], np.zeros(len(profiles), np.float32)
    for first in range(0, len(profiles), 1024):
        block = (profiles[first : first + 1024] - centre) @ projection
        points[first : first + 1024] = block / np.maximum(np.sqrt(np.vecdot(block, block)), 1e-12)[:, None]
    if correct_hubs and len(chosen) > 1:
        crowding = _crowding(points, chosen)
    left[:, width] = 1 + crowding / 2
    right = -left
    right[:, width], right[:, width + 1] = 1, crowding / 2
    return Distances(left, right)


def _projection(centred: np.ndarray, parts: Collection[str], whitening: float) -> np.ndarray:
    """Return the matrix that z-scores, partly whitens and weights each part, then keeps the main axes of the whole."""
    blocks = np.zeros((centred.shape[1],) * 2, np.float32)
    for name in parts:
        part = PARTS[name]
        variance = centred[:, part].var(axis=0)
        unit = np.sqrt(variance + 0.01 * variance.mean() + 1e-8)  # a value that hardly varies is not blown up
        sizes, axes = _main_axes(centred[:, part] / unit)
        gains = (sizes + 0.01 * sizes.mean() + 1e-8) ** (-whitening / 2)
        gains *= (TIMBRE_WEIGHT if name == "timbre" else 1) / np.sqrt(sizes @ gains**2 + 1e-8)
        blocks[part, part] = axes * gains / unit[:, None]
    return blocks @ _main_axes(centred @ blocks)[1][:, -N_DIMENSIONS:]


def _main_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(sizes, 0), axes


def _crowding(points: np.ndarray, reference: np.ndarray) -> np.ndarray:
    others, n, out = points[reference].T, min(N_NEAREST, len(reference) - 1), np.empty(len(points), np.float32)
    for first in range(0, len(points), 1024):
        cosines = points[first : first + 1024] @ others
        own = np.flatnonzero((reference >= first) & (reference < first + 1024))
        cosines[reference[own] - first, own] = -1
        cosines.partition(-n, axis=1)
        out[first : first + 1024] = cosines[:, -n:].mean(axis=1)
    return np.maximum(out, 0)
