"""A slider for the listening level, which is a still picture where nobody can move it."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Sequence
from functools import cache

from IPython.display import display
from matplotlib.figure import Figure

from sonemap.paper.showing import PIXELS_PER_INCH, say, show_picture

Drawing = Callable[[int], Figure]


def level_slider(draw: Drawing, levels_db_spl: Sequence[int], *, start: int, description: str, still: bool) -> None:
    """Show the figure that `draw` makes for a level, under a slider that chooses the level.

    If `still`, or without ipywidgets, show only the figure for `start`. The `description` is for readers who cannot
    see it.
    """

    @cache
    def picture(level: int) -> tuple[bytes, int]:
        figure, file = draw(level), io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # `Run.figure` says what to install
            figure.savefig(file, format="png", dpi=PIXELS_PER_INCH * 1.25, metadata={"Software": None})
        return file.getvalue(), int(PIXELS_PER_INCH * figure.get_figwidth())

    def as_html(level: int) -> str:
        png, width = picture(level)
        source = "data:image/png;base64," + base64.b64encode(png).decode()
        return f'<img src="{source}" alt="{html.escape(description)}" width="{width}" style="max-width: 100%">'

    if not still:
        try:
            import ipywidgets
        except ImportError:
            say("For a slider here, run: pip install ipywidgets. Then start JupyterLab again.")
        else:
            options = [(f"{level} dB SPL", level) for level in levels_db_spl]
            slider = ipywidgets.SelectionSlider(options=options, value=start, description="Peak level")
            slider.layout.width = "32em"
            image = ipywidgets.HTML(as_html(start))
            slider.observe(lambda change: image.set_trait("value", as_html(change.new)), "value")
            display(ipywidgets.VBox([slider, image]))
            return
    png, width = picture(start)
    show_picture(png, "image/png", description, width=width)
