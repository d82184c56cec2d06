"""Each testable claim of the two papers, with the rule that judges it from the notebooks' tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sonemap.features.profile import THRESHOLD
from sonemap.features.table import PAPER_SETS, title
from sonemap.paper.published import published

HOLDS, IN_PART, FAILS, UNKNOWN = "holds", "holds in part", "does not hold", "cannot be judged on this corpus"
TERRELL, MAYER = "Terrell et al.", "Mayer et al."

Tables = Callable[[str], pd.DataFrame]  # raises LookupError for a table that was not written
Finding = tuple[str, Iterable[bool]]  # our value in words, and the outcome of each check


@dataclass(frozen=True)
class Claim:
    paper: str
    notebook: str
    claim: str
    published: str
    rule: str
    judge: Callable[[Tables], Finding]


def verdicts(folder: Path) -> pd.DataFrame:
    """Judge every claim from the tables in a folder."""

    def tables(name: str) -> pd.DataFrame:
        if not (folder / f"{name}.csv").exists():
            raise LookupError(name)
        return pd.read_csv(folder / f"{name}.csv")

    rows = []
    for claim in (*_terrell(), *_mayer()):
        try:
            ours, checks = claim.judge(tables)
        except LookupError:
            ours, checks = "", []
        outcome = verdict(checks)
        rows.append(
            (
                claim.paper,
                claim.claim,
                claim.published,
                "not available" if outcome == UNKNOWN else ours,
                outcome,
                claim.notebook,
                claim.rule,
            )
        )
    return pd.DataFrame(rows, columns=["paper", "claim", "published", "reproduced", "verdict", "notebook", "rule"])


def verdict(checks: Iterable[bool]) -> str:
    """Sum up a rule's checks.

    >>> [verdict(checks) for checks in ([True, True], [True, False], [False], [])]
    ['holds', 'holds in part', 'does not hold', 'cannot be judged on this corpus']
    """
    passed = list(checks)
    return UNKNOWN if not passed else HOLDS if all(passed) else IN_PART if any(passed) else FAILS


def _terrell() -> list[Claim]:
    table1, table2, causes = (published(f"terrell_{name}") for name in ("table1", "table2", "causes"))
    ten = _per_cent(table2[table2.n_songs == 10].published)
    ends = _per_cent(table2.groupby("n_songs").published.mean()[[1, 24]])

    def triplets(tables: Tables) -> Finding:
        rows = tables("terrell_table1").dropna()
        return _per_cent(rows.reproduced), (rows.reproduced - rows.published).abs() <= 5

    def ten_songs(tables: Tables) -> pd.DataFrame:
        return tables("terrell_table2").dropna().query("n_songs == 10").set_index("comparison")

    def table(tables: Tables) -> Finding:
        rows = tables("terrell_table2").dropna()
        gaps = (rows.reproduced - rows.published).abs().groupby(rows.comparison, sort=False).max()
        return f"largest gaps {_numbers(gaps)} points", gaps <= 10

    def shorter(tables: Tables) -> Finding:
        rows = tables("terrell_table2").set_index(["n_songs", "comparison"])
        short, long = rows.loc[1], rows.loc[24]
        return _per_cent([short.reproduced.mean(), long.reproduced.mean()]), short.ci_low > long.ci_high

    def order(tables: Tables) -> Finding:
        rows = ten_songs(tables)
        return _per_cent(rows.reproduced), np.diff(rows.reproduced[["40 vs 120", "40 vs 80", "80 vs 120"]]) > 0

    def rising(name: str, column: str) -> Callable[[Tables], Finding]:
        def judge(tables: Tables) -> Finding:
            values = tables(name).set_index("level_db_spl")[column][[40, 80, 120]]
            return _numbers(values), np.diff(values) > 0

        return judge

    def homogenised(tables: Tables) -> Finding:
        quiet, middle, loud = medians = tables("terrell_divergences").set_index("level_db_spl")["median"][[40, 80, 120]]
        return _numbers(medians), [quiet < middle, loud < middle]

    def blind(tables: Tables) -> Finding:
        change = tables("level_controls").query("control == 'MFCC gain'").change
        return _per_cent(change), change < 1

    def audible(tables: Tables) -> Finding:
        rows = tables("level_floors").query(f"floor == {THRESHOLD}").dropna()
        return _per_cent(rows.change), rows.ci_low > 50

    def genre(tables: Tables) -> Finding:
        rows = tables("level_by_genre").query("comparison == 'mean'").dropna()
        checks = [rows.ci_high.min() < rows.ci_low.max()] if len(rows) > 1 else []
        return f"{rows.change.min():.0f} to {rows.change.max():.0f} %", checks

    def coefficients(tables: Tables) -> Finding:
        return _per_cent(tables("terrell_causes").reproduced), _contrast(
            "level_contrasts", [("level", "coefficients")]
        )(tables)[1]

    each_off = [(f"no {part}", "whole model") for part in ("threshold", "spread", "compression")]
    noise = [("level, one half", "other half"), ("other half and level", "other half")]
    claims = [
        (
            "03",
            "Quiet playback is narrow-band and loud playback broad-band (per cent audible)",
            "Fig. 1",
            "The audible share of the example track rises at each step from 40 to 80 to 120 dB",
            rising("terrell_audible", "audible"),
        ),
        (
            "03",
            "The mean divergence grows with level",
            "Fig. 3",
            "It rises at each step from 40 to 80 to 120 dB",
            rising("terrell_divergences", "mean"),
        ),
        (
            "03",
            "The variance of the divergence grows with level",
            "Fig. 3",
            "It rises at each step from 40 to 80 to 120 dB",
            rising("terrell_divergences", "var"),
        ),
        (
            "03",
            "Both low and high levels make tracks more alike",
            "section 5",
            "The median divergence is lower at 40 dB, and at 120 dB, than at 80 dB",
            homogenised,
        ),
        (
            "04",
            "Level changes the closest pair in about 30 % of triplets",
            _per_cent(table1.published),
            "Each of the three values is within 5 points of the paper's",
            triplets,
        ),
        (
            "04",
            "Playlists at different levels differ greatly",
            ten,
            "For each pair of levels, clearly more than half of a 10-song playlist changes",
            lambda t: (_per_cent(ten_songs(t).reproduced), ten_songs(t).ci_low > 50),
        ),
        (
            "04",
            "Playlists change by the amounts in Table 2",
            "Table 2",
            "For each pair of levels, every row is within 10 points of the paper's",
            table,
        ),
        (
            "04",
            "Short playlists change more than long ones",
            ends,
            "For each pair of levels, the interval for 1 song lies above that for 24",
            shorter,
        ),
        (
            "04",
            "80 vs 120 dB changes most, and 40 vs 120 dB least",
            ten,
            "At 10 songs, 40 vs 80 lies above the one and below the other",
            order,
        ),
        (
            "08",
            "Level matters more than the number of coefficients",
            _per_cent(causes.published),
            "Level changes clearly more than going from 12 to 29 coefficients",
            coefficients,
        ),
        (
            "08",
            "The change is significant, not the method's own unsteadiness",
            "section 4.2",
            "On half clips, level changes clearly more than the other half does; and it clearly adds to that",
            _contrast("level_contrasts", noise),
        ),
        ("08", "MFCCs do not depend on level", "section 1", "40 dB of gain changes under 1 % of a playlist", blind),
        (
            "08",
            "The change is one in what is heard",
            "abstract",
            "With the floor at the threshold of hearing, clearly more than half changes for each pair of levels",
            audible,
        ),
        (
            "09",
            "Threshold, spread of excitation and compression each contribute",
            "section 1",
            "Switching each off clearly lowers the mean change",
            _contrast("level_mechanism_contrasts", each_off, lambda rows: rows.ci_high < 0),
        ),
        (
            "09",
            "The effect depends on genre (a conjecture)",
            "section 5",
            "The intervals of some two genres do not overlap",
            genre,
        ),
    ]
    return [Claim(TERRELL, *claim) for claim in claims]


def _mayer() -> list[Claim]:
    theirs = _accuracies(published("mayer_table1"), "published")

    def ours(tables: Tables) -> pd.DataFrame:
        return _accuracies(tables("mayer_table1"), "reproduced")

    def cells(tables: Tables) -> Finding:
        same_music = sorted(tables("corpus_genres").tracks) == sorted(published("mayer_genres").published)
        gaps = (ours(tables) - theirs).abs().dropna().to_numpy().ravel()
        return f"{len(gaps)} cells, largest gap {gaps.max():.2f} points", gaps <= 1 if same_music else []

    def ssd_best(table: pd.DataFrame) -> Finding:
        winners = table.loc[list(PAPER_SETS)].idxmax()
        return "best: " + " / ".join(map(title, winners)), winners == "ssd"

    def svm_best(table: pd.DataFrame) -> Finding:
        wins = table.idxmax(axis=1) == "svm"
        return f"for {wins.sum()} of {len(wins)} sets", wins

    def ranking(table: pd.DataFrame) -> Finding:
        steps = -table.loc[["ssd", "rp", "marsyas", "rh", "chroma"]].mean(axis=1).diff().dropna()
        return " > ".join(map(title, table.mean(axis=1).sort_values(ascending=False).index)), steps > 0

    def marsyas_over_rh(table: pd.DataFrame) -> Finding:
        gaps = table.loc["marsyas"] - table.loc["rh"]
        return f"by {_numbers(gaps, '+.1f')} points", gaps > 0

    def from_table1(claim: str, rule: str, judge: Callable[[pd.DataFrame], Finding]) -> Claim:
        return Claim(MAYER, "05", claim, judge(theirs)[0], rule, lambda tables: judge(ours(tables)))

    def from_maps(claim: str, where: str, rule: str, judge: Callable[[Tables], Finding]) -> Claim:
        return Claim(MAYER, "11", claim, where, rule, judge)

    def sets_differ(tables: Tables) -> Finding:
        rows = tables("map_differences").query("this == 'RP' and that == 'SSD'").dropna()
        return f"by {_numbers(rows.excess, '+.1f')} points", rows.ci_low > 0

    def rhythm_over(rival: str) -> Callable[[Tables], Finding]:
        return _contrast("map_contrasts", [(f"genre agreement of {name}", rival) for name in ("RP", "RH", "SSD")])

    scaled = [(f"genre agreement of {name}", "MARSYAS raw") for name in ("MARSYAS", "MARSYAS min-max")]
    borders = [(f"instability of {name} at borders", "inside") for name in ("RP", "MARSYAS")]
    return [
        Claim(
            MAYER,
            "05",
            "The accuracies are those of Table I",
            "Table I",
            "On ISMIRgenre only: each cell is within 1 point of the paper's",
            cells,
        ),
        from_table1(
            "SSD is best with every classifier",
            "It has the highest accuracy of the five sets for each classifier",
            ssd_best,
        ),
        from_table1(
            "The SVM is the best classifier for every set", "It has the highest accuracy for each set", svm_best
        ),
        from_table1(
            "The sets rank SSD, RP, MARSYAS, RH, Chroma",
            "Averaged over the classifiers, each set beats the next",
            ranking,
        ),
        from_table1("MARSYAS classifies better than RH", "It does for each classifier", marsyas_over_rh),
        from_maps(
            "Genres form clusters on RP, RH and SSD maps",
            "Fig. 2",
            "For each, genre agreement is clearly above chance",
            rhythm_over("chance"),
        ),
        from_maps(
            "RP, RH and SSD maps cluster genres better than MARSYAS maps",
            "Fig. 2",
            "For each, genre agreement is clearly higher",
            rhythm_over("MARSYAS"),
        ),
        from_maps(
            "RP, RH and SSD maps cluster genres better than Chroma maps",
            "section V C",
            "For each, genre agreement is clearly higher",
            rhythm_over("Chroma"),
        ),
        from_maps(
            "Scaling improves MARSYAS maps",
            "section V C",
            "With z-scores, and with min-max, genre agreement is clearly higher than raw",
            _contrast("map_contrasts", scaled),
        ),
        from_maps(
            "The two scalings give similar maps",
            "section V C",
            "Their genre agreement clearly differs by less than 5 points",
            _contrast(
                "map_contrasts",
                [("genre agreement of MARSYAS", "MARSYAS min-max")],
                lambda rows: (rows.ci_low > -5) & (rows.ci_high < 5),
            ),
        ),
        from_maps(
            "MARSYAS maps are as stable as RP maps",
            "Fig. 3",
            "Their instability is clearly less than 5 points above RP's",
            _contrast("map_contrasts", [("instability of MARSYAS", "RP")], lambda rows: rows.ci_high < 5),
        ),
        from_maps(
            "Maps are unstable where genres meet",
            "Fig. 3",
            "For RP and MARSYAS, tracks whose genre is a minority round them are clearly less stable",
            _contrast("map_contrasts", borders),
        ),
        from_maps(
            "RP and SSD maps differ more than two maps of one set",
            "Fig. 4",
            "The excess over seeds is clearly above zero",
            sets_differ,
        ),
        from_maps(
            "SSD and RH together cover much the same as RP",
            "section V E",
            "RP maps are clearly closer to SSD+RH maps than to SSD maps",
            _contrast("map_contrasts", [("change from RP to SSD+RH", "to SSD")], lambda rows: rows.ci_high < 0),
        ),
    ]


def _contrast(
    name: str,
    wanted: list[tuple[str, str]],
    check: Callable[[pd.DataFrame], Iterable[bool]] = lambda rows: rows.ci_low > 0,
) -> Callable[[Tables], Finding]:
    """Judge by rows of a table of differences. Rows that are missing, or have no interval, are passed over."""

    def judge(tables: Tables) -> Finding:
        rows = tables(name).set_index(["this", "that"]).reindex(wanted)
        values = " / ".join("–" if pd.isna(value) else f"{value:+.1f}" for value in rows.difference)
        return f"by {values} points", check(rows.dropna())

    return judge


def _accuracies(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.pivot_table(column, "feature_set", "classifier")


def _numbers(values: Iterable[float], form: str = ",.0f") -> str:
    return " / ".join(format(value, form) for value in values)


def _per_cent(values: Iterable[float]) -> str:
    return f"{_numbers(values)} %"
