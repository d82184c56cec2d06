"""What Mayer et al. read from their figures, each as a difference between two measures of a `SetStudy`."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sonemap.errors import NotApplicable
from sonemap.paper.set_study import CHANCE, LIGHT_JOIN, SetStudy, Variant
from sonemap.paper.summaries import contrasts

Differences = dict[tuple[str, str, str], np.ndarray]  # by measure, this and that
_RHYTHM_SETS = ("RP", "RH", "SSD")
_ROUTES = [
    ("RP to SSD", "RP to RP"),
    ("RP to SSD", "SSD to SSD"),
    *itertools.product(("RP to SSD+RH", "RP to the better join"), ("RP to SSD", "RP to RH")),
]


def readings(study: SetStudy) -> pd.DataFrame:
    """Return every difference that the corpus allows, in points, under each choice of scaling."""
    values: dict[tuple, np.ndarray] = {}
    for choice, named in study.variants.items():
        found = _between_sets(study, named) | _at_borders(study, named) | _spreads(study, named) | _routes(study, named)
        values |= {(choice, *key): resampled for key, resampled in found.items()}
    return contrasts(dict(sorted(values.items())), study.resampling, "scaling", "measure")


def digest(table: pd.DataFrame, measures: Mapping[str, str], these: Sequence[str] = ()) -> pd.DataFrame:
    """Return the `readings` of some measures by default, renamed, with their range over the choices of scaling."""
    rows = table[table.measure.isin(measures)]
    if these:
        rows = rows[rows.this.isin(these)]
    if rows.empty:
        raise NotApplicable("This needs feature sets or genres that the corpus lacks.")
    keys = ["measure", "this", "that"]
    ranges = rows.groupby(keys).difference.agg(lambda values: f"{values.min():.1f} to {values.max():.1f}")
    shown = rows[rows.scaling == "default"].join(ranges.rename("Over the four scalings"), on=keys)
    shown = shown.assign(measure=shown.measure.map(measures)).drop(columns=["scaling", "finding"])
    if len(measures) == 1:
        shown = shown.drop(columns="measure")
    return shown.rename(columns={"this": "Maps", "difference": "Difference (points)"})


def _between_sets(study: SetStudy, named: Mapping[str, Variant]) -> Differences:
    questions: list[tuple[Any, str, str]] = [
        *itertools.product(["genre agreement"], _RHYTHM_SETS, ("chance", "one number", "MARSYAS", "Chroma")),
        *itertools.product(["lost in mapping"], _RHYTHM_SETS, ["MARSYAS"]),
        *itertools.product(["genre agreement"], ["MARSYAS"], ("MARSYAS raw", "MARSYAS min-max")),
        ("instability", "MARSYAS", "RP"),
        *((measure, "MARSYAS", "RP") for measure in itertools.product(("area", "genre agreement"), study.genres)),
    ]
    variants: dict[str, Any] = {
        **named,
        "chance": CHANCE,
        "one number": study.one_number,
        "MARSYAS raw": ("marsyas", "none"),
        "MARSYAS min-max": ("marsyas", "min-max"),
    }
    found = {}
    for measure, this, that in questions:
        a, b = (measure, variants.get(this)), (measure, variants.get(that))
        if a != b and a in study.measured and b in study.measured:
            name = measure if isinstance(measure, str) else " of ".join(measure).casefold()
            found[name, this, that] = study.measured[a] - study.measured[b]
    return found


def _at_borders(study: SetStudy, named: Mapping[str, Variant]) -> Differences:
    measures = {measure for measure, _ in study.measured if str(measure).startswith("instability in")}
    return {
        (measure, label, "elsewhere"): study.measured[measure, variant]
        for measure in measures
        for label, variant in named.items()
    }


def _spreads(study: SetStudy, named: Mapping[str, Variant]) -> Differences:
    found = {}
    for label, genre in itertools.product({"RH", "SSD"} & named.keys(), study.genres):
        spread = {other: study.measured[("spread", other), named[label]] for other in study.genres}
        own, name = spread.pop(genre), f"spread of {genre.casefold()}"
        found[name, label, "all tracks"] = own - 100
        found[name, label, "the widest other genre"] = own - max(spread.values(), key=lambda other: other[0])
    return found


def _routes(study: SetStudy, named: Mapping[str, Variant]) -> Differences:
    change = {
        f"{a} to {b}": study.between[named[a], named[b]]
        for a, b in itertools.product(named, repeat=2)
        if (named[a], named[b]) in study.between
    }
    if "RP to SSD+RH" in change:
        joins = change["RP to SSD+RH"], change[f"RP to {LIGHT_JOIN}"]
        change["RP to the better join"] = min(joins, key=lambda resampled: resampled[0])
    return {("change", a, b): change[a] - change[b] for a, b in _ROUTES if a in change and b in change}
