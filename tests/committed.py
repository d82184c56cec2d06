"""Comparing a run with the committed tables: words exactly, and each number at a tolerance that fits its unit."""

from pathlib import Path

import numpy as np
import pandas as pd

from sonemap.paper import Results

FIGURES = Path(__file__).parents[1] / "figures"

# Another processor rounds differently, and that is enough to send one map's training another way. Tables that rest on
# single maps, or on which groups happen to be found, are therefore compared only between runs on one machine.
SINGLE_MAPS = (
    *("map_errors", "mayer_fig3", "mayer_fig4", "map_comparisons", "map_splits", "map_split_counts"),
    *("level_map_comparison", "level_map_movers"),
)
OVER_SEEDS = ("map_measures", "map_differences", "map_contrasts", "map_genres", "level_map_excess", "level_map_genres")
# These spell out numbers that are compared where they come from, or turn on which side of zero an interval ends.
DERIVED_WORDS = ("finding", "choices", "reproduced")
NAMES = ("floor", "published", "tolerance", "tracks", "artists")  # numbers that are not results, like any level or n_*

EXACT, POINTS, SEEDS, RELATIVE = {"rtol": 1e-9}, {"atol": 0.5}, {"atol": 3}, {"rtol": 5e-3, "atol": 1e-4}
CORRELATION, CORRELATION_OVER_SEEDS = {"atol": 0.005}, {"atol": 0.05}
UNITS = {  # by table, where results are not in per cent or points
    "loudness_examples": RELATIVE,  # sone, phon and dB
    "terrell_divergences": RELATIVE,
    "playlist_order": {"atol": 0.01},  # doublings
    "level_specification_fits": {"atol": 1},  # per cent of a thousand draws
    "listener_timbre_weights": RELATIVE,
    **dict.fromkeys(("listener_emotions", "listener_emotions_within_genres"), CORRELATION),
    **dict.fromkeys(("listener_emotion_contrasts", "listener_emotion_leads"), CORRELATION),
    **dict.fromkeys(("listener_maps", "listener_map_leads"), CORRELATION_OVER_SEEDS),
}


def tolerance(table, column, rows):
    """Return the absolute tolerance of each row."""
    unit = UNITS.get(table, SEEDS if table in OVER_SEEDS else POINTS)
    if column in NAMES or column.startswith("n_") or column.endswith("db_spl"):
        unit = EXACT
    elif column == "mean_divergence":
        unit = RELATIVE
    size = rows[column].abs().to_numpy()
    allowed = unit.get("atol", 0) + unit.get("rtol", 0) * size
    if table == "level_specification_measures":
        return np.where(rows.measure.str.contains("divergence"), RELATIVE["rtol"] * size, allowed)
    if table == "feature_change_contrasts":
        return np.where(rows.music == "real", 0.02, allowed)  # doublings
    return allowed


def assert_same_table(ours, expected, name):
    assert (list(ours.columns), len(ours)) == (list(expected.columns), len(expected)), name
    for column in expected:
        if pd.api.types.is_numeric_dtype(expected[column]) and not pd.api.types.is_bool_dtype(expected[column]):
            assert ours[column].isna().equals(expected[column].isna()), (name, column)
            too_far = (ours[column] - expected[column]).abs() > tolerance(name, column, expected)
            assert not too_far.any(), f"{name}, {column}:\n{ours[too_far]}\n{expected[too_far]}"
        elif column not in DERIVED_WORDS:
            assert ours[column].equals(expected[column]), f"{name}:\n{ours[column].compare(expected[column])}"


def assert_as_committed(folder, corpus):
    committed = FIGURES / corpus
    assert Results(folder).files == Results(committed).files
    for path in committed.glob("*.csv"):
        if path.stem not in SINGLE_MAPS:
            assert_same_table(pd.read_csv(folder / path.name), pd.read_csv(path), path.stem)
