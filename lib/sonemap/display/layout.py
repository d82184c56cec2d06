"""Fit text and legends into axes of any size, under any matplotlib settings."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import offset_copy

from sonemap.errors import SonemapError

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" is common in titles and artists' names
NARROW_INCHES = 5
POINTS_PER_INCH = 72
CHARACTER_WIDTH = 0.58  # of the font size, on average

LegendEntries = Sequence[tuple[Artist, str]]


def new_axes(n: int, *, width: float, height: float) -> list[Axes]:
    """Return `n` axes side by side in a new pyplot figure, which a notebook shows by itself."""
    import matplotlib.pyplot as plt  # not before it is needed, since it sets up a backend

    _, axes = plt.subplots(1, n, figsize=(width, height), layout="constrained", squeeze=False)
    return list(axes.flat)


def given_or_new(ax: Axes | None, *, width: float, height: float) -> Axes:
    """Return the caller's axes, or new ones of this size in inches."""
    if ax is None:
        return new_axes(1, width=width, height=height)[0]
    if not isinstance(ax, Axes):
        raise SonemapError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def figure_inches(figure: Figure | SubFigure) -> float:
    """Return the width of a figure or a subfigure."""
    return figure.bbox.width / figure.dpi


def axes_inches(ax: Axes) -> float:
    """Return the width of the space that some axes have."""
    return ax.get_position(original=True).width * figure_inches(ax.figure)


def wrap(text: str, inches: float, font_size: float) -> str:
    """Break text into lines of about this width."""
    n_characters = max(8, int(inches * POINTS_PER_INCH / (CHARACTER_WIDTH * font_size)))
    return "\n".join(textwrap.fill(line, n_characters) for line in text.splitlines())


def set_title(ax: Axes, title: str | None) -> None:
    if title is not None:
        ax.set_title(wrap(str(title), 1.2 * axes_inches(ax), 9.5), fontsize=9.5, **AS_TYPED)


def legend_below(axes: Sequence[Axes], entries: LegendEntries, note: str = "") -> None:
    """Put a legend under some axes: across the figure if they have it to themselves, or else under the last."""
    ax = axes[-1]
    root = ax.get_figure(root=True)
    is_constrained = root is not None and isinstance(root.get_layout_engine(), ConstrainedLayoutEngine)
    if is_constrained and set(axes) == set(ax.figure.axes):
        figure_legend(ax.figure, entries, note)
        return
    tick_labels = ax.xaxis.get_tightbbox()
    depth = 0.0
    if tick_labels is not None:
        depth = max(0.0, ax.bbox.y0 - tick_labels.y0) / ax.figure.dpi
    below = offset_copy(ax.transAxes, root, y=-depth)
    _fit_legend(ax, axes_inches(ax), entries, note, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below)


def figure_legend(figure: Figure | SubFigure, entries: LegendEntries, note: str = "") -> None:
    """Put one legend for all the panels at the foot of a figure that has constrained layout."""
    _fit_legend(figure, figure_inches(figure) - 0.1, entries, note, loc="outside lower center")


def _fit_legend(
    parent: Axes | Figure | SubFigure, inches: float, entries: LegendEntries, note: str, **place: Any
) -> None:
    """Add a legend with as many columns as fit the width."""
    font_size = 7 if inches < NARROW_INCHES else 8.5
    label_inches = max(inches / 2 - 0.3, min(inches - 0.4, 1.3))
    handles = [handle for handle, _ in entries]
    labels = [wrap(label, label_inches, font_size) for _, label in entries]

    def add(n_columns: int) -> Legend:
        # The labels are filled in afterwards, because matplotlib would drop those that start with "_".
        legend = parent.legend(
            handles,
            [" "] * len(handles),
            ncols=n_columns,
            title=wrap(note, inches, font_size),
            fontsize=font_size,
            title_fontsize=font_size,
            frameon=False,
            handlelength=1.8,
            handletextpad=0.5,
            columnspacing=1.0,
            labelspacing=0.3,
            borderpad=0.1,
            **place,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **AS_TYPED)
        return legend

    n_columns = min(len(entries), 10)
    legend = add(n_columns)
    while n_columns > 1 and legend.get_window_extent().width > inches * legend.figure.dpi:
        legend.remove()
        n_columns -= 1
        legend = add(n_columns)
