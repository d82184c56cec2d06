"""The claims of Terrell et al."""

from collections.abc import Callable

import pandas as pd

from sonemap.alterations import ENCODINGS
from sonemap.paper import plan, specifications
from sonemap.paper.claims.rules import (
    FAILS,
    HOLDS,
    UNKNOWN,
    UNSETTLED,
    Claim,
    Finding,
    Needs,
    above,
    all_of,
    below,
    between,
    numbers,
    per_cent,
    pick,
    points,
)
from sonemap.paper.published import published_table

PAIRS = ["40 vs 80", "40 vs 120", "80 vs 120"]
STEPS = ["80 over 40", "120 over 80"]
LEVELS = ["40", "80", "120"]
TABLE_2 = published_table("terrell_table2")
TEN_SONGS = pick(TABLE_2, n_songs=10, comparison=PAIRS).published.to_numpy()
FIG_5 = pick(published_table("terrell_fig5"), end=["most", "least"]).published.to_numpy()


def bandwidth_grows(table: pd.DataFrame) -> Finding:
    """Over all tracks, under half of the spectrogram is audible at 40 dB, over half at 80 dB, and more at 120 dB."""
    quiet, middle, loud = (pick(table, measure="audible", level_db_spl=level) for level in (40, 80, 120))
    verdict = all_of(below(quiet, 50), above(middle, 50), above(loud, middle.ci_high))
    return Finding(per_cent(pd.concat([quiet, middle, loud]).value), verdict)


def mean_divergence_grows(table: pd.DataFrame) -> Finding:
    """The mean rises from 40 to 80 dB, and again to 120 dB."""
    means = pick(table, measure="mean divergence", of=LEVELS)
    return Finding(numbers(means.value), above(pick(table, measure="mean divergence", of=STEPS), 1))


def variance_of_divergence_grows(table: pd.DataFrame) -> Finding:
    """The variance rises from 40 to 80 dB, and again to 120 dB."""
    variances = pick(table, measure="variance of divergence", of=LEVELS)
    return Finding(numbers(variances.value), above(pick(table, measure="variance of divergence", of=STEPS), 1))


def extremes_homogenise(table: pd.DataFrame) -> Finding:
    """The typical divergence (the geometric mean) rises from 40 to 80 dB, and falls from there to 120 dB."""
    first, second = (pick(table, measure="typical divergence", of=step) for step in STEPS)
    typical = pick(table, measure="typical divergence", of=LEVELS)
    return Finding(numbers(typical.value), all_of(above(first, 1), below(second, 1)))


def triplets_change_by_about_30(table: pd.DataFrame) -> Finding:
    """For each pair of levels the change is between 25 and 35 %, and so rounds to the paper's 30."""
    rows = pick(table, measure="triplets", of=PAIRS)
    return Finding(per_cent(rows.value), between(rows, 25, 35))


def playlists_differ_greatly(table: pd.DataFrame) -> Finding:
    """For each pair of levels, over 45 % of ten songs change: the least anywhere in Table 2, all called large."""
    rows = pick(table, measure="playlist", of=PAIRS)
    return Finding(per_cent(rows.value), above(rows, TABLE_2.published.min()))


def playlists_change_as_in_table_2(table: pd.DataFrame) -> Finding:
    """At ten songs, each pair of levels is within 10 points, as far as the paper's neighbouring values lie apart."""
    rows = pick(table, measure="playlist", of=PAIRS)
    return Finding(per_cent(rows.value), between(rows, TEN_SONGS - 10, TEN_SONGS + 10))


def pairs_rank_as_in_table_2(table: pd.DataFrame) -> Finding:
    """At ten songs, 40 vs 80 dB changes more than 40 vs 120, and 80 vs 120 more still."""
    steps = pick(table, measure="playlist", of=["40 vs 80 less 40 vs 120", "80 vs 120 less 40 vs 80"])
    return Finding(per_cent(pick(table, measure="playlist", of=PAIRS).value), above(steps))


def short_playlists_change_more(table: pd.DataFrame) -> Finding:
    """For each pair of levels, a playlist of one song changes more than one of 24."""
    rows = pick(table, measure="1 song less 24", of=PAIRS)
    return Finding(points(rows, "value"), above(rows))


def coefficients_change_as_in_fig_5(table: pd.DataFrame) -> Finding:
    """The most that one song changes, and the least that 24 do, are within 10 points: the paper gives them in tens."""
    rows = pick(table, measure="Fig. 5", of=["most", "least"])
    return Finding(per_cent(rows.value), between(rows, FIG_5 - 10, FIG_5 + 10))


def level_outweighs_coefficients(table: pd.DataFrame) -> Finding:
    """At ten songs, the mean change over the panels of Fig. 4 exceeds that over the panels of Fig. 5."""
    row = pick(table, measure="playlist", of="level less coefficients")
    return Finding(points(row, "value"), above(row))


def level_outweighs_noise(table: pd.DataFrame) -> Finding:
    """On even seconds, every pair of levels changes more than a move to the odd seconds does."""
    row = pick(table, this="level, weakest pair", that="alternate seconds")
    return Finding(points(row), above(row))


def each_mechanism_contributes(table: pd.DataFrame) -> Finding:
    """Switching each off lowers the change for some pair of levels, with the interval widened for the pairs tried."""
    rows = pick(
        table, over="the pair that falls most", this=["no threshold", "no spread", "no compression"], that="whole model"
    )
    return Finding(points(rows), below(rows))


def effect_depends_on_genre(table: pd.DataFrame) -> Finding:
    """The genre that stands out most differs from the rest, with the interval widened for the number of genres.

    It fails if that genre is within 5 points of the rest, which is half a song in ten.
    """
    row = pick(table, this="most distinct genre", that="other genres")
    if above(row) == UNKNOWN:
        return Finding("", UNKNOWN)
    if HOLDS in (above(row), below(row)):
        return Finding(points(row), HOLDS)
    return Finding(points(row), FAILS if between(row, -5, 5) == HOLDS else UNSETTLED)


_AUDIO = Needs(audio=True)
# A larger collection changes more, by about 7 points a doubling. The paper's amounts are for 500 tracks.
_LARGE = Needs(audio=True, tracks=350)
_FLOORS = {"floor": list(plan.BOTH_FLOORS)}
# The paper says that it takes the logarithm, so the specifications without one have no say in a verdict.
_SPECIFICATIONS = {
    "encoding": list(ENCODINGS),
    "compression": [name for name, (_, log) in specifications.COMPRESSIONS.items() if log],
    "bands": list(specifications.BANDS),
}
_TABLE_1 = per_cent(published_table("terrell_table1").published)
_TEN_SONGS = per_cent(TEN_SONGS)
_CAUSES = per_cent(published_table("terrell_causes").published)


def _by_specification(text: str, where: str, judge: Callable[[pd.DataFrame], Finding], needs: Needs = _AUDIO) -> Claim:
    return Claim(text, where, judge, "14", "level_specification_measures", needs, _SPECIFICATIONS)


BY_SPECIFICATION = [
    _by_specification("Playlists at different levels differ greatly", _TEN_SONGS, playlists_differ_greatly, _LARGE),
    _by_specification("Level matters more than the number of coefficients", _CAUSES, level_outweighs_coefficients),
    _by_specification("Short playlists change more than long ones", "Table 2", short_playlists_change_more),
    _by_specification("Playlists change by the amounts in Table 2", _TEN_SONGS, playlists_change_as_in_table_2, _LARGE),
    _by_specification("80 vs 120 dB changes most, and 40 vs 120 dB least", _TEN_SONGS, pairs_rank_as_in_table_2),
    _by_specification("About 30 % of triplets change", _TABLE_1, triplets_change_by_about_30),
    _by_specification("Coefficients change 50 % down to 10 %", "Fig. 5", coefficients_change_as_in_fig_5, _LARGE),
    _by_specification("The mean divergence grows with level", "Fig. 3", mean_divergence_grows),
    _by_specification("The variance of the divergence grows with level", "Fig. 3", variance_of_divergence_grows),
    _by_specification("Both low and high levels make tracks more alike", "section 5", extremes_homogenise),
]
CLAIMS = [
    *BY_SPECIFICATION,
    Claim(
        "The change is more than the method's own noise",
        "section 4.2",
        level_outweighs_noise,
        "08",
        "level_contrasts",
        _AUDIO,
        _FLOORS,
    ),
    Claim(
        "Quiet playback is narrow-band, and loud playback broad-band",
        "Fig. 1",
        bandwidth_grows,
        "09",
        "level_audibility",
        _AUDIO,
    ),
    Claim(
        "Threshold, spread of excitation and compression each contribute",
        "section 1",
        each_mechanism_contributes,
        "09",
        "level_mechanism_contrasts",
        _AUDIO,
        _FLOORS,
    ),
    Claim(
        "The effect depends on genre (a conjecture)",
        "section 5",
        effect_depends_on_genre,
        "09",
        "level_genre_contrasts",
        Needs(audio=True, genres=True),
        _FLOORS,
    ),
]
