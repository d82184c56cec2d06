"""Charts of tidy tables that have ``ci_low`` and ``ci_high`` columns, and grids of values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sonemap.display.colours import BLACK, GREY, PALETTE
from sonemap.display.style import MARKERS, panels


def curve(ax: Axes, table: pd.DataFrame, x: str, y: str, *, look: int = 0, label: str | None = None) -> None:
    """Draw a line with its interval as a band. `look` picks the colour and the marker."""
    colour = PALETTE[look % len(PALETTE)]
    ax.fill_between(table[x], table.ci_low, table.ci_high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(table[x], table[y], marker=MARKERS[look % len(MARKERS)], markersize=3, color=colour, label=label)
    ax.grid(True)


def against_level(
    ax: Axes, table: pd.DataFrame, curves: Sequence[str], blind: Sequence[str], *, bands: bool = False, key: bool = True
) -> None:
    """Draw some methods' agreement against level, and others that are `blind` to it as flat lines."""
    ax.axvspan(60, 90, color=GREY, alpha=0.12, linewidth=0)
    for look, method in enumerate(curves):
        rows = table[table.method == method]
        curve(ax, rows if bands else rows.assign(ci_low=np.nan), "level_db_spl", "agreement", look=look, label=method)
    for method, dashes in zip(blind, ("--", ":"), strict=False):
        value = table.agreement[table.method == method].item()
        ax.axhline(value, color=BLACK, linestyle=dashes, linewidth=1, label=method.replace("mfcc", "MFCC"))
    ax.set_xlabel("Peak level (dB SPL)")
    if key:
        ax.legend(loc="lower center", ncols=2)


def dots(
    ax: Axes,
    table: pd.DataFrame,
    value: str,
    rows: str,
    groups: str | None = None,
    *,
    key: bool = True,
    chance: float | None = None,
    order: Sequence[Any] | None = None,
) -> None:
    """Draw one row for each value of `rows`, with a dot and its interval for each value of `groups`.

    The rows come in the table's `order` unless one is given, as it must be for panels that share their y axis.
    """
    names = list(dict.fromkeys(table[rows] if order is None else order))
    parts = list(table.groupby(groups, sort=False)) if groups else [("", table)]
    handles, step = {}, min(0.7 / len(parts), 0.2) if table[rows].duplicated().any() else 0
    for look, (name, part) in enumerate(parts):
        y = np.array([names.index(row) for row in part[rows]]) + (look - (len(parts) - 1) / 2) * step
        colour = PALETTE[look % len(PALETTE)]
        ax.hlines(y, part.ci_low, part.ci_high, color=colour, linewidth=1.2)
        (handles[str(name)],) = ax.plot(part[value], y, MARKERS[look % len(MARKERS)], color=colour, clip_on=False)
    if chance is not None:
        handles["chance"] = ax.axvline(chance, color=BLACK, linestyle=":", linewidth=1)
    ax.set_yticks(range(len(names)), [str(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(True, axis="x")
    if groups and key:
        ax.figure.legend(handles.values(), list(handles), loc="outside lower center", ncols=min(len(handles), 7))


def dot_panels(
    table: pd.DataFrame,
    value: str,
    rows: str,
    groups: str,
    by: str,
    titles: Mapping[Any, str],
    label: str,
    *,
    chance: float | None = None,
    limits: tuple[float, float | None] | None = (0, 100),
) -> Figure:
    """Draw `dots` side by side, in a panel for each value of the column `by` that has a title."""
    row_height = 0.16 + 0.08 * table[groups].nunique()
    figure, axes = panels(len(titles), height=1.2 + row_height * table[rows].nunique(), sharex=True, sharey=True)
    for ax, (panel, title) in zip(axes, titles.items(), strict=True):
        dots(
            ax,
            table[table[by] == panel],
            value,
            rows,
            groups,
            key=ax is axes[0],
            chance=chance,
            order=list(table[rows]),
        )
        ax.set(title=title[0].upper() + title[1:], xlabel=label)
    axes[0].set_xlim(limits)
    return figure


def grid(ax: Axes, table: pd.DataFrame, *, label: str, numbers: bool = True, **limits: Any) -> None:
    """Draw a table as colours, with a colour bar."""
    image = ax.imshow(table.to_numpy(float), cmap="viridis", aspect="auto", **limits)
    every = 1 if numbers else 2
    ax.set_xticks(
        range(0, table.shape[1], every),
        table.columns[::every],
        rotation=40 * numbers,
        ha="right" if numbers else "center",
    )
    ax.set_yticks(range(0, len(table), every), table.index[::every])
    for (y, x), value in np.ndenumerate(table.to_numpy(float)) if numbers else ():
        ax.text(
            x,
            y,
            f"{value:.0f}",
            ha="center",
            va="center",
            fontsize=8,
            color=BLACK if value > 0.4 * image.get_clim()[0] + 0.6 * image.get_clim()[1] else "white",
        )
    ax.figure.colorbar(image, ax=ax, label=label, shrink=0.85)


def playlist_panels(table: pd.DataFrame, rows: str, title: str, *, published: pd.DataFrame | None = None) -> Figure:
    """Draw Fig. 4 or 5 of the level paper: change against playlist length, one panel per row and comparison."""
    parts = list(table.groupby([rows, "comparison"], sort=False))
    columns = table.comparison.nunique()
    figure, axes = panels(len(parts), columns=columns, height=2.3, sharex=True, sharey=True)
    for at, (ax, ((row, comparison), part)) in enumerate(zip(axes, parts, strict=True)):
        curve(ax, part, "n_songs", "reproduced", look=at % columns, label="ours, with 95 % interval")
        ax.set(title=f"({chr(97 + at)}) " + title.format(row=row, comparison=comparison), ylim=(0, 100))
        if published is not None and len(
            theirs := published[(published[rows] == row) & (published.comparison == comparison)]
        ):
            ax.plot(theirs.n_songs, theirs.published, "--", color=BLACK, linewidth=1, label="published")
            ax.legend(loc="lower left")
    figure.supxlabel("Playlist length without the seed (songs)", fontsize=9)
    figure.supylabel("Playlist members that change (%)", fontsize=9)
    return figure
