"""How a notebook shows what it finds: sentences, tables, pictures and sound. All of it goes into the report too."""

import base64
import html
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from sonemap.corpus.track import printable
from sonemap.errors import NotApplicable
from sonemap.paper.columns import readable

_AS_TYPED = "tex2jax_ignore mathjax_ignore"  # "$" is common in titles
PIXELS_PER_INCH = 90  # at which a figure is shown


def listed(items: Iterable[object], none: str = "none") -> str:
    """Join words as a sentence does.

    >>> listed(["RP", "SSD", "RH"]), listed([])
    ('RP, SSD and RH', 'none')
    """
    *first, last = [str(item) for item in items] or [none]
    return f"{', '.join(first)} and {last}" if first else last


def say(text: str) -> None:
    """Show a computed sentence. It may hold users' text, so nothing in it is markup."""
    _paragraph(text, "finding")


def show(table: pd.DataFrame, digits: int = 1, *, caption: str = "") -> None:
    """Show a table with readable column names, without its index unless that has a name."""
    table = readable(table, digits)
    page = table.to_html(
        index=any(table.index.names), float_format=f"{{:.{digits}f}}".format, na_rep="–", border=0, sparsify=False
    )
    if caption:
        page = page.replace(">", f">\n<caption>{html.escape(printable(caption))}</caption>", 1)
    display({"text/plain": table.round(digits).to_string(), "text/html": page}, raw=True)


def sketch(figure: Figure, description: str) -> None:
    """Show a picture that explains a step, and is not saved. The `description` is for readers who cannot see it."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=PIXELS_PER_INCH * 1.25, metadata={"Software": None})
    show_picture(picture.getvalue(), "image/png", description, width=int(PIXELS_PER_INCH * figure.get_figwidth()))


def show_picture(content: bytes, kind: str, description: str, *, width: int, name: str = "") -> None:
    about = {"width": width, "alt": printable(description)} | ({"name": name} if name else {})
    data = {kind: base64.b64encode(content).decode(), "text/plain": printable(description)}
    display(data, metadata={kind: about}, raw=True)


def show_caption(text: str) -> None:
    _paragraph(text, "caption")


def show_sound(mp3: bytes, label: str) -> None:
    text, source = html.escape(printable(label)), "data:audio/mpeg;base64," + base64.b64encode(mp3).decode()
    page = f'<p class="sound {_AS_TYPED}">{text}<br><audio controls aria-label="{text}" src="{source}"></audio></p>'
    display({"text/plain": f"Sound: {printable(label)}", "text/html": page}, raw=True)


def _paragraph(text: str, kind: str) -> None:
    page = f'<p class="{kind} {_AS_TYPED}">{html.escape(printable(text))}</p>'
    display({"text/plain": printable(text), "text/html": page}, raw=True)


@contextmanager
def if_possible() -> Iterator[None]:
    """Where the corpus lacks what a block needs, say so and go on."""
    try:
        yield
    except NotApplicable as reason:
        say(f"Left out. {reason}")
