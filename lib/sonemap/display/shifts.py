"""Pictures of how tracks move from one map to another: Data Shifts, Cluster Shifts and a few units followed across."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import ConnectionPatch, Patch, Rectangle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from sonemap.display import layout
from sonemap.display import maps as pictures
from sonemap.display.colours import ARROWS, BLACK, CLUSTERS, GenreKey
from sonemap.errors import SonemapError
from sonemap.maps.shifts import HIDDEN, STABLE, ClusterShifts, check_same_items, cluster_shifts, data_shifts
from sonemap.maps.som import Map
from sonemap.maps.views import pick_units

Unit = tuple[int, int]
_DASHES: dict[str, Any] = {"stable": "-", "adjacent": (0, (5, 1, 1, 1)), "outlier": (0, (3, 1.5))}
_PIE_ALPHA = 0.45
_CLUSTER_ALPHA = 0.35
_BEND = 0.09  # straight arrows from one unit to several in a row would lie on top of each other
_LEAST_ANGLE, _WIDEST_FAN = np.radians([4, 30])  # between two arrows as they leave one unit, and added over all of them


def plot_data_shifts(
    source: Map,
    target: Map,
    labels: Iterable[Any] | None = None,
    *,
    units: Iterable[Unit] | Literal["all"] | None = None,
    kinds: ArrayLike | None = None,
    titles: Sequence[str] = ("Source", "Target"),
    axes: Sequence[Axes] | np.ndarray | None = None,
    legend: bool = True,
) -> tuple[Axes, Axes]:
    """Draw two maps of the same tracks, with arrows to where the tracks of some units go (Mayer et al., Fig. 1).

    Tracks that make the same move share an arrow, which is wider the more they are. Both maps' pies are on one scale.

    Parameters
    ----------
    source, target : Map
        Maps of the same tracks in the same order. They may differ in size.
    labels : sequence, shape (n_items,), optional
        Each track's genre, or any other class, as in `plot_map`.
    units : sequence of (x, y), or "all", optional
        The units of `source` that get arrows, counted from the top left, as in ``source.positions``. By default,
        the unit with the most stable tracks and the two fullest that lie well away from it.
    kinds : array_like of str, shape (n_items,), optional
        Each track's shift: "stable", "adjacent", "outlier", or "none" for no arrow. By default, the ``kinds`` of
        ``data_shifts(source.positions, target.positions)``.
    titles : pair of str
        The maps' names. Stacked maps are named at the side, clear of the arrows.
    axes : pair of matplotlib.axes.Axes, optional
        In one figure, side by side or stacked. By default, side by side in a new pyplot figure.
    legend : bool
        Whether to give the colours and the scales under the maps.

    Returns
    -------
    source_ax, target_ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If the maps hold different numbers of tracks, `labels` or `kinds` has another length, a kind is unknown,
        a unit is off the source map, or there are not two titles and two axes.
    """
    _check_maps(source, target, titles)
    key = pictures.label_key(labels, len(source.positions))
    if kinds is None:
        kinds = data_shifts(source.positions, target.positions).kinds
    kinds = _checked_kinds(kinds, len(source.positions))
    chosen = _chosen_units(source, kinds, units)
    pair = _two_axes(axes)
    entries, note = _draw_data_shifts(pair, (source, target), titles, key, kinds, chosen)
    if legend:
        label_entries = [] if labels is None else pictures.key_entries(key, alpha=_PIE_ALPHA)
        layout.legend_below(pair, label_entries + entries, note)
    return pair


def plot_cluster_shifts(
    source: Map,
    target: Map,
    *,
    n_clusters: int = 5,
    titles: Sequence[str] = ("Source", "Target"),
    axes: Sequence[Axes] | np.ndarray | None = None,
    legend: bool = True,
) -> tuple[Axes, Axes]:
    """Draw two maps' clusters, paired as `cluster_shifts` pairs them, and mark the tracks that leave their cluster.

    Partners have one number and one colour. The arrow between them is wider the more of the tracks follow it.

    Parameters
    ----------
    source, target : Map
        Maps of the same tracks in the same order. They may differ in size.
    n_clusters : int
        How many clusters to cut each map into.
    titles : pair of str
        The maps' names. Stacked maps are named at the side, clear of the arrows.
    axes : pair of matplotlib.axes.Axes, optional
        In one figure, side by side or stacked. By default, side by side in a new pyplot figure.
    legend : bool
        Whether to give each cluster's arrow and confidence under the maps.

    Returns
    -------
    source_ax, target_ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If the maps hold different numbers of tracks, either cannot be cut into `n_clusters`, or there are not two
        titles and two axes.
    """
    _check_maps(source, target, titles)
    if not isinstance(n_clusters, int | np.integer):
        raise SonemapError(f"n_clusters must be a whole number, not {n_clusters!r}")
    shifts = cluster_shifts(source, target, n_clusters)
    pair = _two_axes(axes)
    entries, note = _draw_cluster_shifts(pair, (source, target), titles, shifts)
    if legend:
        layout.legend_below(pair, entries, note)
    return pair


def data_shifts_figure(maps: Sequence[tuple[str, Map]], key: GenreKey, kinds: np.ndarray) -> Figure:
    """Draw `plot_data_shifts` for two named maps, a page wide."""
    titles, soms = zip(*maps, strict=True)
    figure, axes = pictures.map_panels(soms, 2, extra=0.6)
    entries, note = _draw_data_shifts(axes, soms, titles, key, kinds, _chosen_units(soms[0], kinds, None))
    layout.figure_legend(figure, pictures.key_entries(key, alpha=_PIE_ALPHA) + entries, note)
    return figure


def cluster_shifts_figure(maps: Sequence[tuple[str, Map]], shifts: ClusterShifts) -> Figure:
    """Draw `plot_cluster_shifts` for two named maps, a page wide."""
    titles, soms = zip(*maps, strict=True)
    figure, axes = pictures.map_panels(soms, 2)
    entries, note = _draw_cluster_shifts(axes, soms, titles, shifts)
    layout.figure_legend(figure, entries, note)
    return figure


def followed_units(
    maps: Sequence[tuple[str, Map]],
    spreads: Sequence[np.ndarray],
    units: Sequence[int],
    names: np.ndarray,
    *,
    chance: float,
) -> Figure:
    """Follow up to four tracks of each chosen unit between two maps in the Comparison view, and name them.

    Each unit gets its own copy of the two maps, so that its arrows cross no others.
    """
    titles, (source, target) = zip(*maps, strict=True)
    n_pairs = max(len(units), 1)
    n_rows, n_columns = min(n_pairs, 2), math.ceil(n_pairs / 2)
    row_height = 4.6 / n_columns * source.shape[1] / source.shape[0] + 0.35
    figure = Figure(figsize=(10, n_rows * row_height + 2.6), layout="constrained")
    grid = figure.add_gridspec(n_rows, 3 * n_columns - 1, width_ratios=[1, 1, 0.05, 1, 1][: 3 * n_columns - 1])
    vmin, vmax = pictures.value_range([*spreads, np.array(1.05 * chance)])
    pairs = []
    for at in range(n_pairs):
        column, row = divmod(at, n_rows)
        pairs.append([figure.add_subplot(grid[row, 3 * column + side]) for side in (0, 1)])
        for ax, title, spread in zip(pairs[-1], titles, spreads, strict=True):
            pictures.plot_unit_values(spread, ax=ax, title=title, vmin=vmin, vmax=vmax, colorbar=False)
            ax.images[0].set_alpha(0.75)

    handles, texts = [], []
    for letter, unit, colour, pair in zip("ABCD", units, CLUSTERS, pairs, strict=False):
        tracks = np.flatnonzero(source.units == unit)[:4]
        _follow(pair, _unit(source.positions[tracks[0]]), target.positions[tracks], letter, colour)
        for number, name in enumerate(names[tracks], 1):
            handles.append(Line2D([], [], color=colour))
            texts.append(f"{letter}{number}  {name if len(name) <= 70 else name[:70] + '…'}")
    label = f"Mean distance on the other map (units). {pictures.TOO_FEW}"
    bar = figure.colorbar(pairs[0][0].images[0], ax=figure.axes, label=label, location="bottom", shrink=0.5, aspect=40)
    pictures.mark_chance(bar, chance)
    note = "Each arrow is one track"
    figure.legend(handles, texts, loc="outside lower center", ncols=2, fontsize=7.5, title=note, title_fontsize=8)
    return figure


def _follow(axes: Sequence[Axes], start: Unit, positions: np.ndarray, letter: str, colour: str) -> None:
    """Draw an arrow from a lettered unit to each of some positions on the other map, and number their ends."""
    _badge(axes[0], start, letter, colour, font_size=9)
    ends, tags = [_unit(position) for position in positions], defaultdict(list)
    for number, (end, bend) in enumerate(zip(ends, _fan(axes, start, ends, least=2 * _BEND), strict=True), 1):
        _arrow(axes, start, end, colour, 1.2, gap=7, bend=bend)
        tags[end].append(f"{letter}{number}")
    box = {"boxstyle": "round,pad=0.1", "color": "white"}
    for (x, y), here in tags.items():
        text = _root(axes[1]).text(x, y, "\n".join(here), transform=axes[1].transData, ha="center", va="center")
        text.set(fontsize=6.5, bbox=box, in_layout=False)


def _check_maps(source: Map, target: Map, titles: Sequence[str]) -> None:
    pictures.check_map(source)
    pictures.check_map(target)
    check_same_items(source.positions, target.positions)
    if np.shape(titles) != (2,):
        raise SonemapError(f"need two titles, one for each map; got {titles!r}")


def _checked_kinds(kinds: ArrayLike, n_items: int) -> np.ndarray:
    kinds = np.asarray(kinds, dtype=str)
    if kinds.shape != (n_items,):
        raise SonemapError(f"need one kind of shift for each of {n_items} tracks; got shape {kinds.shape}")
    known = [*ARROWS, HIDDEN]
    unknown = sorted(set(kinds.tolist()) - set(known))
    if unknown:
        raise SonemapError(f"{unknown[0]!r} is not a kind of shift; the kinds are {', '.join(known)}")
    return kinds


def _chosen_units(source: Map, kinds: np.ndarray, units: Iterable[Unit] | str | None) -> set[Unit]:
    width, height = source.shape
    if units is None:
        scores = source.hits.astype(float)
        stable_counts = np.bincount(source.units[kinds == STABLE], minlength=scores.size)
        if stable_counts.any():
            scores.flat[stable_counts.argmax()] = np.inf
        return {divmod(unit, height) for unit in pick_units(scores, 3)}
    if isinstance(units, str) and units == "all":
        return {_unit(position) for position in source.positions}
    if isinstance(units, str) or not isinstance(units, Iterable):
        raise SonemapError(f"units must be a list of (x, y), or 'all'; got {units!r}")
    chosen = set()
    for unit in units:
        position = np.asarray(unit)
        if position.shape != (2,) or position.dtype.kind not in "iu":
            raise SonemapError(f"units must be a list of (x, y) in whole numbers; it holds {unit!r}")
        x, y = _unit(position)
        if not (0 <= x < width and 0 <= y < height):
            raise SonemapError(f"unit {x, y} is off the source map, which runs from (0, 0) to {width - 1, height - 1}")
        chosen.add((x, y))
    return chosen


def _unit(position: np.ndarray) -> Unit:
    return int(position[0]), int(position[1])


def _two_axes(axes: Sequence[Axes] | np.ndarray | None) -> tuple[Axes, Axes]:
    if axes is None:
        axes = layout.new_axes(2, width=8, height=4.2)
    given = np.array(axes, dtype=object).ravel()
    if len(given) != 2:
        raise SonemapError(f"need two axes, one for each map; got {len(given)}")
    first, second = given
    if not (isinstance(first, Axes) and isinstance(second, Axes)) or first is second:
        raise SonemapError("need two different matplotlib Axes, one for each map")
    if first.get_figure(root=True) is not second.get_figure(root=True):
        raise SonemapError("the two axes must be in one figure, for arrows to join them")
    return first, second


def _draw_data_shifts(
    axes: Sequence[Axes], soms: Sequence[Map], titles: Sequence[str], key: GenreKey, kinds: np.ndarray, units: set[Unit]
) -> tuple[list[tuple[Any, str]], str]:
    """Draw the pies and the arrows, and return the arrows' legend entries and a note on the pies."""
    source, target = soms
    _draw_grids(axes, soms, titles)
    max_count = pictures.fullest_unit(soms)
    for ax, som in zip(axes, soms, strict=True):
        pictures.draw_pies(ax, som, key, max_count, alpha=_PIE_ALPHA)
    scale = _line_scale(axes[0])
    for x, y in sorted(units):
        outline = Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, linewidth=1.4 * scale, edgecolor=BLACK, clip_on=False)
        axes[0].add_patch(outline)

    moves: Counter[tuple[Unit, Unit, str]] = Counter()
    for here, there, kind in zip(source.positions, target.positions, kinds, strict=True):
        if _unit(here) in units and kind != HIDDEN:
            moves[_unit(here), _unit(there), kind] += 1
    most = max(moves.values(), default=1)

    def line_width(count: int) -> float:
        return scale * (0.8 + 2.4 * (count - 1) / max(most - 1, 3))

    bends: dict[tuple[Unit, Unit, str], float] = {}
    for unit in units:
        leaving = [move for move in moves if move[0] == unit]
        bends.update(zip(leaving, _fan(axes, unit, [end for _, end, _ in leaving]), strict=True))
    for move, count in moves.most_common():  # the widest first, so that they hide no others
        start, end, kind = move
        _arrow(axes, start, end, ARROWS[kind], line_width(count), dashes=_DASHES[kind], bend=bends[move])

    entries = []
    for kind, colour in ARROWS.items():
        entries.append((Line2D([], [], color=colour, linestyle=_DASHES[kind], linewidth=1), f"{kind} shift"))
    entries.append((Line2D([], [], color=BLACK, linewidth=line_width(1)), "1 track"))
    if most > 1:
        entries.append((Line2D([], [], color=BLACK, linewidth=line_width(most)), f"{most} tracks"))
    return entries, pictures.pie_scale(max_count)


def _draw_cluster_shifts(
    axes: Sequence[Axes], soms: Sequence[Map], titles: Sequence[str], shifts: ClusterShifts
) -> tuple[list[tuple[Any, str]], str]:
    """Draw the clusters, the tracks and the arrows, and return the legend's entries and note."""
    source, target = soms
    colours = [CLUSTERS[cluster % len(CLUSTERS)] for cluster in range(len(shifts.partners))]
    source_clusters = shifts.source_clusters.reshape(source.shape)
    target_clusters = np.argsort(shifts.partners)[shifts.target_clusters].reshape(target.shape)  # numbered as partners
    scale = _line_scale(axes[0])
    follows = shifts.kinds == STABLE
    size = 6 * scale**3 * min(1, 1000 / len(follows))
    for ax, som, clusters in zip(axes, soms, (source_clusters, target_clusters), strict=True):
        ax.imshow(to_rgba_array(colours, _CLUSTER_ALPHA)[clusters.T], interpolation="nearest", origin="upper")
        ax.add_collection(LineCollection(_borders(clusters), colors=BLACK, linewidths=0.8 * scale))
        x, y = (som.positions + pictures.jitter(len(follows))).T
        ax.scatter(x[follows], y[follows], s=size, c=BLACK, marker=".", linewidths=0.5 * scale)
        ax.scatter(x[~follows], y[~follows], s=1.5 * size, c=ARROWS["outlier"], marker="x", linewidths=0.6 * scale)
    _draw_grids(axes, soms, titles)

    line_widths = scale * (0.5 + 4 * shifts.confidence)
    font_size = max(6, 9 * scale)
    for cluster in np.argsort(-line_widths):
        start, end = _central_unit(source_clusters, cluster), _central_unit(target_clusters, cluster)
        _arrow(axes, start, end, colours[cluster], line_widths[cluster], gap=0.7 * font_size)
        _badge(axes[0], start, str(cluster + 1), colours[cluster], font_size=font_size)
        _badge(axes[1], end, str(cluster + 1), colours[cluster], font_size=font_size)

    entries: list[tuple[Any, str]] = []
    for cluster, confidence in enumerate(shifts.confidence):
        shade = Patch(facecolor=colours[cluster], alpha=_CLUSTER_ALPHA, linewidth=0)
        line = Line2D([], [], color=colours[cluster], linewidth=line_widths[cluster], solid_capstyle="butt")
        entries.append(((shade, line), f"{cluster + 1}: {100 * confidence:.0f} %"))
    entries.append((Line2D([], [], color=BLACK, marker=".", markersize=4, linestyle=""), "stable track"))
    entries.append((Line2D([], [], color=ARROWS["outlier"], marker="x", markersize=4, linestyle=""), "outlier"))
    return entries, "Arrow width: share of the cluster's tracks that follow it"


def _borders(clusters: np.ndarray) -> list[list[tuple[float, float]]]:
    """Return the edges between units of different clusters."""
    edges = []
    for x, y in np.argwhere(np.diff(clusters, axis=0)):
        edges.append([(x + 0.5, y - 0.5), (x + 0.5, y + 0.5)])
    for x, y in np.argwhere(np.diff(clusters, axis=1)):
        edges.append([(x - 0.5, y + 0.5), (x + 0.5, y + 0.5)])
    return edges


def _central_unit(clusters: np.ndarray, cluster: int) -> Unit:
    members = np.argwhere(clusters == cluster)
    distances = np.linalg.norm(members - members.mean(axis=0), axis=1)
    return _unit(members[distances.argmin()])


def _direction(axes: Sequence[Axes]) -> np.ndarray:
    """Return the step from the first axes' centre to the second's, in pixels rightwards and upwards."""
    first, second = (ax.bbox.get_points().mean(axis=0) for ax in axes)
    return second - first


def _draw_grids(axes: Sequence[Axes], soms: Sequence[Map], titles: Sequence[str]) -> None:
    across, up = _direction(axes)
    is_stacked = abs(up) > abs(across)
    for ax, som, title in zip(axes, soms, titles, strict=True):
        pictures.draw_units(ax, som.shape, None if is_stacked else title)
        if is_stacked:
            ax.set_ylabel(layout.wrap(str(title), ax.bbox.height / ax.figure.dpi, 9.5), fontsize=9.5, **layout.AS_TYPED)


def _line_scale(ax: Axes) -> float:
    """Return a factor that thins lines on small maps."""
    return float(np.clip(np.sqrt(layout.axes_inches(ax) / 3.5), 0.55, 1))


def _side(axes: Sequence[Axes], start: Unit) -> int:
    """Return 1 if the maps' middle lies to the right of an arrow that leaves this unit, and otherwise -1."""
    across, up = _direction(axes)
    to_middle = axes[0].bbox.get_points().mean(axis=0) - axes[0].transData.transform(start)
    return 1 if np.dot(to_middle, (up, -across)) > 0 else -1


def _fan(axes: Sequence[Axes], start: Unit, ends: Sequence[Unit], *, least: float = _BEND) -> np.ndarray:
    """Return a bend for each arrow from one unit, such that no two of them set off in the same direction."""
    bends = np.zeros(len(ends))
    if not ends:
        return bends
    chords = axes[1].transData.transform(np.array(ends)) - axes[0].transData.transform(start)
    across, up = _direction(axes)
    towards_middle = _side(axes, start) * np.arctan2(chords @ (up, -across), chords @ (across, up))
    step, heading = min(_LEAST_ANGLE, _WIDEST_FAN / len(ends)), -np.inf
    for at in np.lexsort((np.hypot(*chords.T), towards_middle.round(3))):  # of two in line, the longer bows more
        heading = max(towards_middle[at] + np.arctan(2 * least), heading + step)
        bends[at] = np.tan(heading - towards_middle[at]) / 2
    return bends


def _arrow(
    axes: Sequence[Axes],
    start: Unit,
    end: Unit,
    colour: str,
    width: float,
    *,
    dashes: Any = "-",
    gap: float = 0,
    bend: float = _BEND,
) -> None:
    """Join two units by an arc that bows towards the maps' middle, and stops `gap` points short of each."""
    source_ax, target_ax = axes
    arrow = ConnectionPatch(
        start,
        end,
        source_ax.transData,
        target_ax.transData,
        arrowstyle="-|>",
        connectionstyle=f"arc3,rad={_side(axes, start) * bend:f}",
        shrinkA=gap,
        shrinkB=gap,
        color=colour,
        linewidth=width,
        linestyle=dashes,
        mutation_scale=7 * _line_scale(source_ax) + 2 * width,
        in_layout=False,
        zorder=2,
    )
    if dashes == "-":  # a pale edge shows which of two arrows lies on top
        arrow.set_path_effects([withStroke(linewidth=width + 1.2, foreground="white", alpha=0.7)])
    _root(source_ax).add_artist(arrow)


def _badge(ax: Axes, unit: Unit, text: str, colour: str, *, font_size: float) -> None:
    """Write on a unit, above the arrows."""
    x, y = unit
    circle = {"boxstyle": "circle,pad=0.2", "facecolor": colour, "edgecolor": "white", "linewidth": 0.5}
    badge = _root(ax).text(x, y, text, transform=ax.transData, ha="center", va="center", bbox=circle)
    badge.set(color="white", fontweight="bold", fontsize=font_size, in_layout=False)


def _root(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure
