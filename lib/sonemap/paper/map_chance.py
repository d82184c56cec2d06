"""What the views of Mayer et al. would show if two maps had nothing in common."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from sonemap.maps.som import Map
from sonemap.paper.summaries import shift_summary

N_SHUFFLES = 5
SHIFT_COLUMNS = {
    "mean_distance": "Mean distance (units)",
    "stable_data_shifts": "Stable Data Shifts (%)",
    "stable_cluster_shifts": "Stable Cluster Shifts (%)",
}


def chance_distance(som: Map) -> float:
    """Return the mean distance between any two tracks on a map, in units."""
    grid, hits = np.array(list(np.ndindex(som.shape))), som.hits.ravel()
    return float(hits @ cdist(grid, grid) @ hits / (hits.sum() * (hits.sum() - 1)))


def chance_shifts(source: Map, target: Map, *, radius: float = 1, n_clusters: int = 5, seed: int = 0) -> pd.DataFrame:
    """Return a row like those of `shift_summary`, for tracks that are dealt at random to the target's places."""
    rng = np.random.default_rng(seed)
    shuffled = {
        str(at): (source, replace(target, positions=rng.permutation(target.positions))) for at in range(N_SHUFFLES)
    }
    means = shift_summary(shuffled, radius=radius, n_clusters=n_clusters).mean(numeric_only=True)
    return pd.DataFrame([{"comparison": "chance", **means, "mean_distance": chance_distance(target)}])
