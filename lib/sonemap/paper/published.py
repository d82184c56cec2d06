"""Published numbers, which live in ``data/published.csv`` and nowhere else."""

import pandas as pd

from sonemap import data

_KEYS = {
    "terrell_table1": {"column": "comparison"},
    "terrell_table2": {"row": "n_songs", "column": "comparison"},
    "terrell_causes": {"row": "n_songs", "column": "cause"},
    "terrell_fig5": {"row": "n_songs", "column": "end"},
    "mayer_table1": {"row": "feature_set", "column": "classifier"},
    "timbre_benchmark": {"column": "method"},
    "mayer_genres": {"column": "genre"},
}


def published_table(name: str) -> pd.DataFrame:
    """Return one published table, tidy.

    >>> published_table("terrell_table1").values.tolist()
    [['40 vs 80', 32.0], ['40 vs 120', 29.0], ['80 vs 120', 27.0]]
    """
    table = pd.read_csv(data.FOLDER / "published.csv").query("table == @name").rename(columns=_KEYS[name])
    table = table[[*_KEYS[name].values(), "published"]].reset_index(drop=True)
    return table.astype({"n_songs": int}) if "n_songs" in table else table


def beside_published(ours: pd.DataFrame, name: str) -> pd.DataFrame:
    """Add a ``published`` column before ``reproduced``. It is empty where the paper has no such cell."""
    table = ours.merge(published_table(name), how="left")
    table.insert(table.columns.get_loc("reproduced"), "published", table.pop("published"))
    return table
