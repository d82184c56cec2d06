"""Judging every claim from the notebooks' tables.

Whether a claim can be judged is decided from the corpus alone. If it can, its table and every row that its rule names
must be there, and anything missing is an error. A claim about ISMIRgenre may rest on stored results.
"""

from collections import Counter
from pathlib import Path

import pandas as pd

from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable, SonemapError
from sonemap.features.table import title
from sonemap.listeners import emotions
from sonemap.paper import plan
from sonemap.paper.claims import classification, level, listeners, maps, noise
from sonemap.paper.claims.rules import FAILS, HOLDS, UNKNOWN, UNSETTLED, Claim, Needs, across_choices
from sonemap.paper.summaries import common_genres
from sonemap.paper.table_i import RECOMPUTE, is_ismirgenre
from sonemap.playlists.profile import PROFILE

CLAIMS = {
    "Terrell et al.": [*level.CLAIMS, *listeners.CLAIMS, *noise.CLAIMS],
    "Mayer et al.": [*classification.CLAIMS, *maps.CLAIMS],
}
LEAST_ARTISTS = 20  # with fewer, an interval rests on too few independent cases


def notebooks_needed(corpus: Corpus) -> set[str]:
    """Return the numbers of the notebooks whose tables the verdicts on a corpus rest on."""
    return {claim.notebook for claims in CLAIMS.values() for claim in claims if not lacking(claim.needs, corpus)}


def judge_claims(folder: Path, corpus: Corpus) -> pd.DataFrame:
    """Judge every claim from the tables that the notebooks wrote to a folder for this corpus."""
    rows = []
    for paper, claims in CLAIMS.items():
        for claim in claims:
            about = {"paper": paper, "claim": claim.text, "published": claim.published}
            rows.append(about | judge(claim, folder, corpus) | {"notebook": claim.notebook, "rule": claim.rule})
    return pd.DataFrame(rows)


def judge(claim: Claim, folder: Path, corpus: Corpus) -> dict[str, str]:
    """Return the values and the verdict by default, the verdict over all choices, and how the choices divide."""
    lack = lacking(claim.needs, corpus)
    if lack and claim.stored:
        values, verdict = claim.judge(read_table(claim.stored))
        values += f", in stored results on ISMIRgenre (to recompute them, {RECOMPUTE})"
        return {"reproduced": values, "verdict": verdict, "by_default": verdict, "choices": ""}
    if lack:
        return {"reproduced": f"needs {lack}", "verdict": UNKNOWN, "by_default": "", "choices": ""}
    path = folder / f"{claim.table}.csv"
    try:
        findings = claim.findings(read_table(path))
    except FileNotFoundError:
        raise SonemapError(f"there is no {path.name} to judge from: run notebook {claim.notebook} first") from None
    except (SonemapError, KeyError) as error:
        raise SonemapError(
            f"{path.name} is not as “{claim.text}” needs it ({error}): run notebook {claim.notebook} again"
        ) from None
    verdict = across_choices([finding.verdict for finding in findings])
    if verdict == UNKNOWN:
        return {"reproduced": "needs more artists to resample", "verdict": UNKNOWN, "by_default": "", "choices": ""}
    counts = Counter(finding.verdict for finding in findings)
    tally = "; ".join(f"{word} under {counts[word]}" for word in (HOLDS, UNSETTLED, FAILS) if counts[word])
    return {
        "reproduced": findings[0].reproduced,
        "verdict": verdict,
        "by_default": findings[0].verdict,
        "choices": tally if claim.choices else "",
    }


def read_table(path: Path) -> pd.DataFrame:
    """Only an empty cell is missing: a genre may be called NA. pandas 2 would read a floor of 1e-30 inexactly."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""], converters={"floor": float})


def lacking(needs: Needs, corpus: Corpus) -> str:
    """Name what the corpus lacks, or return an empty string."""
    if not needs.tracks:
        return ""
    sample = corpus.sample(plan.CONTROL_TRACKS)  # the smallest that any notebook judges by
    if needs.audio and not sample.can_give(PROFILE):
        return "audio"
    if missing := [title(name) for name in needs.sets if name not in corpus.feature_sets()]:
        return ", ".join(missing)
    if needs.ismirgenre and not is_ismirgenre(corpus):
        return f"ISMIRgenre's {' and '.join(map(title, needs.sets))} features"
    if len(corpus) < needs.tracks or len(set(sample.artists)) < LEAST_ARTISTS:
        return f"{needs.tracks} tracks and {LEAST_ARTISTS} artists"
    if needs.emotions and len(emotions.rated_tracks(corpus)) < needs.tracks:
        return f"{needs.tracks} of Emotify's tracks"
    try:
        genres = common_genres(sample) if needs.genres else []
    except NotApplicable:
        return "two genres with ten tracks each"
    if needs.genre and needs.genre not in [genre.casefold() for genre in genres]:
        return f"the genre {needs.genre.capitalize()}"
    return ""
