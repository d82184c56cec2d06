"""One notebook's run: its corpus, and how it shows and saves what it finds."""

import html
import io
import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, display
from matplotlib.figure import Figure

from sonemap.corpus.collection import Corpus
from sonemap.corpus.opening import open_corpus
from sonemap.corpus.track import printable
from sonemap.display import style
from sonemap.errors import NotApplicable
from sonemap.io.output import csv_encoding, path_cell, replacing, text_cell
from sonemap.maps.som import PASSES, Map, default_shape, train_som
from sonemap.paper import plan

ONLINE_TRACKS = 2000  # MiniSom's time grows with tracks × units, so larger corpora get the batch trainer
DRAWN_TRACKS = 3000  # past this, units hold more tracks each instead of becoming too small to see


class Run:
    """Open a corpus for a notebook. Results go to `out`, by default ``../figures/<corpus>``."""

    def __init__(self, corpus: str, out: str = "", **options: Any) -> None:
        self.corpus = open_corpus(corpus, needs=plan.for_figures(), **options)
        self.out = Path(out or Path("..", "figures", self.corpus.name))
        style.apply()
        logging.getLogger("fontTools").setLevel(logging.ERROR)
        pd.set_option("display.html.use_mathjax", False, "display.max_colwidth", None, "display.max_rows", 200)

    def figure(self, figure: Figure, name: str, about: Corpus | str | None = None) -> None:
        """Name the corpus under a figure, save it as PNG and PDF, and show it."""
        style.caption(figure, str(self.corpus if about is None else about))
        picture = io.BytesIO()
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph .* missing")
            figure.savefig(picture, format="png", metadata={"Software": None})
            figure.set_layout_engine("none")  # it is laid out now, and doing so again takes as long as drawing
            with replacing(self.out / f"{name}.pdf", binary=True) as file:
                figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
        self.picture(picture.getvalue(), f"{name}.png", width=int(90 * figure.get_figwidth()))
        if any("Glyph" in str(warning.message) for warning in caught):
            say("No installed font has some of these characters. Install Noto Sans CJK, and clear matplotlib's cache.")

    def picture(self, content: bytes, file_name: str, *, width: int) -> None:
        with replacing(self.out / file_name, binary=True) as file:
            file.write(content)
        display(Image(content, width=width, alt=file_name))

    def table(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Save a table as CSV, and hand it back."""
        safe = table.copy()
        for column in table.select_dtypes(exclude=["number", "bool"]):
            guard = path_cell if column == "path" else text_cell
            safe[column] = [guard(value) if isinstance(value, str) else value for value in table[column]]
        text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        with replacing(self.out / f"{name}.csv", encoding=csv_encoding([text])) as file:
            file.write(text)
        return table

    def map(self, name: str, scaling: str | None = None, *, seed: int = 0, length: float = 1, size: float = 1) -> Map:
        """Train the map that a figure of the paper shows. `length` and `size` multiply the usual passes and units."""
        shape = default_shape(round(size * min(len(self.corpus), DRAWN_TRACKS)))
        method = "online" if len(self.corpus) <= ONLINE_TRACKS else "batch"
        return train_som(self.corpus.scaled(name, scaling), shape, seed, method, passes=round(length * PASSES[method]))


def listed(items: Iterable[object], none: str = "none") -> str:
    """Join words as a sentence does.

    >>> listed(["RP", "SSD", "RH"]), listed([])
    ('RP, SSD and RH', 'none')
    """
    *first, last = [str(item) for item in items] or [none]
    return f"{', '.join(first)} and {last}" if first else last


def say(text: str) -> None:
    """Show a computed sentence. It may hold users' text, so nothing in it is markup."""
    page = f'<p class="finding tex2jax_ignore mathjax_ignore">{html.escape(printable(text))}</p>'
    display({"text/plain": printable(text), "text/html": page}, raw=True)


def show(table: pd.DataFrame, digits: int = 1) -> None:
    """Show a table, without its index unless that has a name."""
    page = table.to_html(index=any(table.index.names), float_format=f"{{:.{digits}f}}".format, na_rep="–", border=0)
    display({"text/plain": table.round(digits).to_string(), "text/html": page}, raw=True)


@contextmanager
def if_possible() -> Iterator[None]:
    """Where the corpus lacks what a block needs, say so and go on."""
    try:
        yield
    except NotApplicable as reason:
        say(f"Left out. {reason}")
