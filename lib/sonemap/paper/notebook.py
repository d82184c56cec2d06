"""One notebook's run: its corpus, and how it shows and saves what it finds."""

import html
import io
import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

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
from sonemap.paper.results import Origin, Results, folder_for
from sonemap.paper.selection import choose

ONLINE_TRACKS = 2000  # MiniSom's time grows with tracks × units, so larger corpora get the batch trainer
DRAWN_TRACKS = 3000  # past this, units hold more tracks each instead of becoming too small to see


class Run:
    """Open a corpus for a notebook, and keep a record of where its results came from.

    `variables` are the notebook's own, as ``globals()`` gives them. Results go to its `out`, or else to
    ``results/<corpus>`` in the working folder. If that holds another kind of run, they go to a folder beside it.
    """

    def __init__(self, notebook: str, variables: Mapping[str, Any]) -> None:
        self.notebook, self._variables, self._options = choose([notebook])[0], variables, variables["corpus_options"]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # notebook 01 lists what was left out
            self.corpus = open_corpus(
                variables["corpus"], needs=plan.core(), on_samples=plan.on_samples(), **self._options
            )
        self._origin = Origin.of(self.corpus, self._options)
        self._told = Path(variables["out"])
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
            with self._saving(f"{name}.pdf", binary=True) as file:
                figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
        self.picture(picture.getvalue(), f"{name}.png", width=int(90 * figure.get_figwidth()))
        if any("Glyph" in str(warning.message) for warning in caught):
            say("No installed font has some of these characters. Install Noto Sans CJK, and clear matplotlib's cache.")

    def picture(self, content: bytes, file_name: str, *, width: int) -> None:
        with self._saving(file_name, binary=True) as file:
            file.write(content)
        display(Image(content, width=width, alt=file_name))

    def table(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Save a table as CSV, and hand it back."""
        safe = table.copy()
        for column in table.select_dtypes(exclude=["number", "bool"]):
            guard = path_cell if column == "path" else text_cell
            safe[column] = [guard(value) if isinstance(value, str) else value for value in table[column]]
        text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        with self._saving(f"{name}.csv", encoding=csv_encoding([text])) as file:
            file.write(text)
        return table

    def map(self, name: str, scaling: str | None = None, *, seed: int = 0, length: float = 1, size: float = 1) -> Map:
        """Train the map that a figure of the paper shows. `length` and `size` multiply the usual passes and units."""
        shape = default_shape(round(size * min(len(self.corpus), DRAWN_TRACKS)))
        method = "online" if len(self.corpus) <= ONLINE_TRACKS else "batch"
        return train_som(self.corpus.scaled(name, scaling), shape, seed, method, passes=round(length * PASSES[method]))

    @property
    def origin(self) -> Origin:
        """The parameters are read afresh each time, since a reader may change one and run only the cells below."""
        return self._origin.with_parameters({name: self._variables[name] for name in self.notebook.defaults})

    def results(self) -> Results:
        """Return the folder for this run as it now stands, and say where it is if the reader cannot know."""
        results = folder_for(Path(self._variables["out"] or Path("results", self.corpus.name)), [self.origin])
        if results.folder != self._told:
            say(f"Results go to {results.folder}.")
            self._told = results.folder
        return results

    def _saving(self, name: str, **how: Any) -> AbstractContextManager[IO[Any]]:
        results, notebook = self.results(), self.notebook.path.stem
        results.check_free([name])
        kept = results.files[notebook] if results.origins.get(notebook) == self.origin else []
        results.record(notebook, self.origin, [*kept, name])
        return replacing(results.folder / name, **how)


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
