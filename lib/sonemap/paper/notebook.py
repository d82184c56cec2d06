"""One notebook's run: its corpus, and how it saves what it finds."""

import io
import logging
import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sonemap.alterations import as_mp3
from sonemap.corpus.collection import Corpus
from sonemap.corpus.opening import open_corpus
from sonemap.corpus.track import Track
from sonemap.display import style
from sonemap.io import EXCERPT_S
from sonemap.io.output import csv_encoding, path_cell, replacing, text_cell
from sonemap.maps.som import PASSES, Map, default_shape, train_som
from sonemap.paper import plan
from sonemap.paper.results import Origin, Results, folder_for
from sonemap.paper.selection import HEADLESS, choose
from sonemap.paper.showing import PIXELS_PER_INCH, say, show_caption, show_picture, show_sound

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

    def figure(self, figure: Figure, name: str, about: Corpus | str | None = None, *, caption: str = "") -> None:
        """Write on a figure what it is `about` (by default the corpus), save it as PNG and PDF, and show it."""
        style.caption(figure, str(self.corpus if about is None else about))
        picture = io.BytesIO()
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph .* missing")
            figure.savefig(picture, format="png", metadata={"Software": None})
            figure.set_layout_engine("none")  # it is laid out now, and doing so again takes as long as drawing
            with self._saving(f"{name}.pdf", binary=True) as file:
                figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
        self.picture(picture.getvalue(), f"{name}.png", caption, width=int(PIXELS_PER_INCH * figure.get_figwidth()))
        if any("Glyph" in str(warning.message) for warning in caught):
            say("No installed font has some of these characters. Install Noto Sans CJK, and clear matplotlib's cache.")

    def picture(self, content: bytes, file_name: str, caption: str, *, width: int) -> None:
        """Save a picture, and show it over its caption."""
        with self._saving(file_name, binary=True) as file:
            file.write(content)
        name = Path(file_name)
        show_picture(content, f"image/{name.suffix[1:]}", caption, width=width, name=name.stem)
        show_caption(caption)

    def save(self, content: bytes, file_name: str) -> None:
        """Save a file that the prose links to, without showing it."""
        with self._saving(file_name, binary=True) as file:
            file.write(content)

    def sound(self, waveform: np.ndarray, name: str, label: str) -> None:
        """Save a synthetic sound (mono, 44100 Hz) as an MP3, and show a player for it."""
        with self._saving(f"{name}.mp3", binary=True) as file:
            file.write(mp3 := as_mp3(waveform))
        show_sound(mp3, label)

    def listen(self, tracks: Iterable[Track]) -> None:
        """In JupyterLab, show a player for each track's excerpt. A headless run keeps no one's music in its outputs."""
        if self.is_headless:
            return
        if not self.corpus.has_audio:
            if self.corpus.how_to_get_audio:
                say(f"To hear these tracks here, {self.corpus.how_to_get_audio.replace('`', '')}.")
            return
        from sonemap.io.audio import decode

        for track in tracks:
            duration_s = min(track.duration_s, EXCERPT_S)
            excerpt = decode(self.corpus.root / track.file, start_s=track.start_s, duration_s=duration_s)
            show_sound(as_mp3(excerpt.waveform), track.name)

    @property
    def is_headless(self) -> bool:
        """Whether `sonemap figures` is running the notebook, and no reader."""
        return bool(os.environ.get(HEADLESS))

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
