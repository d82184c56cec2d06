"""Training a self-organising map: online with MiniSom, as in the paper, or by a fast batch method."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.kernels import kernel

TRACKS_PER_UNIT = 5.2
MAX_UNITS = 25_000
SKETCH_SIZE = 32
FINAL_WIDTH = 0.9  # in units; narrower would fit more closely, but tear the map
SAMPLED_ABOVE_WIDTH, LEAST_SAMPLE = 1.5, 2000
PASSES = {"online": 10, "batch": 20}


@dataclass(frozen=True, eq=False)
class Map:
    """A trained map, and where the items fall on it."""

    weights: np.ndarray  # (width, height, n_features)
    positions: np.ndarray  # (n_items, 2): each item's best unit
    runners_up: np.ndarray  # (n_items, 2): its second-best unit, or NaN where that is not known
    errors: np.ndarray  # (n_items,): its distance to the best unit's weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.shape[0], self.weights.shape[1]

    @property
    def units(self) -> np.ndarray:
        """Each item's unit as one number, x × height + y."""
        return self.positions[:, 0] * self.shape[1] + self.positions[:, 1]

    @property
    def hits(self) -> np.ndarray:
        """The number of items on each unit, shape (width, height)."""
        return np.bincount(self.units, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @property
    def quantisation_error(self) -> float:
        """The mean distance from an item to its unit's weights."""
        return float(self.errors.mean())

    @property
    def topographic_error(self) -> float:
        """The share of items whose second-best unit is not among the eight round their best."""
        steps_apart = np.abs(self.positions - self.runners_up).max(axis=1)
        return np.nan if np.isnan(steps_apart).any() else float(np.mean(steps_apart > 1))


def default_shape(n_items: int) -> tuple[int, int]:
    """Return a grid with about five items to a unit.

    Parameters
    ----------
    n_items : int
        How many items the map will hold.

    Returns
    -------
    (int, int)
        Width and height, in units.

    Examples
    --------
    >>> default_shape(1458), default_shape(400)
    ((20, 14), (10, 8))
    """
    n_items = checks.whole(n_items, "n_items", 0)
    n_units = min(n_items / TRACKS_PER_UNIT, MAX_UNITS * 0.99)
    width = max(round(np.sqrt(n_units * 1.4)), 2)
    return width, max(round(n_units / width), 2)


def train_som(
    vectors: ArrayLike,
    shape: tuple[int, int] | None = None,
    seed: int = 0,
    method: str = "batch",
    *,
    passes: int | None = None,
    start: Map | None = None,
) -> Map:
    """Train a map on a rectangular grid, from weights that are random items. The vectors are not scaled.

    The neighbourhood is Gaussian. Its width starts at a quarter of the longer side and shrinks to about one unit.

    Parameters
    ----------
    vectors : array_like, shape (n_items, n_features)
        Finite, and already scaled as they should count. See `scale`.
    shape : (width, height), optional
        By default about five items to a unit.
    seed : int
        Chooses the first weights and, online, the order of the items.
    method : {"batch", "online"}
        "online" moves the weights after each item, at a rate that falls from 0.5 to 0. "batch" moves each unit to the
        weighted mean of the items round it, once a pass, and is hundreds of times faster.
    passes : int, optional
        Over the data: by default 10 online and 20 in batch.
    start : Map, optional
        A map of the same items to carry on from, in batch and at the final width, so that the layout is kept.

    Returns
    -------
    Map
        The units' ``weights``, and each item's grid ``positions``.

    Examples
    --------
    >>> som = train_som(np.random.default_rng(0).random((500, 2)), shape=(8, 6))
    >>> som.weights.shape, som.topographic_error < 0.06
    ((8, 6, 2), True)
    """
    vectors = checks.vectors(vectors)
    seed = checks.seed(seed)
    method = checks.choice(method, "method", PASSES)
    passes = PASSES[method] if passes is None else checks.whole(passes, "passes", 1)
    if start is not None:
        checks.instance(start, "start", Map)
        if method != "batch" or len(start.positions) != len(vectors):
            raise SonemapError("a start must be a map of the same items, and needs the method 'batch'")
        shape = start.shape
    shape = default_shape(len(vectors)) if shape is None else _checked_shape(shape)
    centre = vectors.mean(axis=0)
    centred = (vectors - centre).astype(np.float32, copy=False)
    width = max(max(shape) / 4, 1.0)
    if method == "online":
        weights = _online(centred, shape, seed, passes, width)
    else:
        weights = _batch(centred, shape, seed, passes, width, start)
    return Map(weights + centre, *_locate(weights, centred))


def place(weights: np.ndarray, vectors: np.ndarray) -> Map:
    """Find where vectors fall on weights of shape (width, height, n_features)."""
    weights = checks.floats(weights, "weights", ("width", "height", "n_features"))
    vectors = checks.vectors(vectors)
    if vectors.shape[1:] != weights.shape[2:]:
        raise SonemapError(f"the map has {weights.shape[2]} features and the items have {vectors.shape[1]}")
    centre = vectors.mean(axis=0)
    return Map(weights, *_locate(weights - centre, vectors - centre))


def _checked_shape(shape: tuple[int, int]) -> tuple[int, int]:
    sides = [checks.whole(side, "each side of the shape", 1) for side in checks.items(shape, "shape")]
    if len(sides) != 2 or not 2 <= sides[0] * sides[1] <= MAX_UNITS:
        raise SonemapError(f"shape must be a whole width and height that give 2 to {MAX_UNITS:,} units, not {shape}")
    return sides[0], sides[1]


def _locate(weights: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each item's best unit, second-best unit and error. The nearest w has the largest x·w - |w|² / 2."""
    flat = weights.reshape(-1, weights.shape[2]).astype(vectors.dtype, copy=False)
    half_norms = np.vecdot(flat, flat) / 2
    best, errors = np.empty((2, len(vectors)), np.int64), np.empty(len(vectors))
    for first in range(0, len(vectors), 512):
        rows = slice(first, first + 512)
        scores = vectors[rows] @ flat.T - half_norms
        best[0, rows] = winners = scores.argmax(axis=1)
        scores[np.arange(len(scores)), winners] = -np.inf
        best[1, rows] = scores.argmax(axis=1)
        misses = flat[winners]
        misses -= vectors[rows]
        errors[rows] = np.sqrt(np.vecdot(misses, misses))
    positions, runners_up = np.stack(np.divmod(best, weights.shape[1]), axis=-1)
    return positions, runners_up, errors


def _online(centred: np.ndarray, shape: tuple[int, int], seed: int, passes: int, width: float) -> np.ndarray:
    from minisom import MiniSom

    # Weights never leave the span of the items. With fewer items than features, it is quicker to train there.
    items, basis = centred.astype(np.float64), None
    if len(items) < items.shape[1]:
        basis, coordinates = np.linalg.qr(items.T)
        items = np.ascontiguousarray(coordinates.T)
    som = MiniSom(
        *shape,
        items.shape[1],
        sigma=width,
        learning_rate=0.5,
        decay_function="linear_decay_to_zero",
        sigma_decay_function="linear_decay_to_one",
        random_seed=seed,
    )
    som.random_weights_init(items)
    som.train(items, passes * len(items), random_order=True)
    return som.get_weights() if basis is None else som.get_weights() @ basis.T


def _batch(
    centred: np.ndarray, shape: tuple[int, int], seed: int, passes: int, width: float, start: Map | None
) -> np.ndarray:
    """Order the map in a sketch of the main axes. Only the last assignment is turned into full weights."""
    rng = np.random.default_rng(seed)
    sketch = _sketch(centred, rng)
    with_ones = np.hstack([sketch, np.ones((len(sketch), 1), np.float32)])
    widths = np.geomspace(FINAL_WIDTH if start else width, FINAL_WIDTH, passes)
    n_units = shape[0] * shape[1]
    if start:
        weights = _smoothed_means(sketch, start.units, shape, FINAL_WIDTH)
    else:
        weights = sketch[rng.choice(len(sketch), n_units, replace=n_units > len(sketch))]
    for sigma in widths:
        flat = weights.reshape(n_units, -1)
        scoring = np.vstack([flat.T, -np.vecdot(flat, flat) / 2])
        used = _enough_items(len(sketch), sigma, rng)
        items = with_ones[used]
        units = np.concatenate([(items[at : at + 512] @ scoring).argmax(axis=1) for at in range(0, len(items), 512)])
        weights = _smoothed_means(sketch[used], units, shape, sigma)
    return _smoothed_means(centred[used], units, shape, FINAL_WIDTH)


def _enough_items(n_items: int, sigma: float, rng: np.random.Generator) -> np.ndarray | slice:
    """A wide neighbourhood averages over many units, so in a large collection a sample of the items will do."""
    size = max(round(n_items * (SAMPLED_ABOVE_WIDTH / sigma) ** 2), LEAST_SAMPLE)
    return slice(None) if size >= n_items else rng.choice(n_items, size, replace=False)


def _sketch(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Project on roughly the 32 main axes, by a randomised range finder."""
    if centred.shape[1] <= SKETCH_SIZE:
        return centred
    basis = centred[rng.choice(len(centred), min(SKETCH_SIZE, len(centred)), replace=False)].T
    basis = centred.T @ (centred @ np.linalg.qr(basis)[0])
    return centred @ np.linalg.qr(basis)[0]


def _smoothed_means(items: np.ndarray, units: np.ndarray, shape: tuple[int, int], sigma: float) -> np.ndarray:
    """Return each unit's Gaussian-weighted mean of the items. The Gaussian separates into x and y."""
    n_units = shape[0] * shape[1]
    along_x, along_y = (_neighbourhood(n, sigma) for n in shape)
    unit_sums = _unit_sums(np.ascontiguousarray(items), units, n_units)
    smoothed_along_x = along_x @ unit_sums.reshape(shape[0], -1)
    sums = along_y @ smoothed_along_x.reshape(*shape, -1)
    counts = along_x @ np.bincount(units, minlength=n_units).reshape(shape).astype(np.float32) @ along_y
    return sums / counts[..., None]


@kernel
def _unit_sums(items: np.ndarray, units: np.ndarray, n_units: int) -> np.ndarray:
    sums = np.zeros((n_units, items.shape[1]), items.dtype)
    for item, unit in enumerate(units):
        for feature in range(items.shape[1]):
            sums[unit, feature] += items[item, feature]
    return sums


@lru_cache(maxsize=256)
def _neighbourhood(n_units: int, sigma: float) -> np.ndarray:
    """Return the Gaussian between the units of a row. Its floor spares a unit far from all items 0 / 0."""
    apart = np.subtract.outer(np.arange(n_units), np.arange(n_units))
    return np.maximum(np.exp(-0.5 * (apart / sigma) ** 2), 1e-12).astype(np.float32)
