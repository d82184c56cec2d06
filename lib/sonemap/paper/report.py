"""The executed notebooks as one paper that needs no network: pictures are embedded, and equations become MathML."""

import html
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import mistune
import nbformat
from latex2mathml.converter import convert

import sonemap
from sonemap.display.pages import render
from sonemap.paper.claims import classification, level, listeners, maps, noise
from sonemap.paper.claims.rules import DEPENDS, FAILS, HOLDS, UNKNOWN, UNSETTLED
from sonemap.paper.selection import NOTEBOOKS
from sonemap.paper.verdicts import CLAIMS, read_table

DEPARTURES = NOTEBOOKS.parent / "docs" / "departures.md"
# The claims that the summary names, whatever their verdicts are.
HEADLINES = (
    level.level_outweighs_noise,
    level.playlists_change_as_in_table_2,
    level.mean_divergence_grows,
    listeners.beats_mfccs_on_emotions,
    noise.effect_survives_noise,
    classification.rh_and_ssd_as_published,
    maps.genres_gather_on_rp,
    maps.rp_maps_beat_marsyas,
    maps.borders_are_unstable,
)


class _Prose(mistune.HTMLRenderer):
    """Markdown whose title is a section's, and whose links lead within the report or to files beside it."""

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return super().heading(text, level + 1, **attrs)

    def inline_math(self, text: str) -> str:
        return convert(text)

    def block_math(self, text: str) -> str:
        return f'<div class="fitted">{convert(text, display="block")}</div>'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        name = url.partition("#")[0].rpartition("/")[2]
        if name.endswith((".ipynb", DEPARTURES.name)):
            return super().link(text, "#" + Path(name).stem, title)
        if url.startswith("../figures/"):
            return super().link(text, name, title)
        return text


def report_page(notebooks: Sequence[Path], verdicts: Path, corpus: str, overrides: Mapping[str, Any]) -> str:
    """Return the page: a summary, the verdicts, and then each other notebook as a section with its code folded away."""
    markdown = mistune.create_markdown(renderer=_Prose(), plugins=["math", "table"])
    *evidence, judging = notebooks
    figure_numbers, sections = itertools.count(1), []
    for path in evidence:
        cells = nbformat.read(path, 4).cells
        parts = [
            {"prose": _with_fitted_tables(str(markdown(cell.source)))}
            if cell.cell_type == "markdown"
            else {"code": cell.source, "outputs": _outputs(cell.get("outputs", ()), figure_numbers)}
            for cell in cells
        ]
        sections.append({"id": path.stem, "title": cells[0].source.partition("\n")[0].lstrip("# "), "parts": parts})
    method = nbformat.read(judging, 4).cells[0].source.partition("\n")[2]
    return render(
        "report.html",
        papers=_papers(verdicts, sections),
        verdicts_id=judging.stem,
        method=_with_fitted_tables(str(markdown(method))),
        sections=sections,
        departures=_with_fitted_tables(str(markdown(DEPARTURES.read_text(encoding="utf-8")))),
        corpus=corpus,
        overrides=overrides,
        version=sonemap.__version__,
    )


def _papers(verdicts: Path, sections: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return each paper's claims as judged, and how many get each verdict."""
    judged, papers = read_table(verdicts).fillna("").set_index("claim"), []
    for paper, claims in CLAIMS.items():
        rows = [
            {
                **judged.loc[claim.text],
                "claim": claim.text,
                "id": claim.judge.__name__,
                "is_headline": claim.judge in HEADLINES,
                "section": (section := next(one for one in sections if one["id"].startswith(claim.notebook))),
                "evidence": _place_of(claim.table, section),
            }
            for claim in claims
        ]
        counts = Counter(row["verdict"] for row in rows)
        tally = {verdict: counts[verdict] for verdict in (HOLDS, DEPENDS, UNSETTLED, FAILS, UNKNOWN) if counts[verdict]}
        papers.append({"name": paper, "claims": rows, "tally": tally})
    return papers


def _place_of(table: str, section: Mapping[str, Any]) -> str:
    """Return the anchor of the prose that leads up to the cell in which a table is saved, or else the section's."""
    last_prose = None
    for number, part in enumerate(section["parts"]):
        if "prose" in part:
            last_prose = number
        elif f'"{table}"' in part["code"]:
            return f"{section['id']}-{last_prose}"
    return section["id"]


def _outputs(outputs: Sequence[Any], figure_numbers: Iterator[int]) -> list[dict[str, Any]]:
    """Return each output as a picture or as HTML. A saved picture is numbered, and its description is its caption."""
    shown = []
    for output in outputs:
        data = output.get("data", {})
        if kind := next((kind for kind in data if kind.startswith("image/")), None):
            about = output.metadata[kind]
            number = next(figure_numbers) if "name" in about else None
            shown.append({"source": f"data:{kind};base64,{data[kind].strip()}", "number": number, **about})
        elif "text/html" not in data:
            shown += [{"html": f'<p class="finding">{html.escape(data["text/plain"])}</p>'}] if data else []
        elif not data["text/html"].startswith('<p class="caption'):
            shown.append({"html": _with_fitted_tables(data["text/html"])})
    return shown


def _with_fitted_tables(page: str) -> str:
    return page.replace("<table", '<div class="fitted"><table').replace("</table>", "</table></div>")
