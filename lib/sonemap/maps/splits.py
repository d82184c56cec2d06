"""Finding tracks that one feature set holds together and another tears apart, which Mayer et al. leave to future work.

Nearly any tight group loosens under another set, so a bare difference says nothing. A group counts only if most of its
pairs are together under the one set, and under the other hardly more of them than of strangers.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import stdtr
from scipy.stats import false_discovery_control

from sonemap import checks
from sonemap.errors import SonemapError
from sonemap.maps.ensemble import Ensemble, check_same_tracks, cohesion

HELD = 50  # per cent of pairs: a majority, as in the paper's stable shifts
TORN = 2  # times the share of all pairs that are together
FALSE_DISCOVERY_RATE = 0.05


def tight_groups(maps: Ensemble, *, min_size: int = 4) -> list[np.ndarray]:
    """Return the groups in which every pair of tracks is together on 80 % of the maps."""
    tree = linkage(squareform(1 - maps.together, checks=False), "complete")
    clusters = fcluster(tree, 0.2 + 1e-6, "distance")
    return [np.flatnonzero(clusters == label) for label in np.flatnonzero(np.bincount(clusters) >= min_size)]


def measure_splits(groups: Sequence[np.ndarray], here: Ensemble, there: Ensemble) -> pd.DataFrame:
    """Test whether each group is held together `here` and torn apart `there`.

    Neither ensemble may have helped to choose the groups. The p value is the larger of two t tests over seeds.

    Parameters
    ----------
    groups : sequence of array_like
        The track indices of each group.
    here, there : Ensemble
        Each of two or more maps, of the same tracks.

    Returns
    -------
    pd.DataFrame
        A row for each group: ``tracks``, ``together_here`` and ``together_there`` (per cent of its pairs), and
        ``p_value``.
    """
    groups = checks.items(groups, "groups")
    check_same_tracks(here, there)
    if min(len(here), len(there)) < 2:
        raise SonemapError("a test over seeds needs at least two maps on each side")
    n_tracks = there.n_tracks
    strangers = cohesion(there, np.random.default_rng(0).permutation(n_tracks)[:200]).mean()
    rows = []
    for tracks in groups:
        held, torn = cohesion(here, tracks), cohesion(there, tracks)
        p_value = max(_p_value_of_excess(held - HELD), _p_value_of_excess(TORN * strangers - torn))
        rows.append((tracks, held.mean(), torn.mean(), p_value))
    return pd.DataFrame(rows, columns=["tracks", "together_here", "together_there", "p_value"])


def find_splits(sources: Mapping[str, Ensemble], targets: Mapping[str, Ensemble]) -> pd.DataFrame:
    """Test every source's tight groups against every target of another name. The widest gaps come first.

    Half of a source's seeds find its groups, and the other half test them. ``found`` marks the discoveries, of which
    under 5 % are expected to be false however the tests depend on each other (Benjamini and Yekutieli).

    Parameters
    ----------
    sources, targets : mapping of str to Ensemble
        Maps of the same tracks, by feature set. A source needs four maps or more. One mapping can be both.

    Returns
    -------
    pd.DataFrame
        The columns of `measure_splits`, with ``together_in``, ``split_in``, ``q_value`` and ``found``.
    """
    if not isinstance(sources, Mapping) or not isinstance(targets, Mapping):
        raise SonemapError("sources and targets must each be a dict from a name to an Ensemble")
    check_same_tracks(*sources.values(), *targets.values())
    if not any(source != target for source in sources for target in targets):
        raise SonemapError("finding splits needs a source and a target with different names")
    if any(len(maps) < 4 for maps in sources.values()):
        raise SonemapError("each source needs at least four maps: two to find groups and two to test them")
    tables = []
    for source, maps in sources.items():
        groups, testing = tight_groups(Ensemble(maps.positions[::2])), Ensemble(maps.positions[1::2])
        for target, there in targets.items():
            if target != source:
                tables.append(measure_splits(groups, testing, there).assign(together_in=source, split_in=target))
    table = pd.concat(tables, ignore_index=True)
    table["q_value"] = false_discovery_control(table.p_value.astype(float), method="by")
    table["found"] = table.q_value < FALSE_DISCOVERY_RATE
    return table.iloc[np.argsort(table.together_there - table.together_here, kind="stable")]


def _p_value_of_excess(values: np.ndarray) -> float:
    """Return the one-sided p value of Student's test that the mean is above zero."""
    standard_error = values.std(ddof=1) / np.sqrt(len(values))
    return float(stdtr(len(values) - 1, -values.mean() / max(standard_error, 1e-6)))
