"""Features that travel with the package, in one compressed ``.npz`` file that is only read.

It holds the track keys as ``tracks``. Each feature has an array under its own key, and under ``rows of KEY`` the
places in ``tracks`` of the tracks that it covers. The array holds bytes, in the shape (bytes to a value, size,
n_tracks): with like bytes side by side, it compresses better.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sonemap.features.feature import Feature


@dataclass(frozen=True)
class Shipped:
    path: Path

    def tracks_with(self, feature: Feature) -> list[str]:
        """Return the keys of the tracks that have a feature."""
        return self._tracks.get(feature.key, [])

    def read(self, feature: Feature) -> dict[str, np.ndarray]:
        """Return a feature's values by track key."""
        if not self.tracks_with(feature):
            return {}
        with np.load(self.path) as file:
            rows = np.ascontiguousarray(file[feature.key].T).view(feature.dtype)[..., 0]
        return dict(zip(self.tracks_with(feature), rows, strict=True))

    def write(self, values: Mapping[Feature, Mapping[str, np.ndarray]]) -> None:
        """Replace the file, given each feature's values by track key."""
        tracks = sorted({key for by_track in values.values() for key in by_track})
        arrays: dict = {"tracks": np.array(tracks)}
        for feature, by_track in values.items():
            arrays[feature.key] = np.stack(list(by_track.values()))[..., None].view(np.uint8).T.copy()
            arrays[f"rows of {feature.key}"] = np.searchsorted(tracks, list(by_track))
        np.savez_compressed(self.path, **arrays)

    @cached_property
    def _tracks(self) -> dict[str, list[str]]:
        with np.load(self.path) as file:
            tracks = file["tracks"]
            indexes = [name for name in file if name.startswith("rows of ")]
            return {name.removeprefix("rows of "): tracks[file[name]].tolist() for name in indexes}
