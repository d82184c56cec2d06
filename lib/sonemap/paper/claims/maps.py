"""The claims of Mayer et al. about their maps."""

import pandas as pd

from sonemap.paper.claims.rules import Claim, Finding, Needs, above, all_of, below, between, numbers, pick, points
from sonemap.paper.map_study import SCALINGS

UNSEEN = 5  # points: two of a track's forty or so neighbours, which nobody could see on a map
RHYTHM_SETS = ["RP", "RH", "SSD"]


def genres_gather_on_rp(table: pd.DataFrame) -> Finding:
    """Genre agreement is over 5 points above chance: two of forty neighbours, enough to see."""
    row = pick(table, measure="genre agreement", this="RP", that="chance")
    return Finding(points(row), above(row, UNSEEN))


def genres_gather_on_rh_and_ssd(table: pd.DataFrame) -> Finding:
    """For each, genre agreement is over 5 points above chance: two of forty neighbours, enough to see."""
    rows = pick(table, measure="genre agreement", this=["RH", "SSD"], that="chance")
    return Finding(points(rows), above(rows, UNSEEN))


def rp_maps_beat_one_number(table: pd.DataFrame) -> Finding:
    """Genre agreement is higher than on a map of each track's loudness or power alone, whichever is better."""
    row = pick(table, measure="genre agreement", this="RP", that="one number")
    return Finding(points(row), above(row))


def rh_and_ssd_maps_beat_one_number(table: pd.DataFrame) -> Finding:
    """For each, genre agreement is higher than on a map of loudness or power alone, whichever is better."""
    rows = pick(table, measure="genre agreement", this=["RH", "SSD"], that="one number")
    return Finding(points(rows), above(rows))


def rp_maps_beat_marsyas(table: pd.DataFrame) -> Finding:
    """RP's genre agreement is higher than MARSYAS's."""
    row = pick(table, measure="genre agreement", this="RP", that="MARSYAS")
    return Finding(points(row), above(row))


def rh_and_ssd_maps_beat_marsyas(table: pd.DataFrame) -> Finding:
    """For each, genre agreement is higher than MARSYAS's."""
    rows = pick(table, measure="genre agreement", this=["RH", "SSD"], that="MARSYAS")
    return Finding(points(rows), above(rows))


def mapping_costs_marsyas_most(table: pd.DataFrame) -> Finding:
    """From the feature space to the map, RP, RH and SSD each lose less genre agreement than MARSYAS does."""
    rows = pick(table, measure="lost in mapping", this=RHYTHM_SETS, that="MARSYAS")
    return Finding(points(rows), below(rows))


def rhythm_maps_beat_chroma(table: pd.DataFrame) -> Finding:
    """For each, genre agreement is higher than Chroma's."""
    rows = pick(table, measure="genre agreement", this=RHYTHM_SETS, that="Chroma")
    return Finding(points(rows), above(rows))


def scaling_improves_marsyas(table: pd.DataFrame) -> Finding:
    """With either scaling, genre agreement rises by over 5 points: two of forty neighbours, enough to see."""
    rows = pick(table, scaling=["z-scores", "min-max"], measure="genre agreement", this="MARSYAS", that="MARSYAS raw")
    return Finding(points(rows), above(rows, UNSEEN))


def scalings_are_alike(table: pd.DataFrame) -> Finding:
    """Their genre agreement differs by under 5 points: two of forty neighbours, too few to see."""
    row = pick(table, scaling="z-scores", measure="genre agreement", this="MARSYAS", that="MARSYAS min-max")
    return Finding(points(row), between(row, -UNSEEN, UNSEEN))


def marsyas_is_as_stable_as_rp(table: pd.DataFrame) -> Finding:
    """Its instability is under 5 points above RP's: two of forty neighbours, too few to see."""
    row = pick(table, measure="instability", this="MARSYAS", that="RP")
    return Finding(points(row), below(row, UNSEEN))


def borders_are_unstable(table: pd.DataFrame) -> Finding:
    """For RP and for MARSYAS, tracks at a border are less stable than others of their own genre.

    That must be so whether a border is where no genre has a majority, or where a track's own genre has none.
    """
    readings = [f"instability {where}, within genres" for where in ("in mixed areas", "in a minority")]
    rows = pick(table, measure=readings, this=["RP", "MARSYAS"], that="elsewhere")
    return Finding(points(rows), above(rows))


def sets_differ_more_than_seeds(table: pd.DataFrame) -> Finding:
    """Neighbours change more between the two than between two seeds of RP, and than between two of SSD."""
    rows = pick(table, measure="change", this="RP to SSD", that=["RP to RP", "SSD to SSD"])
    return Finding(points(rows), above(rows))


def ssd_and_rh_add_up_to_rp(table: pd.DataFrame) -> Finding:
    """Under the better of two weightings, their maps are closer to RP's than those of SSD alone, and of RH alone."""
    rows = pick(table, measure="change", this="RP to the better join", that=["RP to SSD", "RP to RH"])
    return Finding(points(rows), below(rows))


def classical_gathers(table: pd.DataFrame) -> Finding:
    """On RH and on SSD maps, Classical tracks lie closer together than tracks do in general, by over 5 points."""
    rows = pick(table, measure="spread of classical", this=["RH", "SSD"], that="all tracks")
    return Finding(points(rows), below(rows, -UNSEEN))


def world_is_most_scattered(table: pd.DataFrame) -> Finding:
    """On RH and on SSD maps, World tracks lie further apart than those of the next most scattered genre."""
    rows = pick(table, measure="spread of world", this=["RH", "SSD"], that="the widest other genre")
    return Finding(points(rows), above(rows))


def classical_sprawls_on_marsyas(table: pd.DataFrame) -> Finding:
    """Classical is on more of the units, and fewer of its neighbours are Classical, than on RP maps."""
    area = pick(table, measure="area of classical", this="MARSYAS", that="RP")
    agreement = pick(table, measure="genre agreement of classical", this="MARSYAS", that="RP")
    return Finding(points(pd.concat([area, agreement])), all_of(above(area), below(agreement)))


def rp_hears_rhythm_and_ssd_does_not(table: pd.DataFrame) -> Finding:
    """In real music, a slower tempo and a shuffling of frames each move RP further than they move SSD.

    The tempo also moves RP further than the time-stretching alone does.
    """
    rows = pick(table, music="real", this=["RP, tempo", "RP, order of frames"], that="SSD, the same")
    control = pick(table, music="real", this="RP, tempo", that="RP, tempo there and back")
    return Finding(f"by {numbers(rows.difference, '+.1f')} doublings", all_of(above(rows), above(control)))


def ssd_groups_by_instrument(table: pd.DataFrame) -> Finding:
    """In synthetic music, another instrument outweighs another tempo for SSD, and by more than it does for RP."""
    rows = pick(table, music="synthetic", this="SSD, instrument less tempo", that=["nothing", "RP, the same"])
    return Finding(points(rows), above(rows))


_SCALINGS = {"scaling": list(SCALINGS)}


def _on_maps(*sets: str, genres: bool = True, genre: str = "") -> tuple[str, str, Needs]:
    return "11", "map_contrasts", Needs(sets, genres=genres, genre=genre)


_ON_SOUND = "15", "feature_change_contrasts", Needs(("rp", "ssd"), audio=True)
CLAIMS = [
    Claim("Genres form clusters on RP maps", "Fig. 2", genres_gather_on_rp, *_on_maps("rp"), _SCALINGS),
    Claim(
        "Genres form clusters on RH and SSD maps",
        "section V C",
        genres_gather_on_rh_and_ssd,
        *_on_maps("rh", "ssd"),
        _SCALINGS,
    ),
    Claim(
        "RP's clusters show more than how loud a track is",
        "implied by Fig. 2",
        rp_maps_beat_one_number,
        *_on_maps("rp", "ssd"),
        _SCALINGS,
    ),
    Claim(
        "RH's and SSD's clusters show more than how loud a track is",
        "implied by section V C",
        rh_and_ssd_maps_beat_one_number,
        *_on_maps("rh", "ssd"),
        _SCALINGS,
    ),
    Claim(
        "Classical lies close together on RH and SSD maps",
        "section V C",
        classical_gathers,
        *_on_maps("rh", "ssd", genre="classical"),
        _SCALINGS,
    ),
    Claim(
        "World is the most scattered genre on RH and SSD maps",
        "section V C",
        world_is_most_scattered,
        *_on_maps("rh", "ssd", genre="world"),
        _SCALINGS,
    ),
    Claim(
        "RP maps cluster genres better than MARSYAS maps",
        "Fig. 2",
        rp_maps_beat_marsyas,
        *_on_maps("rp", "marsyas"),
        _SCALINGS,
    ),
    Claim(
        "RH and SSD maps cluster genres better than MARSYAS maps",
        "section V C",
        rh_and_ssd_maps_beat_marsyas,
        *_on_maps("rh", "ssd", "marsyas"),
        _SCALINGS,
    ),
    Claim(
        "MARSYAS suffers more from mapping than RP, RH and SSD",
        "sections V C and VI",
        mapping_costs_marsyas_most,
        *_on_maps("rp", "rh", "ssd", "marsyas"),
        _SCALINGS,
    ),
    Claim(
        "Classical is more widespread and mixed on MARSYAS maps",
        "Fig. 2",
        classical_sprawls_on_marsyas,
        *_on_maps("rp", "marsyas", genre="classical"),
        _SCALINGS,
    ),
    Claim(
        "RP, RH and SSD maps cluster genres better than Chroma maps",
        "section V C",
        rhythm_maps_beat_chroma,
        *_on_maps("rp", "rh", "ssd", "chroma"),
        _SCALINGS,
    ),
    Claim("Scaling improves MARSYAS maps", "section V C", scaling_improves_marsyas, *_on_maps("marsyas")),
    Claim("The two scalings give similar maps", "section V C", scalings_are_alike, *_on_maps("marsyas")),
    Claim(
        "MARSYAS maps are as stable as RP maps",
        "Fig. 3",
        marsyas_is_as_stable_as_rp,
        *_on_maps("rp", "marsyas", genres=False),
        _SCALINGS,
    ),
    Claim("Maps are unstable where genres meet", "Fig. 3", borders_are_unstable, *_on_maps("rp", "marsyas"), _SCALINGS),
    Claim(
        "RP and SSD maps differ more than two maps of one set",
        "Fig. 4",
        sets_differ_more_than_seeds,
        *_on_maps("rp", "ssd", genres=False),
        _SCALINGS,
    ),
    Claim(
        "SSD and RH together cover much the same as RP",
        "section V E",
        ssd_and_rh_add_up_to_rp,
        *_on_maps("rp", "ssd", "rh", genres=False),
        _SCALINGS,
    ),
    Claim("RP follows rhythm, as SSD does not", "section V E", rp_hears_rhythm_and_ssd_does_not, *_ON_SOUND, _SCALINGS),
    Claim("SSD groups by instrument rather than tempo", "section V E", ssd_groups_by_instrument, *_ON_SOUND, _SCALINGS),
]
