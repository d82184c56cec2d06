"""The conclusion of Terrell et al. that level makes similarity more perceptually relevant, put to listeners."""

import pandas as pd

from sonemap.paper import plan
from sonemap.paper.claims.rules import Claim, Finding, Needs, above, numbers, pick, points

LISTENING_DB_SPL = [80, 60, 70, 90]  # nobody recorded the listeners' levels, so each of these is a choice


def beats_mfccs_on_emotions(table: pd.DataFrame) -> Finding:
    """At a level at which people listen, its neighbours predict the emotions felt better than those of MFCCs do."""
    row = pick(table, this="paper", that="mfcc")
    return Finding(_in_r(row), above(row))


def listening_level_suits_emotions(table: pd.DataFrame) -> Finding:
    """The emotions are predicted better at a level at which people listen than at 40 dB, and than at 120 dB."""
    rows = pick(table, this="paper", that=["paper at 40 dB", "paper at 120 dB"])
    return Finding(_in_r(rows), above(rows))


def beats_mfccs_on_timbre(table: pd.DataFrame) -> Finding:
    """At a level at which people listen, it orders timbres more as they do than the same divergence on MFCCs."""
    row = pick(table, this="paper", that="mfcc")
    return Finding(points(row), above(row))


def listening_level_suits_timbre(table: pd.DataFrame) -> Finding:
    """It agrees with the ratings better at a level at which people listen than at 40 dB, and than at 120 dB."""
    rows = pick(table, this="paper", that=["paper at 40 dB", "paper at 120 dB"])
    return Finding(points(rows), above(rows))


def _in_r(rows: pd.DataFrame) -> str:
    return f"by {numbers(rows.difference, '+.2f')} in r"


_CHOICES: dict[str, list] = {"floor": list(plan.BOTH_FLOORS), "level_db_spl": LISTENING_DB_SPL}
_EMOTIONS = "16", "listener_emotion_contrasts", Needs(audio=True, emotions=True), _CHOICES
_TIMBRE = "16", "listener_timbre_contrasts", Needs(tracks=0), _CHOICES
CLAIMS = [
    Claim("ASCCs are more perceptually relevant than MFCCs: emotions", "abstract", beats_mfccs_on_emotions, *_EMOTIONS),
    Claim("ASCCs are more perceptually relevant than MFCCs: timbre", "abstract", beats_mfccs_on_timbre, *_TIMBRE),
    Claim(
        "A realistic level makes them more relevant: emotions", "abstract", listening_level_suits_emotions, *_EMOTIONS
    ),
    Claim("A realistic level makes them more relevant: timbre", "abstract", listening_level_suits_timbre, *_TIMBRE),
]
