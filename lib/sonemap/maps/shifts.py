"""Data Shifts and Cluster Shifts (Mayer et al., section IV), by the rules of the authors' SOMToolbox."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.maps.som import Map

STABLE, ADJACENT, OUTLIER, HIDDEN = "stable", "adjacent", "outlier", "none"


@dataclass(frozen=True, eq=False)
class DataShifts:
    """One value for each item. Both counts include the item itself."""

    kinds: np.ndarray
    old: np.ndarray  # items near it on the source map
    kept: np.ndarray  # those of them that are also near it on the target map


@dataclass(frozen=True, eq=False)
class ClusterShifts:
    source_clusters: np.ndarray  # for each unit, in the order of `Map.units`
    target_clusters: np.ndarray
    partners: np.ndarray  # for each source cluster, its target cluster
    confidence: np.ndarray  # for each source cluster, the share of its items that go there
    kinds: np.ndarray  # for each item: stable if it goes to its cluster's partner, and an outlier if not


def data_shifts(
    source: ArrayLike,
    target: ArrayLike,
    *,
    source_radius: float = 1,
    target_radius: float = 1,
    cumulative: bool = True,
    percent: bool = True,
    stable: float | None = None,
    outlier: float = 0,
    min_count: int = 1,
) -> DataShifts:
    """Class each item's move from one map to another. The defaults are the paper's rule: a majority stays together.

    An item is *stable* if ``kept`` reaches the stable threshold; else *adjacent* if one stable item is within the
    radius of it on both maps; else an *outlier* if ``kept`` reaches the outlier threshold; else it gets no arrow.

    Parameters
    ----------
    source, target : array_like, shape (n_items, 2)
        Positions on two maps, which may differ in size.
    source_radius, target_radius : float
        What counts as near, in units, bound included.
    cumulative : bool
        False counts only items on the same unit, and keeps the radii for adjacency.
    percent : bool
        Whether thresholds are a per cent of ``old``, or counts.
    stable, outlier : float
        Both are lower bounds. `stable` is by default 51 per cent, or 5 items.
    min_count : int
        With per cents, an item also needs this ``kept`` to get an arrow.

    Returns
    -------
    DataShifts
        For each item, its kind ("stable", "adjacent", "outlier" or "none"), and the counts ``old`` and ``kept``.

    Raises
    ------
    SonemapError
        If the maps place different items, or a radius or threshold is negative or not finite.

    Examples
    --------
    >>> data_shifts(np.array([[0, 0], [0, 0], [0, 0]]), np.array([[2, 2], [2, 1], [0, 0]])).kinds.tolist()
    ['stable', 'stable', 'outlier']
    """
    source, target = checks.positions(source, "source.positions"), checks.positions(target, "target.positions")
    check_same_items(source, target)
    source_radius = checks.number(source_radius, "source_radius", 0)
    target_radius = checks.number(target_radius, "target_radius", 0)
    if stable is None:
        stable = 51 if percent else min(5, len(source))
    stable, outlier = checks.number(stable, "stable", 0), checks.number(outlier, "outlier", 0)
    min_count = checks.whole(min_count, "min_count", 0)

    # Items that share both units share everything, so work on arrows: there are far fewer pairs of them.
    arrows, arrow_of, sizes = np.unique(np.hstack([source, target]), axis=0, return_inverse=True, return_counts=True)
    arrow_of = arrow_of.ravel()  # numpy 2.0.0 returns a column
    starts, ends = arrows[:, :2], arrows[:, 2:]
    near_source = _within(starts, source_radius)
    i, j = near_source.nonzero()
    end_near = np.hypot(*(ends[i] - ends[j]).T) <= target_radius
    near_both = csr_array((end_near, (i, j)), near_source.shape)
    if cumulative:
        old, kept = near_source @ sizes, near_both @ sizes
    else:
        old, kept = _within(starts, 0) @ sizes, sizes

    def reaches(threshold: float) -> np.ndarray:
        if percent:
            return (100 * kept >= threshold * old) & (kept >= min_count)
        return kept >= threshold

    is_stable = reaches(stable)
    is_adjacent = (near_both @ is_stable.astype(int) > 0) & (kept >= (min_count if percent else 0))
    kinds = np.select([is_stable, is_adjacent, reaches(outlier)], [STABLE, ADJACENT, OUTLIER], HIDDEN)
    return DataShifts(kinds[arrow_of], old[arrow_of], kept[arrow_of])


def cluster_shifts(source: Map, target: Map, n_clusters: int = 5) -> ClusterShifts:
    """Cluster each map's units, pair the clusters greedily by confidence, and class each item.

    Ties go to the higher source cluster, then the higher target cluster, as in SOMToolbox.

    Parameters
    ----------
    source, target : Map
        Of the same items. They may differ in size.
    n_clusters : int
        On each map, by Ward's linkage of the units' weights.

    Returns
    -------
    ClusterShifts
        The clusters, their pairing, and whether each item is "stable" or an "outlier".
    """
    checks.instance(source, "source", Map)
    checks.instance(target, "target", Map)
    n_clusters = checks.whole(n_clusters, "n_clusters")
    check_same_items(source.positions, target.positions)
    from_units, to_units = (ward_clusters(som, [n_clusters])[0] for som in (source, target))
    these, those = from_units[source.units], to_units[target.units]
    counts = np.bincount(these * n_clusters + those, minlength=n_clusters**2).reshape(n_clusters, n_clusters)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    partners = np.full(n_clusters, -1)
    for pair in np.argsort(shares, axis=None, kind="stable")[::-1]:
        this, that = divmod(pair, n_clusters)
        if partners[this] < 0 and that not in partners:
            partners[this] = that
    kinds = np.where(partners[these] == those, STABLE, OUTLIER)
    return ClusterShifts(from_units, to_units, partners, shares[np.arange(n_clusters), partners], kinds)


def ward_clusters(som: Map, counts: list[int]) -> np.ndarray:
    """Cut Ward's tree of the units' weights at several counts: shape (len(counts), n_units), numbered by first unit."""
    weights = som.weights.reshape(-1, som.weights.shape[2])
    if not all(1 <= count <= len(weights) for count in counts):
        raise SonemapError(f"a map of {len(weights)} units cannot be cut into {counts} clusters")
    tree = linkage(weights, "ward")
    steps = np.arange(len(tree), dtype=float)  # cutting by step, not height, gives the exact count despite ties
    cuts = []
    for count in counts:
        clusters = fcluster(tree, len(tree) - count + 0.5, "monocrit", monocrit=steps)
        _, first_units, cluster_of = np.unique(clusters, return_index=True, return_inverse=True)
        rank_by_first_unit = first_units.argsort().argsort()
        cuts.append(rank_by_first_unit[cluster_of])
    return np.array(cuts)


def check_same_items(*positions: np.ndarray) -> None:
    if len({array.shape for array in positions}) > 1 or positions[0].shape[1:] != (2,):
        raise SonemapError(f"maps must place the same items, in shape (n_items, 2); got {[p.shape for p in positions]}")


def _within(points: np.ndarray, radius: float) -> csr_array:
    tree = KDTree(points)
    pairs = tree.sparse_distance_matrix(tree, radius, output_type="ndarray")
    return csr_array((np.ones(len(pairs), int), (pairs["i"], pairs["j"])), (len(points), len(points)))
