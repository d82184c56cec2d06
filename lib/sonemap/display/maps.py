"""Pictures of maps: a pie or a shade on each unit, and a map in motion."""

import io
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from numpy.typing import ArrayLike
from PIL import Image

from sonemap.display import layout
from sonemap.display.colours import BLACK, GREY, GenreKey, genre_key
from sonemap.display.style import caption, panels
from sonemap.errors import SonemapError
from sonemap.maps.som import Map

SPREAD = "Mean distance between a unit's tracks on the other maps (units)"
TOO_FEW = "Grey units have fewer than two tracks"
_EMPTY = "#DDE3EA"
_FULL_RADIUS = 0.48  # in units


def plot_map(
    som: Map,
    labels: Iterable[Any] | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    legend: bool = True,
    max_count: int | None = None,
) -> Axes:
    """Draw a map with a pie of labels on each unit. A pie's area is proportional to its number of tracks.

    Parameters
    ----------
    som : Map
        A trained map. Unit (0, 0) is drawn at the top left.
    labels : sequence, shape (n_items,), optional
        Each track's genre, or any other class. None, NaN and "" mean no label. The eight commonest labels get a
        colour each, and the rest share a grey.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.
    title : str, optional
    legend : bool
        Whether to give the colours and the pies' scale under the map.
    max_count : int, optional
        The number of tracks whose pie fills a unit: by default, that of the fullest unit. Give several maps the
        same number to draw them on one scale.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If `som` is not a map, there is not one label for each track, or a unit has more than `max_count` tracks.
    """
    check_map(som)
    key = label_key(labels, len(som.positions))
    fullest = fullest_unit([som])
    if max_count is None:
        max_count = fullest
    elif not max_count >= fullest:
        raise SonemapError(f"max_count is {max_count}, but the fullest unit has {fullest} tracks")
    ax = layout.given_or_new(ax, width=5, height=4.6)
    draw_units(ax, som.shape, title)
    draw_pies(ax, som, key, max_count)
    if legend:
        entries = [] if labels is None else key_entries(key)
        layout.legend_below([ax], entries or [(Patch(color=key.colours[0]), "tracks")], pie_scale(max_count))
    return ax


def plot_unit_values(
    values: ArrayLike,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    label: str = "",
    vmin: float | None = None,
    vmax: float | None = None,
    colorbar: bool = True,
) -> Axes:
    """Shade each unit of a map by a value. Darker is larger, as in Mayer et al.

    Parameters
    ----------
    values : array_like, shape (width, height)
        Such as ``som.hits``, ``u_matrix(som)`` or either result of `comparison`. Units with NaN are grey.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.
    title : str, optional
    label : str
        What the values are, for the colour bar.
    vmin, vmax : float, optional
        The ends of the scale. By default it covers the values and zero. Give several maps the same ends to compare
        them; the colour bar ends in a point where values lie beyond it.
    colorbar : bool
        Whether to draw the scale under the map.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If `values` is not a two-dimensional array of numbers, or `vmax` is not above `vmin`.
    """
    try:
        grid = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise SonemapError(f"values must be numbers of shape (width, height): {error}") from error
    if grid.ndim != 2 or grid.size == 0:
        raise SonemapError(f"need one value for each unit, in shape (width, height); got shape {grid.shape}")
    lowest, highest = value_range([grid])
    vmin = lowest if vmin is None else vmin
    vmax = highest if vmax is None else vmax
    if not vmin < vmax:
        raise SonemapError(f"vmax ({vmax:g}) must be above vmin ({vmin:g})")

    ax = layout.given_or_new(ax, width=5, height=4.6)
    shades = colormaps["YlOrBr"].with_extremes(bad=_EMPTY)
    image = ax.imshow(grid.T, cmap=shades, vmin=vmin, vmax=vmax, interpolation="nearest", origin="upper")
    draw_units(ax, grid.shape, title)
    if colorbar:
        text = layout.wrap(label, layout.axes_inches(ax), 8)
        bar = ax.figure.colorbar(
            image, ax=ax, location="bottom", shrink=0.8, panchor=False, extend=overflow(grid, vmin, vmax)
        )
        bar.set_label(text, fontsize=8, **layout.AS_TYPED)
        bar.ax.tick_params(labelsize=8)
    return ax


def genre_maps(maps: Mapping[str, Map], key: GenreKey, *, columns: int = 4) -> Figure:
    """Draw a pie on each unit. Area is the number of tracks, on one scale for all the maps."""
    figure, axes = map_panels(list(maps.values()), columns)
    max_count = fullest_unit(maps.values())
    for ax, (name, som) in zip(axes, maps.items(), strict=True):
        draw_units(ax, som.shape, name)
        draw_pies(ax, som, key, max_count)
    layout.figure_legend(figure, key_entries(key), pie_scale(max_count))
    return figure


def unit_values(
    maps: Mapping[str, tuple[Map, np.ndarray]], *, columns: int = 3, label: str = SPREAD, chance: float | None = None
) -> Figure:
    """Shade each unit by its value, on one scale for all the maps. `chance` is marked on the scale."""
    figure, axes = map_panels([som for som, _ in maps.values()], columns, extra=1.1)
    _shade(axes, {name: values for name, (_, values) in maps.items()}, axes, label, chance)
    return figure


def stability(
    maps: Mapping[str, Map], views: Mapping[str, Mapping[str, np.ndarray]], key: GenreKey | None, *, chance: float
) -> Figure:
    """Draw a row for each map: its genres if there is a `key`, and then its views. The least stable units are boxed."""
    n_views = len(next(iter(views.values())))
    columns = n_views + 1 if key else n_views
    figure, axes = map_panels([som for som in maps.values() for _ in range(columns)], columns, extra=1.9)
    rows = axes.reshape(len(maps), columns)
    shaded = {f"{name}: {against}": values for name in maps for against, values in views[name].items()}
    _shade(rows[:, -n_views:].ravel(), shaded, axes, SPREAD, chance)
    max_count = fullest_unit(maps.values())
    for row, (name, som) in zip(rows, maps.items(), strict=True):
        if key:
            draw_units(row[0], som.shape, f"{name}: genres")
            draw_pies(row[0], som, key, max_count)
        for ax, (x, y) in itertools.product(row, least_stable(views[name].values())):
            ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, edgecolor=BLACK, linewidth=0.9, clip_on=False))
    box = Patch(fill=False, edgecolor=BLACK), "the least stable tenth of the units"
    layout.figure_legend(figure, [*key_entries(key), box] if key else [box], pie_scale(max_count) if key else "")
    return figure


def least_stable(views: Iterable[np.ndarray]) -> np.ndarray:
    """Return the (x, y) of the tenth of the units whose mean over the views is highest. Units with NaN do not count.

    >>> least_stable([np.array([[1, np.nan], [4, 2]])]).tolist()
    [[1, 0]]
    """
    values = np.mean(list(views), axis=0)
    units = np.argwhere(np.isfinite(values))
    return units[np.argsort(-values[np.isfinite(values)])[: math.ceil(len(units) / 10)]]


def mark_chance(bar: Colorbar, chance: float) -> None:
    """Draw a dotted line across a horizontal colour bar, and name it."""
    bar.ax.axvline(chance, color=BLACK, linestyle=":", linewidth=1.5)
    bar.ax.secondary_xaxis("top").set_xticks([chance], ["chance"], fontsize=8)


def _shade(axes: Any, grids: Mapping[str, np.ndarray], above_bar: Any, label: str, chance: float | None) -> None:
    vmin, vmax = value_range([*grids.values(), np.array(1.05 * (chance or 0))])
    for ax, (name, values) in zip(axes, grids.items(), strict=True):
        plot_unit_values(values, ax=ax, title=name, vmin=vmin, vmax=vmax, colorbar=False)
    image = axes[0].images[0]
    bar = axes[0].figure.colorbar(image, ax=above_bar, location="bottom", shrink=0.5, aspect=40, panchor=False)
    bar.set_label(f"{label}\n{TOO_FEW}")
    if chance is not None:
        mark_chance(bar, chance)


def animation(films: Mapping[str, Mapping[str, Map]], key: GenreKey, about: str, *, between: int = 4) -> bytes:
    """Return a GIF with a panel for each named series of maps. Each track glides from one map's place to the next's."""
    first_maps = [next(iter(maps.values())) for maps in films.values()]
    figure, axes = map_panels(first_maps, len(films), width=4 * len(films), extra=0.4)
    layout.figure_legend(figure, key_entries(key), "One dot per track")
    caption(figure, about)
    offsets = jitter(len(key.codes))
    colours = np.array(key.colours)[key.codes]
    dots = []
    for ax, title, som in zip(axes, films, first_maps, strict=True):
        draw_units(ax, som.shape, title)
        ax.title.set_animated(True)
        dots.append(ax.scatter(offsets[:, 0], offsets[:, 1], s=10, c=colours, linewidths=0, animated=True))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    frames: list[Image.Image] = []
    durations_ms = []
    last = len(next(iter(films.values()))) - 1
    for step in range(between * last + 1):
        current, steps_taken = divmod(step, between)
        share = steps_taken / between
        canvas.restore_region(background)
        for ax, panel_dots, (title, maps) in zip(axes, dots, films.items(), strict=True):
            names = list(maps)
            start = maps[names[current]].positions
            end = maps[names[min(current + 1, last)]].positions
            panel_dots.set_offsets((1 - share) * start + share * end + offsets)
            ax.title.set_text(f"{names[current]}; {title}")
            ax.draw_artist(panel_dots)
            ax.draw_artist(ax.title)
        frame = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])
        if frames:
            frames.append(frame.quantize(palette=frames[0], dither=Image.Dither.NONE))
        else:
            frames.append(frame.quantize(48, Image.Quantize.MAXCOVERAGE))
        durations_ms.append(70 if steps_taken else 450)
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations_ms, loop=0, optimize=False)
    return gif.getvalue()


def check_map(som: object) -> None:
    if not isinstance(som, Map):
        raise SonemapError(f"need a Map, such as train_som returns, not {type(som).__name__}")


def label_key(labels: Iterable[Any] | None, n_items: int) -> GenreKey:
    """Give colours to any sequence of labels.

    >>> label_key([0, None, "rock", float("nan")], 4).labels
    ['0', 'rock', 'no label']
    """
    if labels is None:
        labels = [""] * n_items
    if isinstance(labels, str | Mapping | set | pd.DataFrame) or not isinstance(labels, Iterable):
        raise SonemapError(f"labels must be a sequence with one label for each track, not {type(labels).__name__}")
    names = []
    for label in labels:
        if pd.api.types.is_list_like(label):
            raise SonemapError(f"each label must be one value, not a {type(label).__name__}")
        names.append("" if pd.isna(label) else str(label))
    if len(names) != n_items:
        raise SonemapError(f"got {len(names)} labels for a map of {n_items} tracks")
    return genre_key(np.array(names), noun="label", max_length=120)


def key_entries(key: GenreKey, *, alpha: float = 1) -> list[tuple[Any, str]]:
    """Return a legend's entry for each label."""
    patches = [Patch(facecolor=colour, alpha=alpha, linewidth=0) for colour in key.colours]
    return list(zip(patches, key.labels, strict=True))


def fullest_unit(maps: Iterable[Map]) -> int:
    """Return the most tracks that any unit of these maps has."""
    return max(int(som.hits.max()) for som in maps)


def pie_scale(max_count: int) -> str:
    return f"Pie area: number of tracks ({max_count} would fill a unit)"


def value_range(grids: Iterable[np.ndarray]) -> tuple[float, float]:
    """Return the ends of a scale that covers zero and every finite value."""
    values = np.concatenate([np.ravel(grid) for grid in grids])
    finite = values[np.isfinite(values)]
    lowest, highest = float(finite.min(initial=0)), float(finite.max(initial=0))
    if lowest == highest:
        return 0.0, 1.0
    return lowest, highest


def overflow(values: np.ndarray, vmin: float, vmax: float) -> str:
    """Return the ends of a colour bar that some values lie beyond, in matplotlib's words."""
    below, above = (values < vmin).any(), (values > vmax).any()
    if below and above:
        return "both"
    if below:
        return "min"
    return "max" if above else "neither"


def jitter(n_items: int) -> np.ndarray:
    """Return fixed offsets that spread tracks over their unit, shape (n_items, 2)."""
    return np.random.default_rng(0).uniform(-0.35, 0.35, (n_items, 2))


def map_panels(maps: Sequence[Map], columns: int, *, width: float = 10, extra: float = 0.5) -> tuple[Figure, Any]:
    """Return a figure with axes for each map, and `extra` inches of height for a legend."""
    columns = min(columns, len(maps))
    rows = math.ceil(len(maps) / columns)
    map_width, map_height = maps[0].shape
    row_height = width / columns * map_height / map_width + 0.25 + extra / rows
    return panels(len(maps), columns=columns, width=width, height=row_height)


def draw_units(ax: Axes, shape: tuple[int, ...], title: str | None) -> None:
    """Draw an empty grid of square units, with unit (x, y) centred on those coordinates."""
    width, height = shape
    right, bottom = width - 0.5, height - 0.5
    vertical = [[(x, -0.5), (x, bottom)] for x in np.arange(0.5, right)]
    horizontal = [[(-0.5, y), (right, y)] for y in np.arange(0.5, bottom)]
    ax.add_collection(LineCollection(vertical + horizontal, colors="#D8D8D8", linewidths=0.4, zorder=0.5))
    ax.add_patch(Rectangle((-0.5, -0.5), width, height, fill=False, linewidth=0.6, edgecolor=GREY, clip_on=False))
    ax.set(xlim=(-0.5, right), ylim=(bottom, -0.5), aspect="equal", xticks=[], yticks=[], frame_on=False)
    layout.set_title(ax, title)
    if title:
        ax.set_anchor("N")  # constrained layout leaves too little room for the title of a map that floats mid-panel


def draw_pies(ax: Axes, som: Map, key: GenreKey, max_count: int, *, alpha: float = 1) -> None:
    """Draw one map's pies, clockwise from the top. A unit with `max_count` tracks is filled."""
    counts = np.zeros((*som.shape, len(key.labels)))
    np.add.at(counts, (som.positions[:, 0], som.positions[:, 1], key.codes), 1)
    hits = som.hits
    wedges, codes = [], []
    for x, y in np.argwhere(hits):
        radius = _FULL_RADIUS * math.sqrt(hits[x, y] / max_count)
        start = 0.0
        for code in np.flatnonzero(counts[x, y]):
            share = counts[x, y, code] / hits[x, y]
            angles = 2 * np.pi * np.linspace(start, start + share, 2 + int(36 * share))
            rim = np.column_stack([x + radius * np.sin(angles), y - radius * np.cos(angles)])
            wedges.append(np.vstack([(x, y), rim]))
            codes.append(code)
            start += share
    ax.add_collection(PolyCollection(wedges, facecolors=to_rgba_array(key.colours, alpha)[codes], linewidths=0))
