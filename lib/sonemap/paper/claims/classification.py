"""The claims of Mayer et al. about their Table I."""

import itertools

import pandas as pd

from sonemap.features.table import PAPER_SETS, title
from sonemap.paper.claims.rules import FAILS, HOLDS, Claim, Finding, Needs, above, pick, points
from sonemap.paper.published import published_table
from sonemap.paper.table_i import STORED

CLASSIFIERS = ["1-nn", "3-nn", "naive-bayes", "svm"]
RANKING = ["ssd", "rp", "marsyas", "rh", "chroma"]
TABLE_I = published_table("mayer_table1")


def rh_and_ssd_as_published(table: pd.DataFrame) -> Finding:
    """Each cell is within 1 point. The tracks are the paper's own, so only the folds and the program differ."""
    return _as_published(table, ["rh", "ssd"])


def rp_as_published(table: pd.DataFrame) -> Finding:
    """Each cell is within 1 point, as for RH and SSD."""
    return _as_published(table, ["rp"])


def marsyas_and_chroma_as_published(table: pd.DataFrame) -> Finding:
    """Each cell is within 1 point, as for RH and SSD."""
    return _as_published(table, ["marsyas", "chroma"])


def ssd_is_always_best(table: pd.DataFrame) -> Finding:
    """SSD beats each of the other four sets, with each classifier."""
    return _all_lead(pick(table, within=CLASSIFIERS, this="ssd", that=RANKING[1:]))


def svm_is_always_best(table: pd.DataFrame) -> Finding:
    """The SVM beats each of the other three classifiers, for each set."""
    return _all_lead(pick(table, within=PAPER_SETS, this="svm", that=CLASSIFIERS[:-1]))


def sets_rank_as_published(table: pd.DataFrame) -> Finding:
    """Averaged over the classifiers, each set beats every one after it."""
    ordered = itertools.combinations(RANKING, 2)
    return _all_lead(pd.concat([pick(table, within="mean", this=this, that=that) for this, that in ordered]))


def marsyas_beats_rh(table: pd.DataFrame) -> Finding:
    """It does with each classifier."""
    rows = pick(table, within=CLASSIFIERS, this="marsyas", that="rh")
    return Finding(points(rows), above(rows))


def _as_published(table: pd.DataFrame, sets: list[str]) -> Finding:
    ours = pick(table, feature_set=sets, classifier=CLASSIFIERS).reproduced.to_numpy()
    theirs = pick(TABLE_I, feature_set=sets, classifier=CLASSIFIERS).published.to_numpy()
    gap = abs(ours - theirs).max()
    return Finding(f"largest gap {gap:.2f} points", HOLDS if gap <= 1 else FAILS)


def _all_lead(rows: pd.DataFrame) -> Finding:
    """Check that every difference is positive, and quote the one that speaks most against that."""
    worst = rows.sort_values("ci_high").head(1)
    this, that, within = (title(name) for name in worst[["this", "that", "within"]].iloc[0])
    return Finding(f"at worst, {this} against {that} ({within}): {points(worst)}", above(rows))


def _on_ismirgenre(*sets: str) -> tuple[str, str, Needs]:
    return "05", "mayer_table1", Needs(sets, genres=True, ismirgenre=True)


def _on_any_music(*sets: str) -> tuple[str, str, Needs]:
    return "05", "mayer_table1_contrasts", Needs(sets, genres=True)


CLAIMS = [
    Claim(
        "RH and SSD have the accuracies in Table I",
        "Table I",
        rh_and_ssd_as_published,
        *_on_ismirgenre("rh", "ssd"),
        stored=STORED,
    ),
    Claim("RP has the accuracies in Table I", "Table I", rp_as_published, *_on_ismirgenre("rp")),
    Claim(
        "MARSYAS and Chroma have the accuracies in Table I",
        "Table I",
        marsyas_and_chroma_as_published,
        *_on_ismirgenre("marsyas", "chroma"),
    ),
    Claim(
        "SSD is best with every classifier",
        "section V B, though not in Table I itself",
        ssd_is_always_best,
        *_on_any_music(*PAPER_SETS),
    ),
    Claim(
        "The SVM is the best classifier for every set",
        "section V B, though not in Table I itself",
        svm_is_always_best,
        *_on_any_music(*PAPER_SETS),
    ),
    Claim(
        "The sets rank SSD, RP, MARSYAS, RH, Chroma", "section V B", sets_rank_as_published, *_on_any_music(*PAPER_SETS)
    ),
    Claim("MARSYAS classifies better than RH", "section V C", marsyas_beats_rh, *_on_any_music("marsyas", "rh")),
]
