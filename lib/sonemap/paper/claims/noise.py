"""The question that Terrell et al. leave to future work: what becomes of their effect in background noise."""

import pandas as pd

from sonemap.paper import plan
from sonemap.paper.claims.level import TABLE_2
from sonemap.paper.claims.rules import Claim, Finding, Needs, above, per_cent, pick, points

ROOMS = ["quiet room", "office", "car"]
STEPS = ["60 to 80 dB", "80 to 100 dB", "100 to 120 dB"]


def effect_survives_noise(table: pd.DataFrame) -> Finding:
    """In a quiet room, an office and a car, 80 vs 120 dB changes over 45 % of ten songs: the least anywhere in Table 2.

    The paper's other pairs are left out, since 40 dB cannot be heard in two of the three.
    """
    rows = pick(table, room=ROOMS, comparison="80 vs 120")
    return Finding(per_cent(rows.change), above(rows, TABLE_2.published.min()))


def margin_outweighs_level(table: pd.DataFrame) -> Finding:
    """In each step from 60 to 120 dB, raising only the noise changes more than raising music and noise together."""
    rows = pick(table, levels=STEPS)
    return Finding(points(rows), above(rows))


_SETTING = Needs(audio=True), {"floor": list(plan.BOTH_FLOORS)}
CLAIMS = [
    Claim(
        "Level still changes playlists in background noise",
        "left open",
        effect_survives_noise,
        "17",
        "noise_level_effect",
        *_SETTING,
    ),
    Claim(
        "The level above the noise matters more than the level",
        "left open",
        margin_outweighs_level,
        "17",
        "noise_or_level_contrasts",
        *_SETTING,
    ),
]
