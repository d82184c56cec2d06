"""Charts of tidy tables that have ``ci_low`` and ``ci_high`` columns, and grids of values."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from sonemap.display import layout
from sonemap.display.colours import BLACK, BLUE, GREY, PALETTE, GenreKey
from sonemap.display.style import MARKERS, panels
from sonemap.errors import NotApplicable, SonemapError
from sonemap.similarity.change import chance_change

_CHANCE_LINE: dict[str, Any] = {"color": BLACK, "linestyle": ":", "linewidth": 1}


def plot_estimates(
    table: pd.DataFrame,
    *,
    value: str,
    rows: str,
    groups: str | None = None,
    ax: Axes | None = None,
    chance: float | None = None,
    order: Iterable[Any] | None = None,
    group_order: Iterable[Any] | None = None,
    legend: bool = True,
) -> Axes:
    """Draw estimates as points, each with the interval that the table gives it. Nothing is averaged or resampled.

    Parameters
    ----------
    table : pd.DataFrame, shape (n_estimates, n_columns)
        One estimate to a line. Its interval is in the columns ``ci_low`` and ``ci_high``, and is left out where
        they are NaN or absent.
    value : str
        The column of estimates, drawn along the x axis.
    rows : str
        The column that names the chart's rows.
    groups : str, optional
        A column whose values each get a colour and a marker.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.
    chance : float, optional
        Where to draw a dotted line.
    order, group_order : sequence, optional
        The rows to draw, from the top, and the groups to draw. By default all, as they come in the table. Give the
        same `order` to panels that share a y axis, and the same `group_order` to panels that share a legend.
    legend : bool
        Whether to name the groups and the dotted line under the chart.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If a column is missing or should be numeric, there is nothing to draw, or a row has two estimates for one
        group.
    """
    points, row_names, group_names = _points(table, value, rows, groups, order, group_order)
    ax = layout.given_or_new(ax, width=6, height=1.2 + _row_inches(len(group_names)) * len(row_names))
    x_label = ax.get_xlabel() or str(value)
    y_label = ax.get_ylabel()
    colours, markers = zip(*map(_colour_and_marker, range(len(group_names))), strict=True)
    sns.pointplot(
        points,
        x="value",
        y="y",
        hue="group",
        hue_order=range(len(group_names)),
        palette=list(colours),
        markers=list(markers),
        orient="y",
        native_scale=True,
        errorbar=None,
        linestyle="none",
        markersize=4,
        markeredgewidth=1,
        clip_on=False,
        legend=False,
        ax=ax,
    )
    intervals = points.dropna(subset=["ci_low", "ci_high"])
    interval_colours = [colours[group] for group in intervals.group]
    ax.hlines(intervals.y, intervals.ci_low, intervals.ci_high, colors=interval_colours, linewidth=1.2)
    if chance is not None:
        ax.axvline(chance, **_CHANCE_LINE)

    inches = layout.figure_inches(ax.figure)
    font_size = 7.5 if inches < layout.NARROW_INCHES else 9
    tick_labels = [layout.wrap(str(name), 0.42 * inches, font_size) for name in row_names]
    ax.tick_params(labelsize=font_size)
    ax.set_yticks(range(len(row_names)), tick_labels, **layout.AS_TYPED)
    ax.set_ylim(len(row_names) - 0.5, -0.5)
    ax.set_xlabel(x_label, fontsize=font_size, visible=True, **layout.AS_TYPED)
    ax.set_ylabel(y_label, visible=True)
    ax.set_axisbelow(True)
    ax.grid(True, axis="x", color="#E6E6E6")
    entries = _legend_entries(group_names if groups else [], chance)
    if legend and entries:
        layout.legend_below([ax], entries)
    return ax


def _points(
    table: pd.DataFrame,
    value: str,
    rows: str,
    groups: str | None,
    order: Iterable[Any] | None,
    group_order: Iterable[Any] | None,
) -> tuple[pd.DataFrame, list[Any], list[Any]]:
    """Return each estimate's value, interval, group number and height on the chart; the rows; and the groups."""
    if not isinstance(table, pd.DataFrame):
        raise SonemapError(f"table must be a DataFrame, not {type(table).__name__}")
    for column in (value, rows, groups):
        if column is not None and column not in table:
            raise SonemapError(f"the table has no column {column!r}; it has {', '.join(map(str, table.columns))}")
    points = pd.DataFrame(np.nan, index=range(len(table)), columns=["value", "ci_low", "ci_high"])
    for name, column in (("value", value), ("ci_low", "ci_low"), ("ci_high", "ci_high")):
        if column in table:
            try:
                points[name] = table[column].to_numpy(float, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise SonemapError(f"the column {column!r} must hold numbers") from error

    row_names, points["row"] = _numbered(table[rows], order)
    if groups is None:
        group_names, points["group"] = [""], 0
    else:
        group_names, points["group"] = _numbered(table[groups], group_order)
    points = points[(points.row >= 0) & (points.group >= 0)]
    if points.empty:
        raise SonemapError("the table has no estimates for the rows and groups to draw")
    repeated = points.row[points.duplicated(["row", "group"])]
    if len(repeated):
        name = row_names[repeated.iloc[0]]
        raise SonemapError(f"{name!r} has several estimates: choose one, or tell them apart with groups")

    spacing = min(0.7 / len(group_names), 0.2) if points.row.duplicated().any() else 0.0
    middle = (len(group_names) - 1) / 2
    return points.assign(y=points.row + spacing * (points.group - middle)), row_names, group_names


def _numbered(column: pd.Series, order: Iterable[Any] | None) -> tuple[list[Any], list[int]]:
    """Return the distinct values in order, and each entry's place among them, or -1 if it has none."""
    names = list(dict.fromkeys(column.dropna() if order is None else order))
    place = {name: number for number, name in enumerate(names)}
    return names, [place.get(name, -1) for name in column]


def _colour_and_marker(number: int) -> tuple[str, str]:
    """Once the colours run out, pair them with other markers."""
    cycle, place = divmod(number, len(PALETTE))
    return PALETTE[place], MARKERS[(place + cycle) % len(MARKERS)]


def _legend_entries(group_names: Iterable[Any], chance: float | None) -> layout.LegendEntries:
    entries = []
    for number, name in enumerate(group_names):
        colour, marker = _colour_and_marker(number)
        entries.append((Line2D([], [], color=colour, marker=marker, markersize=4, linestyle=""), str(name)))
    if chance is not None:
        entries.append((Line2D([], [], **_CHANCE_LINE), "chance"))
    return entries


def _row_inches(n_groups: int) -> float:
    return 0.16 + 0.08 * n_groups


def curve(ax: Axes, table: pd.DataFrame, x: str, y: str, *, look: int = 0, label: str | None = None) -> None:
    """Draw a line with its interval as a band. `look` picks the colour and the marker."""
    colour, marker = _colour_and_marker(look)
    ax.fill_between(table[x], table.ci_low, table.ci_high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(table[x], table[y], marker=marker, markersize=3, color=colour, label=label, clip_on=False)
    ax.grid(True)


def chance_line(ax: Axes, value: float) -> None:
    """Draw the dotted line that means chance in every chart."""
    ax.axhline(value, label="chance", **_CHANCE_LINE)


def against_level(
    ax: Axes,
    table: pd.DataFrame,
    curves: Sequence[str],
    blind: Sequence[str],
    *,
    chance: float,
    bands: bool = False,
    key: bool = True,
) -> None:
    """Draw some methods' agreement against level, and others that are `blind` to it as flat lines."""
    ax.axvspan(60, 90, color=GREY, alpha=0.12, linewidth=0)
    for look, method in enumerate(curves):
        rows = table[table.method == method]
        curve(ax, rows if bands else rows.assign(ci_low=np.nan), "level_db_spl", "agreement", look=look, label=method)
    for method, dashes in zip(blind, ("--", "-."), strict=False):
        value = table.agreement[table.method == method].item()
        ax.axhline(value, color=BLACK, linestyle=dashes, linewidth=1, label=method.replace("mfcc", "MFCC"))
    chance_line(ax, chance)
    ax.set_xlabel("Peak level (dB SPL)")
    if key:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)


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
    group_order: Sequence[Any] | None = None,
) -> None:
    """Draw `plot_estimates` in one panel of a figure. With `key`, give the whole figure its legend.

    Panels that lack some of the groups, or list them in another order, need the same `group_order`.
    """
    if groups and group_order is None:
        group_order = list(table[groups].dropna().unique())
    x_label = ax.get_xlabel()
    plot_estimates(
        table,
        value=value,
        rows=rows,
        groups=groups,
        ax=ax,
        chance=chance,
        order=order,
        group_order=group_order,
        legend=False,
    )
    ax.set_xlabel(x_label)
    if group_order and key:
        layout.figure_legend(ax.figure, _legend_entries(group_order, chance))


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
    order = list(table[rows].unique())
    group_order = list(table[groups].dropna().unique())
    height = 1.2 + _row_inches(len(group_order)) * len(order)
    figure, axes = panels(len(titles), height=height, sharex=True, sharey=True)
    for ax, (panel, title) in zip(axes, titles.items(), strict=True):
        part = table[table[by] == panel]
        dots(ax, part, value, rows, groups, key=ax is axes[0], chance=chance, order=order, group_order=group_order)
        ax.set(title=title[0].upper() + title[1:], xlabel=label)
    axes[0].set_xlim(limits)
    return figure


def grid(ax: Axes, table: pd.DataFrame, *, label: str, numbers: bool = True, **limits: Any) -> None:
    """Draw a table as a heat map. `limits` may hold vmin, vmax, and origin="lower" to put the first row lowest."""
    origin = limits.pop("origin", "upper")
    sns.heatmap(
        table.to_numpy(float),
        cmap="viridis",
        annot=numbers,
        fmt=".0f",
        annot_kws={"fontsize": 8},
        xticklabels=False,
        yticklabels=False,
        cbar_kws={"label": label, "shrink": 0.85},
        rasterized=True,  # PDF viewers show seams between vector cells
        ax=ax,
        **limits,
    )
    if origin == "lower":
        ax.invert_yaxis()
    step = 1 if numbers else 2
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if numbers else {}
    column_centres, row_centres = np.arange(table.shape[1]) + 0.5, np.arange(len(table)) + 0.5
    ax.set_xticks(column_centres[::step], table.columns[::step], **slant, **layout.AS_TYPED)
    ax.set_yticks(row_centres[::step], table.index[::step], rotation=0, **layout.AS_TYPED)


def boxes(ax: Axes, values: Mapping[Any, ArrayLike]) -> None:
    """Draw a box for each label: quartiles, whiskers at the 5th and 95th percentiles, and a triangle at the mean."""
    samples = [np.asarray(sample) for sample in values.values()]
    # A sample's 101 percentiles have the same box and whiskers as the sample, and seaborn is slow on millions of rows.
    percentiles = [np.percentile(sample, np.arange(101)) for sample in samples]
    sns.boxplot(
        percentiles,
        whis=(5, 95),
        showfliers=False,
        width=0.5,
        fill=False,
        palette=[BLACK] * len(samples),
        linewidth=1,
        ax=ax,
    )
    positions = range(len(samples))
    ax.plot(positions, [sample.mean(dtype=float) for sample in samples], "^", color=BLUE, markersize=5)
    ax.set_xticks(positions, [str(label) for label in values], **layout.AS_TYPED)


def corpus_summary(key: GenreKey, tracks_by_artist: pd.Series, sone: np.ndarray | None) -> Figure:
    """Draw a corpus's genres, its artists, and its loudness at a peak of 80 dB SPL, or those of them that it has."""
    has_genres, has_artists = len(key.labels) > 1, len(tracks_by_artist) > 0
    n_panels = has_genres + has_artists + (sone is not None)
    if n_panels == 0:
        raise NotApplicable("There are no genres, artists or audio to draw.")
    figure, axes = panels(n_panels, width=1 + 3 * n_panels, height=2.8)
    unused = iter(axes)
    if has_genres:
        ax = next(unused)
        ax.barh(range(len(key.labels)), np.bincount(key.codes), color=key.colours, tick_label=key.labels)
        ax.set(xlabel="Tracks", title="Genres")
        ax.invert_yaxis()
    if has_artists:
        ax = next(unused)
        n_artists = tracks_by_artist.value_counts()
        ax.bar(n_artists.index, n_artists, color=GREY)
        ax.set(xlabel="Tracks by the artist", ylabel="Artists", title="Artists")
        ax.locator_params(integer=True)
    if sone is not None:
        ax = next(unused)
        ax.hist([sone[key.codes == code] for code in range(len(key.labels))], 20, stacked=True, color=key.colours)
        ax.set(xlabel="Mean loudness (sone)", ylabel="Tracks", title="At a peak of 80 dB SPL")
    return figure


def divergence_matrices(matrices: Mapping[float, np.ndarray]) -> Figure:
    """Draw Fig. 2 of the level paper, and under it how each track's neighbours change places from the first level's."""
    first_level, first = next(iter(matrices.items()))
    n_tracks = len(first)
    is_other = ~np.eye(n_tracks, dtype=bool)
    divergences = np.maximum([matrix[is_other] for matrix in matrices.values()], 0.1)  # a duplicate is at 0
    least, largest = divergences.min(), divergences.max()
    first_order = first[is_other].reshape(n_tracks, -1).argsort(axis=1)

    figure, axes = panels(2 * len(matrices), columns=len(matrices), height=3, sharey=True)
    upper, lower = axes.reshape(2, -1)
    edge = n_tracks + 0.5
    for top, bottom, (level, matrix) in zip(upper, lower, matrices.items(), strict=True):
        shown = np.maximum(matrix, least) / largest
        scale = LogNorm(least / largest, 1)
        values = top.imshow(shown, cmap="RdYlBu_r", norm=scale, extent=(0.5, edge, edge, 0.5), aspect="auto")
        top.set(title=f"Divergences at {level:g} dB SPL", xlabel="Track")

        places = 1 + matrix[is_other].reshape(n_tracks, -1).argsort(axis=1).argsort(axis=1)
        places = np.take_along_axis(places, first_order, axis=1)
        ranks = bottom.imshow(places, cmap="mako", extent=(0.5, edge - 1, edge, 0.5), aspect="auto")
        nearest = 1 + places.argmin(axis=1)
        bottom.plot(nearest, 1 + np.arange(n_tracks), "o", color="white", markersize=3, clip_on=False)
        bottom.set(title=f"Order at {level:g} dB SPL", xlabel=f"Other tracks, nearest first at {first_level:g} dB")
        for ax in (top, bottom):
            ax.locator_params(integer=True)
    for ax in (upper[0], lower[0]):
        ax.set_ylabel("Track")
    figure.colorbar(values, ax=upper, label="KL divergence / the largest", format="{x:g}", pad=0.01).minorticks_off()
    bar = figure.colorbar(ranks, ax=lower, label="Place at this level (dot: nearest)", pad=0.01)
    bar.set_ticks(np.unique(np.linspace(1, n_tracks - 1, 4).round()).tolist())
    return figure


def playlist(ax: Axes, names: Sequence[str], is_kept: Sequence[bool]) -> None:
    """Write a playlist in a panel: the songs that are kept in grey, and the others in colour and marked as new."""
    for place, (name, kept) in enumerate(zip(names, is_kept, strict=True), 1):
        text = f"{place}. {name if len(name) <= 48 else name[:47] + '…'}"
        ax.text(0.12, place, text, va="center", color="#555555" if kept else BLUE, **layout.AS_TYPED)
        if not kept:
            ax.text(0, place, "new", va="center", color=BLUE, weight="bold")
    ax.set_ylim(len(names) + 0.5, 0.5)
    ax.set_axis_off()


def playlist_panels(
    table: pd.DataFrame, rows: str, title: str, *, n_tracks: int, published: pd.DataFrame | None = None
) -> Figure:
    """Draw Fig. 4 or 5 of the level paper: change against playlist length, one panel per row and comparison."""
    parts = list(table.groupby([rows, "comparison"], sort=False))
    columns = table.comparison.nunique()
    figure, axes = panels(len(parts), columns=columns, height=2.3, sharex=True, sharey=True)
    for number, ((row, comparison), part) in enumerate(parts):
        ax = axes[number]
        curve(ax, part, "n_songs", "reproduced", look=number % columns)
        ax.plot(part.n_songs, [chance_change(n_tracks, n) for n in part.n_songs], label="chance", **_CHANCE_LINE)
        letter = ascii_lowercase[number % len(ascii_lowercase)]
        ax.set(title=f"({letter}) " + title.format(row=row, comparison=comparison), ylim=(0, 100))
        if published is None:
            continue
        theirs = published[(published[rows] == row) & (published.comparison == comparison)]
        if len(theirs):
            ax.plot(theirs.n_songs, theirs.published, "--", color=BLACK, linewidth=1, label="published")
            ax.legend(loc="lower left")
    if published is None:
        axes[0].legend(loc="lower left")
    figure.supxlabel("Playlist length without the seed (songs)", fontsize=9)
    figure.supylabel("Playlist members that change (%)", fontsize=9)
    return figure
