"""Every rule holds on a table that says what the paper says, and fails on one that does not."""

import itertools
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from committed import FIGURES, assert_same_table
from sonemap import open_corpus
from sonemap.errors import SonemapError
from sonemap.paper import table_i as table_one
from sonemap.paper import verdicts
from sonemap.paper.claims import classification, level, listeners, maps, noise
from sonemap.paper.claims.rules import DEPENDS, FAILS, HOLDS, UNKNOWN, UNSETTLED, above
from sonemap.paper.published import published_table

CLAIMS = [claim for claims in verdicts.CLAIMS.values() for claim in claims]
PAIRS, RHYTHM, LEVELS = ["40 vs 80", "40 vs 120", "80 vs 120"], ["RP", "RH", "SSD"], ["40", "80", "120"]
BORDERS = ["instability in mixed areas, within genres", "instability in a minority, within genres"]
EXTREMES = ["paper at 40 dB", "paper at 120 dB"]


def table(values, margin=1.0, **keys):
    """One row for each combination of keys, with these values and a narrow interval round each."""
    rows = pd.DataFrame(itertools.product(*(v if isinstance(v, list) else [v] for v in keys.values())), columns=[*keys])
    rows = rows.assign(value=values, difference=values, change=values)
    return rows.assign(ci_low=rows.value - margin, ci_high=rows.value + margin)


def divergences(measure):
    return lambda a, b, c: table(
        [a, b, c, b / a, c / b], 0.01, measure=measure, of=[*LEVELS, "80 over 40", "120 over 80"]
    )


def by_pair(measure):
    return lambda *values: table(values, measure=measure, of=PAIRS)


def ranked(a, b, c):
    steps = ["40 vs 80 less 40 vs 120", "80 vs 120 less 40 vs 80"]
    return table([a, b, c, a - b, c - a], measure="playlist", of=PAIRS + steps)


def rows(**keys):
    return lambda *values: table(values, **keys)


def agreement(this, that):
    return rows(measure="genre agreement", this=this, that=that)


def joined(*parts):
    return lambda *values: pd.concat([part(*some) for part, some in zip(parts, values, strict=True)])


def table_i(*sets):
    cells = published_table("mayer_table1").query("feature_set in @sets")
    return lambda error: cells.assign(reproduced=cells.published + error * (cells.classifier == "svm"))


def leads(accuracy):
    """Every difference within a table of accuracies by set and classifier."""
    by_classifier = accuracy.assign(mean=accuracy.mean(axis=1))
    found = [
        table(column[a] - column[b], 0.2, within=within, this=a, that=b)
        for within, column in [*by_classifier.items(), *accuracy.iterrows()]
        for a, b in itertools.permutations(column.index, 2)
    ]
    return pd.concat(found)


THEIRS = published_table("mayer_table1").pivot_table("published", "feature_set", "classifier")
AS_DESCRIBED = THEIRS.copy()  # their text describes a table in which these two cells are higher
AS_DESCRIBED.loc["ssd", "naive-bayes"], AS_DESCRIBED.loc["chroma", "svm"] = 65, 47

# For each rule: how to make its table, values that bear the claim out, and values that refute it.
CASES = {
    level.bandwidth_grows: (rows(measure="audible", level_db_spl=[40, 80, 120]), (20, 85, 99), (60, 85, 99)),
    level.mean_divergence_grows: (divergences("mean divergence"), (69, 98, 133), (63, 235, 72)),
    level.variance_of_divergence_grows: (divergences("variance of divergence"), (1, 2, 3), (1, 9, 3)),
    level.extremes_homogenise: (divergences("typical divergence"), (47, 92, 42), (47, 60, 92)),
    level.triplets_change_by_about_30: (by_pair("triplets"), (32, 29, 27), (29, 26, 37)),
    level.playlists_differ_greatly: (by_pair("playlist"), (61, 53, 71), (55, 59, 21)),
    level.playlists_change_as_in_table_2: (by_pair("playlist"), (61, 53, 71), (61, 53, 49)),
    level.pairs_rank_as_in_table_2: (ranked, (61, 53, 71), (55, 72, 76)),
    level.short_playlists_change_more: (by_pair("1 song less 24"), (19, 22, 16), (19, -3, 16)),
    level.coefficients_change_as_in_fig_5: (rows(measure="Fig. 5", of=["most", "least"]), (50, 10), (50, 25)),
    level.level_outweighs_coefficients: (rows(measure="playlist", of="level less coefficients"), (40,), (-3,)),
    level.level_outweighs_noise: (rows(this="level, weakest pair", that="alternate seconds"), (20,), (-5,)),
    level.each_mechanism_contributes: (
        rows(over="the pair that falls most", this=["no threshold", "no spread", "no compression"], that="whole model"),
        (-39, -6, -17),
        (-39, 2, -17),
    ),
    level.effect_depends_on_genre: (rows(this="most distinct genre", that="other genres"), (-9,), (0.5,)),
    listeners.beats_mfccs_on_emotions: (rows(margin=0.05, this="paper", that="mfcc"), (0.1,), (-0.15,)),
    listeners.beats_mfccs_on_timbre: (rows(this="paper", that="mfcc"), (3,), (-3,)),
    listeners.listening_level_suits_emotions: (rows(margin=0.05, this="paper", that=EXTREMES), (0.1, 0.1), (0.1, -0.1)),
    listeners.listening_level_suits_timbre: (rows(this="paper", that=EXTREMES), (3, 3), (-3, 3)),
    noise.effect_survives_noise: (rows(room=noise.ROOMS, comparison="80 vs 120"), (72, 67, 80), (72, 67, 30)),
    noise.margin_outweighs_level: (rows(levels=noise.STEPS), (19, 5, 4), (19, 5, -12)),
    classification.rh_and_ssd_as_published: (table_i("rh", "ssd"), (0.7,), (1.2,)),
    classification.rp_as_published: (table_i("rp"), (-0.7,), (-1.2,)),
    classification.marsyas_and_chroma_as_published: (table_i("marsyas", "chroma"), (0,), (3,)),
    classification.ssd_is_always_best: (leads, (AS_DESCRIBED,), (THEIRS,)),
    classification.svm_is_always_best: (leads, (AS_DESCRIBED,), (THEIRS,)),
    classification.sets_rank_as_published: (leads, (THEIRS,), (THEIRS.rename(index={"rh": "chroma", "chroma": "rh"}),)),
    classification.marsyas_beats_rh: (leads, (THEIRS,), (THEIRS.replace(64.36, 60),)),
    maps.genres_gather_on_rp: (agreement("RP", "chance"), (19,), (3,)),
    maps.genres_gather_on_rh_and_ssd: (agreement(["RH", "SSD"], "chance"), (15, 18), (3, 18)),
    maps.rp_maps_beat_one_number: (agreement("RP", "one number"), (6,), (-2,)),
    maps.rh_and_ssd_maps_beat_one_number: (agreement(["RH", "SSD"], "one number"), (7, 13), (-2, 13)),
    maps.rp_maps_beat_marsyas: (agreement("RP", "MARSYAS"), (4,), (-4,)),
    maps.rh_and_ssd_maps_beat_marsyas: (agreement(["RH", "SSD"], "MARSYAS"), (4, 4), (-7, 4)),
    maps.mapping_costs_marsyas_most: (
        rows(measure="lost in mapping", this=RHYTHM, that="MARSYAS"),
        (-6, -6, -6),
        (-6, -6, 3),
    ),
    maps.rhythm_maps_beat_chroma: (agreement(RHYTHM, "Chroma"), (4, 3, 3), (4, -3, 3)),
    maps.scaling_improves_marsyas: (
        rows(scaling=["z-scores", "min-max"], measure="genre agreement", this="MARSYAS", that="MARSYAS raw"),
        (19, 20),
        (19, 2),
    ),
    maps.scalings_are_alike: (
        rows(scaling="z-scores", measure="genre agreement", this="MARSYAS", that="MARSYAS min-max"),
        (-2,),
        (-7,),
    ),
    maps.marsyas_is_as_stable_as_rp: (rows(measure="instability", this="MARSYAS", that="RP"), (-1,), (8,)),
    maps.borders_are_unstable: (
        rows(measure=BORDERS, this=["RP", "MARSYAS"], that="elsewhere"),
        (6, 9, 4, 7),
        (6, 9, -3, 7),
    ),
    maps.sets_differ_more_than_seeds: (
        rows(measure="change", this="RP to SSD", that=["RP to RP", "SSD to SSD"]),
        (29, 32),
        (-2, 9),
    ),
    maps.ssd_and_rh_add_up_to_rp: (
        rows(measure="change", this="RP to the better join", that=["RP to SSD", "RP to RH"]),
        (-6, -4),
        (-6, 4),
    ),
    maps.classical_gathers: (
        rows(measure="spread of classical", this=["RH", "SSD"], that="all tracks"),
        (-25, -22),
        (-25, -1),
    ),
    maps.world_is_most_scattered: (
        rows(measure="spread of world", this=["RH", "SSD"], that="the widest other genre"),
        (3, 16),
        (-3, 16),
    ),
    maps.classical_sprawls_on_marsyas: (
        rows(measure=["area of classical", "genre agreement of classical"], this="MARSYAS", that="RP"),
        (9, -9),
        (3, 9),
    ),
    maps.rp_hears_rhythm_and_ssd_does_not: (
        joined(
            rows(music="real", this=["RP, tempo", "RP, order of frames"], that="SSD, the same"),
            rows(music="real", this="RP, tempo", that="RP, tempo there and back"),
        ),
        ((2, 4), (2,)),
        ((2, 4), (-2,)),
    ),
    maps.ssd_groups_by_instrument: (
        rows(music="synthetic", this="SSD, instrument less tempo", that=["nothing", "RP, the same"]),
        (80, 120),
        (80, -10),
    ),
}
each_claim = pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.judge.__name__)


@each_claim
def test_a_rule_can_hold_and_can_fail(claim):
    make, supporting, refuting = CASES[claim.judge]
    assert claim.judge(make(*supporting)).verdict == HOLDS
    assert claim.judge(make(*refuting)).verdict == FAILS
    assert claim.rule


@each_claim
def test_no_missing_row_can_change_a_verdict(claim):
    make, _, refuting = CASES[claim.judge]
    whole, refused = make(*refuting).reset_index(drop=True), 0
    for row in whole.index:
        try:
            assert claim.judge(whole.drop(row)).verdict == FAILS
        except SonemapError:
            refused += 1
    assert refused


def test_only_the_published_order_of_the_five_sets_passes():
    accuracies = [50, 55, 60, 65, 70]
    judged = {}
    for order in itertools.permutations(classification.RANKING):
        accuracy = dict(zip(order, accuracies[::-1], strict=True))
        pairs = list(itertools.permutations(order, 2))
        differences = table([accuracy[a] - accuracy[b] for a, b in pairs], pair=pairs, within="mean")
        differences[["this", "that"]] = pairs
        judged[order] = classification.sets_rank_as_published(differences).verdict
    assert [list(order) for order, verdict in judged.items() if verdict != FAILS] == [classification.RANKING]


def test_a_near_miss_among_many_rows_refutes_nothing():
    assert above(table([-1.2], row=[0])) == FAILS
    assert above(table([-1.2] + [9] * 15, row=list(range(16)))) == UNSETTLED


def test_the_committed_verdicts_follow_from_the_committed_tables(emotify):
    judged, committed = (
        verdicts.judge_claims(FIGURES / "emotify", emotify),
        pd.read_csv(FIGURES / "emotify/verdicts.csv"),
    )
    assert judged.verdict.tolist() == committed.verdict.tolist()
    assert {HOLDS, FAILS, UNSETTLED, DEPENDS, UNKNOWN} == set(judged.verdict)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows[rows.this != "RH"], "0 rows for .*RH.*run notebook 11"),
        (lambda rows: rows[rows.scaling != "min-max"], "0 rows for"),
        (lambda rows: pd.concat([rows, rows]), "2 rows for"),
        (lambda rows: rows.drop(columns="measure"), "map_contrasts.csv is not as .*measure"),
        (None, "there is no map_contrasts.csv .*run notebook 11"),
    ],
)
def test_a_damaged_table_is_an_error(emotify, tmp_path, damage, message):
    for path in (FIGURES / "emotify").glob("*.csv"):
        shutil.copy(path, tmp_path)
    (tmp_path / "map_contrasts.csv").unlink()
    if damage:
        damage(pd.read_csv(FIGURES / "emotify/map_contrasts.csv")).to_csv(tmp_path / "map_contrasts.csv", index=False)
    with pytest.raises(SonemapError, match=message):
        verdicts.judge_claims(tmp_path, emotify)


def test_the_stored_table_i_is_what_ismirgenre_gives(real_data, fresh_cache):
    computed, origin = table_one.on_ismirgenre(open_corpus(real_data / "ismirgenre"))
    assert "were computed in this run" in origin
    pd.testing.assert_frame_equal(computed, pd.read_csv(table_one.STORED), rtol=0, atol=1e-3)


def test_on_other_music_table_i_is_judged_from_stored_results_and_says_so(emotify, tmp_path):
    rh_and_ssd, rp = (verdicts.judge(claim, tmp_path, emotify) for claim in classification.CLAIMS[:2])
    assert (rh_and_ssd["verdict"], rp["verdict"]) == (HOLDS, UNKNOWN)
    assert "stored results" in rh_and_ssd["reproduced"] and "stored results" in table_one.on_ismirgenre(emotify)[1]


def test_on_ismirgenre_table_i_is_judged_from_the_run(real_data, fresh_cache, tmp_path):
    table_i("rh", "ssd")(3).to_csv(tmp_path / "mayer_table1.csv")
    judged = verdicts.judge(classification.CLAIMS[0], tmp_path, open_corpus(real_data / "ismirgenre"))
    assert (judged["verdict"], judged["reproduced"]) == (FAILS, "largest gap 3.00 points")


def test_what_a_corpus_lacks_is_neither_upheld_nor_refuted(emotify):
    def judged(corpus):
        verdict = verdicts.judge_claims(FIGURES / "emotify", corpus).set_index("claim").verdict
        return verdict[~verdict.index.str.contains("timbre$|^RH and SSD have")]  # those rest on no corpus

    without_rp = judged(replace(emotify, sets={name: emotify.sets[name] for name in ("rh", "ssd")}))
    assert set(without_rp.filter(regex=r"RP|every")) == {UNKNOWN}
    assert without_rp["Genres form clusters on RH and SSD maps"] == HOLDS
    assert set(judged(emotify.sample(60))) == {UNKNOWN}
    assert set(judged(replace(emotify, tracks=[replace(t, artist=t.genre) for t in emotify.tracks]))) == {UNKNOWN}
    assert judged(emotify.sample(200))["Playlists change by the amounts in Table 2"] == UNKNOWN


@pytest.mark.parametrize(
    ("name", "column", "change"),
    [
        ("verdicts", "verdict", lambda words: words.replace(UNSETTLED, HOLDS)),
        ("loudness_examples", "computed", lambda sone: 1.02 * sone),
        ("level_floors", "floor", lambda floor: floor.replace(1e-20, 1e-10)),
        ("playlist_order", "step", lambda doublings: doublings + 0.05),
        ("terrell_table2", "reproduced", lambda per_cent: per_cent + 0.7),
    ],
)
def test_ci_notices_a_changed_word_and_a_change_that_is_large_for_its_unit(name, column, change):
    committed = pd.read_csv(FIGURES / f"emotify/{name}.csv")
    assert_same_table(committed, committed, name)
    with pytest.raises(AssertionError):
        assert_same_table(committed.assign(**{column: change(committed[column])}), committed, name)
