"""Every number in the README's findings comes from a committed table, and so does every comparison."""

import re

import pandas as pd

from committed import FIGURES
from sonemap.listeners import emotions
from sonemap.paper.claims.rules import DEPENDS

README = (FIGURES.parent / "README.md").read_text(encoding="utf-8")
FINDINGS = " ".join(README[README.index("## Findings") : README.index("## Limits")].split())
# Links, and numbers that name a setting or an item of a paper rather than a result.
NAMES = r"\]\(.*?\)|(\d+ (vs|than to|to) )?\d+ dB|10-song|25 tracks|21 experiments|95 %|32 kbit/s MP3s|(Table|Fig\.) \d"


def table(name, where="index == index", corpus="emotify"):
    return pd.read_csv(FIGURES / corpus / f"{name}.csv").query(where)


def one(name, where, column):
    return table(name, where)[column].item()


def span(values):
    return f"{min(values):.0f} to {max(values):.0f}"


def three(values):
    return "{:.0f}, {:.0f} and {:.0f}".format(*values)


def verdict(claim):
    return one("verdicts", f"claim.str.startswith({claim!r})", "verdict")


def level_findings():
    yield " | ".join(f"{value:.0f}" for value in table("terrell_table2", "n_songs == 10").published)
    for floor in (1e-30, 0.0054):
        rows = table("level_floors", f"floor == {floor}").itertuples()
        yield " | ".join(f"{row.change:.0f} ({row.ci_low:.0f} to {row.ci_high:.0f})" for row in rows)
    controls = [table(name).set_index("control").change for name in ("level_controls", "level_controls_threshold")]
    assert all(
        1.8 < change["level, even seconds"].mean() / change["alternate seconds"].mean() < 2.3 for change in controls
    )
    yield "replaces {} %, or {} % with the floor".format(*(span(change["alternate seconds"]) for change in controls))

    logs = table("level_specifications", "compression.str.startswith('log')")
    yield f"Over {len(logs) // 3} choices of encoding, floor and bands, the change runs from {span(logs.playlist)} %"
    assert verdict("Level matters more") == "holds"
    order = table(
        "level_specification_claims", "compression.str.startswith('log') and claim.str.contains('changes most')"
    )
    yield "holds under {holds} and is refuted under {does not hold}".format_map(order.verdict.value_counts())
    linear = table("level_specifications", "compression.str.startswith('none') and comparison == '80 vs 120'")
    yield f"changes only {span(linear.playlist)} %"

    fits = table("level_specification_fits")
    assert not fits[["Fig. 3", "Table 1", "Table 2"]].all(axis=1).any()
    yield f"in {fits[fits['Table 1'] & fits['Table 2']].draws_like_fig_3.max():.0f} % of such draws"
    rises = table("level_specification_claims", "claim.str.startswith('The mean divergence') and verdict == 'holds'")
    yield f"rises under only {len(rises)} of"
    means = (
        table("level_encodings", "compression == 'log' and bands == 'default'").set_index("encoding").mean_divergence
    )
    yield f"on our files ({three(means['as supplied'])})"
    yield f"like the paper's ({three(means['32 kbit/s'])})"

    falls = -table("level_mechanism_contrasts", "over == 'all pairs of levels'").set_index(["floor", "this"]).difference
    low, high = (falls[floor][["no threshold", "no compression", "no spread"]] for floor in (1e-30, 0.0054))
    yield "takes {:.0f} points from the effect, compression {:.0f} and spread of excitation {:.0f}".format(*low)
    yield f"at threshold, {three(high)}"
    at_80 = table("level_audibility", "level_db_spl == 80").set_index("measure").value
    yield f"the {100 - at_80['audible']:.0f} % of the spectrogram"
    yield f"replaces {at_80['changed by the floor']:.0f} % of a playlist"


def map_findings():
    gaps = table("mayer_table1", corpus="ismirgenre").eval("abs(reproduced - published)")
    yield f"within {gaps.max():.2f} points in all {len(gaps)} cells"
    yield f"costs {span(-table('artist_filter_contrasts').difference)} points"

    moved = table("feature_changes", "scaling == 'default'").set_index(["music", "feature_set", "change"]).distance
    assert verdict("RP follows rhythm") == verdict("SSD groups by instrument") == "holds"
    yield f"moves RP by {moved['real', 'RP', 'tempo']:.0f} %"
    yield f"and SSD by {moved['real', 'SSD', 'tempo']:.0f} %"
    yield "moves them by {:.0f} and {:.0f} %".format(*moved["real", :, "tempo there and back"][["RP", "SSD"]])
    yield f"melody by {moved['synthetic', 'SSD', 'melody']:.0f} %"
    yield f"moves SSD by {moved['synthetic', 'SSD', 'instrument']:.0f} %"
    yield f"another tempo by {moved['synthetic', 'SSD', 'tempo']:.0f} %"

    before = one("map_measures", "measure == 'before mapping' and map == 'MARSYAS' and scaling == 'z-scores'", "value")
    after = table("map_measures", "measure == 'genre agreement'").set_index(["map", "scaling"]).value
    assert verdict("RP maps cluster genres better than MARSYAS") == "not settled"
    yield f"{before:.0f} % of a track's neighbours share its genre before mapping"
    yield f"and {after['MARSYAS', 'z-scores']:.0f} % after"
    yield f"RP's maps have {after['RP', 'z-scores']:.0f} %"
    yield f"RH's {after['RH', 'z-scores']:.0f} %"
    yield f"alone has {after['power alone', 'raw']:.0f} %, and chance {after['chance', 'raw']:.0f} %"

    spread = table("map_genres", "measure == 'spread'", "ismirgenre").set_index(["map", "genre"]).value
    assert spread["SSD"].idxmax() == "world"
    yield f"Classical's tracks lie {spread['SSD', 'classical']:.0f} %"
    yield f"World's {spread['SSD', 'world']:.0f} %"
    yield f"Electronic ({spread['RH', 'electronic']:.0f} %) is about"
    yield f"as scattered as World ({spread['RH', 'world']:.0f} %)"

    borders = table("map_contrasts", "scaling == 'default' and this in ('RP', 'MARSYAS') and that == 'elsewhere'")
    for row in borders[borders.measure.str.endswith("within genres")].itertuples():
        yield f"{row.difference:.1f} ({row.ci_low:.1f} to {row.ci_high:.1f})".replace("-", "−")

    excess = one("map_differences", "this == 'RP' and that == 'SSD'", "excess")
    yield f"differ in {excess:.0f} points more"
    by_floor = (span(part.excess) for _, part in table("level_map_excess").groupby("floor"))
    yield "gives {} points, or {} with the floor".format(*by_floor)
    assert "smaller" not in set(table("map_contrasts", "that == 'RP to RH'").finding)


def noise_findings():
    left = table("noise_music_left", "measure == 'loudness' and level_db_spl == 40").set_index("room").left
    assert left["office"] < 0.5
    yield f"keeps {left['quiet room']:.0f} % of its loudness"
    effect = table("noise_level_effect", "floor < 1e-20 and comparison == '80 vs 120' and room != 'silence'")
    yield f"still changes {three(effect.change)} %"
    assert verdict("Level still changes") == "holds"
    leads = table("noise_or_level_contrasts").set_index("levels")
    assert (leads.ci_low["60 to 80 dB"] > 0).all()
    assert verdict("The level above the noise") == DEPENDS


def listener_findings():
    r = table("listener_emotions", "level_db_spl == 80 or level_db_spl.isna()").set_index("method").agreement
    assert "holds" not in (verdict("ASCCs are more perceptually relevant than MFCCs: " + of) for of in ("emo", "tim"))
    yield f"{pd.read_csv(emotions.COUNTS).listeners.sum():,} judgements"
    yield f"r = {r['paper']:.2f}, against {r['mfcc']:.2f} for MFCCs"
    yield f"it has {r['paper, floor at threshold']:.2f}"
    yield f"recommender has {r['best']:.2f}"
    assert set(table("listener_emotion_leads", "that == 'best at 120 dB'").finding) == {"not clearly different"}
    yield f"ceiling is {r['ceiling']:.2f}"

    timbre = table("listener_timbre").fillna({"level_db_spl": 0}).set_index(["method", "level_db_spl"]).agreement
    lead, over_mel = table("listener_timbre_leads").itertuples()
    assert over_mel.finding == "not clearly different"
    yield f"orders {timbre['paper', 80]:.1f} % of pairs as listeners did, against {timbre['mfcc', 0]:.1f} %"
    yield f"reaches {timbre['descriptors', 70]:.1f} %"
    yield f"{lead.difference:.1f} points ({lead.ci_low:.1f} to {lead.ci_high:.1f}) above"
    yield f"reach {timbre['descriptors of a mel spectrogram', 0]:.1f} %"


def playlist_findings():
    genre = table("playlist_quality", "measure == 'genre' and level_db_spl == 80").set_index("method").value
    yield f"{genre['best']:.1f} % of our neighbours"
    yield f"against {genre['paper']:.1f} % for the paper's method"
    yield f"{genre['paper, floor at threshold']:.1f} % with its floor at threshold, and {genre['MFCC']:.1f} % for MFCCs"


def test_the_findings_hold_no_number_but_those_of_the_tables():
    rest, wrong = FINDINGS, []
    for phrase in (*level_findings(), *noise_findings(), *listener_findings(), *map_findings(), *playlist_findings()):
        if phrase not in rest:
            wrong.append(phrase)
        rest = rest.replace(phrase, "…", 1)
    assert wrong == []
    assert re.findall(r".{0,30}\d.{0,10}", re.sub(NAMES, "", rest)) == []
