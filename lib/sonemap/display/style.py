"""The look that all figures share."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, rcsetup, ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sonemap.display.colours import PALETTE

MARKERS = "so^Dv<>P"  # the paper's square, circle and triangle come first
_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Hiragino Sans", "PingFang SC", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)


def apply() -> None:
    """Set matplotlib's defaults, whatever the user's own are."""
    installed = set(font_manager.get_font_names())
    mpl.rcdefaults()
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,  # "$" is common in titles
        "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "grid.color": "#E6E6E6",
        "axes.axisbelow": True,
        "legend.frameon": False,
        "lines.markersize": 4,
        "image.interpolation": "nearest",
        "savefig.dpi": 150,
        "pdf.fonttype": 42,
    }
    mpl.rcParams.update(settings)


def panels(
    n: int = 1, *, columns: int | None = None, width: float = 10, height: float = 3, **shared: Any
) -> tuple[Figure, Any]:
    """Return a figure and a flat array of `n` axes. `height` is that of one row, in inches."""
    columns = min(columns or n, n)
    rows = math.ceil(n / columns)
    figure = Figure(figsize=(width, rows * height + 0.2), layout="constrained")
    axes = np.ravel(figure.subplots(rows, columns, squeeze=False, **shared))
    for spare in axes[n:]:
        spare.remove()
    return figure, axes[:n]


def caption(figure: Figure, text: str) -> None:
    """Write what the figure was made from, in a strip of its own at the top right."""
    strip = 0.2 / figure.get_figheight()
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, 0, 1, 1 - strip), wspace=0.05, hspace=0.04))
    figure.text(0.995, 1 - strip / 2, text, ha="right", va="center", fontsize=7.5, color="#555555")


def log_axis(axis: Axis, ticks: Sequence[float] | None = None) -> None:
    """Make an axis logarithmic, with plain numbers as its labels."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
    axis.set_major_locator(ticker.FixedLocator(ticks) if ticks is not None else ticker.LogLocator())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())
