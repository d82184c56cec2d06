"""Table I of Mayer et al. on the paper's own music: computed if the corpus is ISMIRgenre, and stored if it is not."""

from collections import Counter

import pandas as pd

from sonemap import data
from sonemap.corpus.collection import Corpus
from sonemap.features.table import PAPER_SETS, title
from sonemap.paper.published import published_table

STORED = data.FOLDER / "ismirgenre-accuracies.csv"
RECOMPUTE = "run “sonemap figures FOLDER” on a folder of ISMIRgenre's feature files"
CLASSIFIER_TITLES = {"1-nn": "1-NN", "3-nn": "3-NN", "naive-bayes": "Naive Bayes", "svm": "SVM"}


def is_ismirgenre(corpus: Corpus) -> bool:
    """Recognise the paper's collection by the sizes of its genres, whatever its folder and its genres are called."""
    return sorted(Counter(corpus.genres).values()) == sorted(published_table("mayer_genres").published)


def on_ismirgenre(corpus: Corpus, *, n_runs: int = 10, seed: int = 0) -> tuple[pd.DataFrame, str]:
    """Return our accuracies on ISMIRgenre in per cent, and a sentence that says where they come from."""
    from sonemap.classify import classification_accuracy  # scikit-learn takes a while to load

    sets = [name for name in PAPER_SETS if name in corpus.feature_sets()]
    if not sets or not is_ismirgenre(corpus):
        return pd.read_csv(STORED), (
            "Our values in this table are stored results, which sonemap computed on ISMIRgenre and ships with. "
            f"They were not computed in this run. To recompute them, {RECOMPUTE}."
        )
    rows = [
        (name, *cell)
        for name in sets
        for cell in classification_accuracy(corpus.vectors(name), corpus.genres, n_runs=n_runs, seed=seed).items()
    ]
    table = pd.DataFrame(rows, columns=["feature_set", "classifier", "reproduced"])
    return table, "This corpus is ISMIRgenre, so our values in this table were computed in this run."


def by_classifier(table: pd.DataFrame, value: str, *rows: str) -> pd.DataFrame:
    """Lay out a tidy table as the paper does, with a row for each set and a column for each classifier."""
    named = table.assign(feature_set=table.feature_set.map(title))
    wide = named.pivot_table(value, ["feature_set", *rows], "classifier", sort=False)
    return wide.rename(columns=CLASSIFIER_TITLES).rename_axis(columns=None).reset_index()


def with_published_rows(ours: pd.DataFrame) -> pd.DataFrame:
    """Lay out the whole of Table I, with a row of our values under each of the paper's that we have one for."""
    both = published_table("mayer_table1").merge(ours[["feature_set", "classifier", "reproduced"]], how="left")
    tidy = both.melt(["feature_set", "classifier"], var_name="source").dropna()
    tidy = tidy.sort_values("feature_set", key=lambda names: names.map(PAPER_SETS.index), kind="stable")
    return by_classifier(tidy, "value", "source")
