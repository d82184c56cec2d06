"""Maps that were trained in SOMToolbox."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sonemap.errors import SonemapError
from sonemap.io.somlib import read_units, read_vectors, sibling
from sonemap.maps.som import Map, place


@dataclass(frozen=True, eq=False)
class SomlibMap:
    """A map from SOMToolbox, with its items in the order of `names`."""

    map: Map
    names: list[str]

    @property
    def mqe(self) -> float:
        """SOMToolbox's own quantisation error: the total distance over the number of units that hold an item."""
        return float(self.map.errors.sum() / np.count_nonzero(self.map.hits))


def read_map(path: str | Path, names: Sequence[str] | None = None) -> SomlibMap:
    """Load a map from the common prefix of its .wgt and .unit files, with the positions and errors that they record.

    Parameters
    ----------
    path : str or Path
        The prefix, or either file.
    names : sequence of str, optional
        Maps are compared item by item, so give another map's names, or a corpus's paths, to get the same order.

    Returns
    -------
    SomlibMap
        Its topographic error needs the items' vectors, so it is NaN unless a .vec file has the same prefix.
    """
    weights_file, units_file, items_file = (sibling(Path(path), suffix) for suffix in (".wgt", ".unit", ".vec"))
    if not weights_file or not units_file:
        raise SonemapError(f"{path} needs a .wgt and a .unit file with that prefix")
    try:
        header, values, _ = read_vectors(weights_file)
        placed = read_units(units_file)
    except (KeyError, ValueError) as error:
        raise SonemapError(f"{path}: cannot read the map: {error}") from None
    weights = values.reshape(int(header["YDIM"]), int(header["XDIM"]), -1).transpose(1, 0, 2)
    names = sorted(placed) if names is None else list(names)
    if odd := placed.keys() ^ set(names):
        raise SonemapError(f"{path} does not hold the same items: {len(odd)} differ, such as {min(odd)!r}")
    recorded = np.array([placed[name] for name in names])
    som = Map(weights, recorded[:, :2].astype(int), np.full((len(names), 2), np.nan), recorded[:, 2])
    if items_file:
        _, vectors, order = read_vectors(items_file)
        rows = dict(zip(order, vectors, strict=True))
        if rows.keys() >= set(names):
            placed_now = place(weights, np.array([rows[name] for name in names]))
            # As a step from the best unit, in case the vectors no longer fall exactly where the map recorded them.
            som = replace(som, runners_up=som.positions + placed_now.runners_up - placed_now.positions)
    return SomlibMap(som, names)
