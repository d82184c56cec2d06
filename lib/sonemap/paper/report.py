"""The executed notebooks as one page that needs no network: pictures are embedded, and equations become MathML."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mistune
import nbformat
from latex2mathml.converter import convert

from sonemap.display.pages import render


class _Prose(mistune.HTMLRenderer):
    def inline_math(self, text: str) -> str:
        return convert(text)

    def block_math(self, text: str) -> str:
        return convert(text, display="block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^(\d\d_\w+)\.ipynb$", r"#\1", url), title)


def report_page(notebooks: Sequence[Path], corpus: str, overrides: Mapping[str, Any]) -> str:
    """Return the page, with each notebook as a section and its code folded away."""
    markdown = mistune.create_markdown(renderer=_Prose(), plugins=["math", "table"])
    sections = []
    for path in notebooks:
        cells = nbformat.read(path, 4).cells
        parts = [
            {"prose": markdown(cell.source)}
            if cell.cell_type == "markdown"
            else {"code": cell.source, "outputs": [_output(output) for output in cell.get("outputs", ())]}
            for cell in cells
        ]
        sections.append({"id": path.stem, "title": cells[0].source.partition("\n")[0].lstrip("# "), "parts": parts})
    return render("report.html", sections=sections, corpus=corpus, overrides=overrides)


def _output(output: Any) -> str:
    data = output.get("data", {})
    for kind in ("image/png", "image/gif"):
        if kind in data:
            about = output.metadata[kind]
            return f'<img src="data:{kind};base64,{data[kind].strip()}" width="{about["width"]}" alt="{about["alt"]}">'
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    return f'<p class="finding">{html.escape(data["text/plain"])}</p>' if data else ""
