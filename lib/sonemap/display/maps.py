"""Pictures of maps: genre pies, one value per unit, arrows from one map to another, and a map in motion."""

import io
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import ConnectionPatch, Patch, Rectangle
from PIL import Image

from sonemap.display.colours import BLACK, BLUE, GREEN, GREY, PALETTE, PURPLE, SHIFTS, GenreKey
from sonemap.display.style import caption, panels
from sonemap.maps.shifts import ClusterShifts
from sonemap.maps.som import Map
from sonemap.maps.views import pick_units

SPREAD = "Mean distance between a unit's tracks on the other maps (units)"
_EMPTY = "#DDE3EA"


def genre_maps(maps: Mapping[str, Map], key: GenreKey, *, columns: int = 4) -> Figure:
    """Draw a pie on each unit. Area is the number of tracks, on one scale for all the maps."""
    figure, axes = _map_panels(maps.items(), columns)
    fullest = max(np.percentile(som.hits[som.hits > 0], 90) for som in maps.values())
    for ax, som in zip(axes, maps.values(), strict=True):
        pies(ax, som, key, fullest)
    _genre_legend(figure, key, f"A pie's area is its number of tracks, up to {fullest:.0f}")
    return figure


def unit_values(maps: Mapping[str, tuple[Map, np.ndarray]], *, columns: int = 3, label: str = SPREAD) -> Figure:
    """Shade each unit by its value, on one scale for all the maps. Darker is larger, as in the paper."""
    figure, axes = _map_panels(((name, som) for name, (som, _) in maps.items()), columns, extra=1.1)
    top = max(np.nanmax(values, initial=1e-9) for _, values in maps.values())
    for ax, (_, values) in zip(axes, maps.values(), strict=True):
        image = _shade(ax, values, top)
    figure.colorbar(
        image,
        ax=axes,
        label=f"{label}\nGrey units have fewer than two tracks",
        location="bottom",
        shrink=0.5,
        aspect=40,
    )
    return figure


def data_shifts(maps: Sequence[tuple[str, Map]], key: GenreKey, kinds: np.ndarray) -> Figure:
    """Draw two maps, with arrows from the first's unit with the most stable tracks, and from two full units."""
    figure, axes = _map_panels(maps, 2, extra=0.5)
    (_, source), (_, target) = maps
    for ax, som in zip(axes, (source, target), strict=True):
        pies(ax, som, key, np.percentile(som.hits[som.hits > 0], 90), alpha=0.45)
    scores = source.hits
    stable = np.bincount(source.units, kinds == "stable", scores.size)
    scores.flat[stable.argmax()] += len(kinds) * stable.any()
    units = pick_units(scores, 3)
    chosen = np.isin(source.units, units) & np.isin(kinds, list(SHIFTS))
    _, first, counts = np.unique(
        np.hstack([source.positions, target.positions])[chosen], axis=0, return_index=True, return_counts=True
    )
    for track, count in zip(np.flatnonzero(chosen)[first], counts, strict=True):
        width = 0.7 + 2.6 * count / counts.max()
        _arrow(
            axes,
            source.positions[track],
            target.positions[track],
            SHIFTS[kinds[track]],
            width,
            dashed=kinds[track] == "outlier",
        )
    _outline(axes[0], source, units)
    lines = {
        kind: Line2D([], [], color=colour, linestyle="--" if kind == "outlier" else "-")
        for kind, colour in SHIFTS.items()
    }
    _genre_legend(
        figure, key, "An arrow's width is its number of tracks", {f"{kind} shift": line for kind, line in lines.items()}
    )
    return figure


def cluster_shifts(maps: Sequence[tuple[str, Map]], shifts: ClusterShifts) -> Figure:
    """Draw two maps' clusters, with partners in one colour and joined by an arrow as wide as the confidence."""
    figure, axes = _map_panels(maps, 2, extra=0.5)
    colours = [PALETTE[at % len(PALETTE)] for at in range(len(shifts.partners))]
    ends = []
    for ax, (_, som), clusters in zip(
        axes, maps, (shifts.source_clusters, np.argsort(shifts.partners)[shifts.target_clusters]), strict=True
    ):
        clusters = clusters.reshape(som.shape)
        ax.imshow(clusters.T, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(colours) - 0.5, alpha=0.35)
        members = [np.argwhere(clusters == at) for at in range(len(colours))]
        ends.append([units[np.square(units - units.mean(axis=0)).sum(axis=1).argmin()] for units in members])
        scatter = som.positions + np.random.default_rng(0).uniform(-0.35, 0.35, som.positions.shape)
        size = 6 * min(1, 1000 / len(scatter))
        ax.scatter(*scatter[shifts.kinds == "stable"].T, size, BLACK, ".", linewidths=0.5)
        ax.scatter(*scatter[shifts.kinds != "stable"].T, 1.5 * size, SHIFTS["outlier"], "x", linewidths=0.6)
    for start, end, colour, confidence in zip(ends[0], ends[1], colours, shifts.confidence, strict=True):
        _arrow(axes, start, end, colour, 0.5 + 4 * confidence)
    handles = [
        *(
            Patch(color=colour, alpha=0.6, label=f"{100 * share:.0f} % follow")
            for colour, share in zip(colours, shifts.confidence, strict=True)
        ),
        Line2D([], [], color=BLACK, marker=".", linestyle="", label="stable track"),
        Line2D([], [], color=SHIFTS["outlier"], marker="x", linestyle="", label="outlier"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=7)
    return figure


def followed_units(
    maps: Sequence[tuple[str, Map]], spreads: Sequence[np.ndarray], units: Sequence[int], names: np.ndarray
) -> Figure:
    """Draw two maps in the Comparison view, follow up to four tracks of each chosen unit across, and name them."""
    figure, axes = _map_panels(maps, 2, extra=1.1)
    (_, source), (_, target) = maps
    for ax, spread in zip(axes, spreads, strict=True):
        image = _shade(ax, spread, max(np.nanmax(values, initial=1e-9) for values in spreads), alpha=0.75)
    handles, labels = [], []
    for letter, unit, colour in zip("ABCDEFGH", units, (BLUE, GREEN, BLACK, PURPLE), strict=False):
        tracks = np.flatnonzero(source.units == unit)[:4]
        x, y = source.positions[tracks[0]]
        figure.text(
            x,
            y,
            letter,
            transform=axes[0].transData,
            ha="center",
            va="center",
            weight="bold",
            color="white",
            bbox={"boxstyle": "circle", "color": colour},
        )
        for number, track in enumerate(tracks, 1):
            _arrow(axes, source.positions[track], target.positions[track], colour, 1.1, shrink=9)
            handles.append(Line2D([], [], color=colour))
            labels.append((track, f"{letter}{number}"))
    for unit in {target.units[track] for track, _ in labels}:
        here = [(track, tag) for track, tag in labels if target.units[track] == unit]
        x, y = target.positions[here[0][0]]
        box = {"boxstyle": "round,pad=0.15", "color": "white"}
        figure.text(
            x,
            y,
            "\n".join(tag for _, tag in here),
            ha="center",
            va="center",
            fontsize=7,
            bbox=box,
            transform=axes[1].transData,
        )
    figure.colorbar(image, ax=axes, label="Mean distance on the other map (units)", shrink=0.8, pad=0.01)
    texts = [f"{tag}  {names[track][:70]}{'…' * (len(names[track]) > 70)}" for track, tag in labels]
    figure.legend(
        handles,
        texts,
        loc="outside lower center",
        ncols=2,
        fontsize=7.5,
        title="Grey units have fewer than two tracks",
        title_fontsize=8,
    )
    return figure


def animation(films: Mapping[str, Mapping[str, Map]], key: GenreKey, about: str, *, between: int = 4) -> bytes:
    """Return a GIF with a panel for each named series of maps. Each track glides from one map's place to the next's."""
    firsts = {title: next(iter(maps.values())) for title, maps in films.items()}
    figure, axes = _map_panels(firsts.items(), len(films), width=4 * len(films), extra=0.4)
    _genre_legend(figure, key, "One dot per track", columns=4)
    caption(figure, about)
    jitter = np.random.default_rng(0).uniform(-0.35, 0.35, (len(key.codes), 2))
    places = np.array([[som.positions + jitter for som in maps.values()] for maps in films.values()])
    colours = np.array(key.colours)[key.codes]
    dots = [ax.scatter(*jitter.T, 10, colours, linewidths=0, animated=True) for ax in axes]
    for ax in axes:
        ax.title.set_animated(True)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    background, frames, durations = canvas.copy_from_bbox(figure.bbox), list[Image.Image](), []
    last = places.shape[1] - 1
    for step in range(between * last + 1):
        at, share = step // between, step % between / between
        canvas.restore_region(background)
        for panel, (title, maps) in enumerate(films.items()):
            dots[panel].set_offsets((1 - share) * places[panel, at] + share * places[panel, min(at + 1, last)])
            axes[panel].title.set_text(f"{list(maps)[at]}; {title}")
            axes[panel].draw_artist(dots[panel])
            axes[panel].draw_artist(axes[panel].title)
        frame = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])
        frames.append(
            frame.quantize(palette=frames[0], dither=Image.Dither.NONE)
            if frames
            else frame.quantize(48, Image.Quantize.MAXCOVERAGE)
        )
        durations.append(70 if share else 450)
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0, optimize=False)
    return gif.getvalue()


def pies(ax: Axes, som: Map, key: GenreKey, fullest: float, *, alpha: float = 1) -> None:
    """Draw one map's pies. A unit with `fullest` tracks or more fills its cell."""
    counts = np.zeros((*som.shape, len(key.labels)))
    np.add.at(counts, (*som.positions.T, key.codes), 1)
    hits, ends, wedges = som.hits, counts.cumsum(axis=2), []
    for x, y, genre in (filled := np.argwhere(counts)):
        share = counts[x, y, genre] / hits[x, y]
        turns = ends[x, y, genre] / hits[x, y] - np.linspace(0, share, 2 + int(24 * share))
        rim = (
            0.48
            * np.sqrt(min(hits[x, y] / fullest, 1))
            * np.stack([np.sin(2 * np.pi * turns), -np.cos(2 * np.pi * turns)], axis=1)
        )
        wedges.append(np.vstack([[0, 0], rim]) + np.array([x, y]))
    ax.add_collection(PolyCollection(wedges, facecolors=to_rgba_array(key.colours, alpha)[filled[:, 2]], linewidths=0))


def _map_panels(
    maps: Iterable[tuple[str, Map]], columns: int, *, width: float = 10, extra: float = 0.5
) -> tuple[Figure, np.ndarray]:
    named = list(maps)
    columns, shape = min(columns, len(named)), named[0][1].shape
    height = width / columns * shape[1] / shape[0] + 0.25 + extra / -(-len(named) // columns)
    figure, axes = panels(len(named), columns=columns, width=width, height=height)
    for ax, (name, som) in zip(axes, named, strict=True):
        right, bottom = np.array(som.shape) - 0.5
        lines = [[(x, -0.5), (x, bottom)] for x in np.arange(-0.5, right + 1)] + [
            [(-0.5, y), (right, y)] for y in np.arange(-0.5, bottom + 1)
        ]
        ax.add_collection(LineCollection(lines, colors="#D8D8D8", linewidths=0.4, zorder=0.5, clip_on=False))
        ax.set(title=name, xlim=(-0.5, right), ylim=(bottom, -0.5), aspect="equal")
        ax.set_axis_off()
        ax.add_patch(Rectangle((-0.5, -0.5), *som.shape, fill=False, linewidth=0.6, edgecolor=GREY, clip_on=False))
    return figure, axes


def _shade(ax: Axes, values: np.ndarray, top: float, *, alpha: float = 1) -> AxesImage:
    return ax.imshow(values.T, cmap=colormaps["YlOrBr"].with_extremes(bad=_EMPTY), vmin=0, vmax=top, alpha=alpha)


def _arrow(
    axes: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    colour: str,
    width: float,
    *,
    dashed: bool = False,
    shrink: float = 0,
) -> None:
    arrow = ConnectionPatch(
        tuple(start), tuple(end), axes[0].transData, axes[1].transData, arrowstyle="-|>", shrinkA=shrink, shrinkB=shrink
    )
    arrow.set(
        color=colour,
        linewidth=width,
        linestyle=(0, (4, 1.5)) if dashed else "-",
        mutation_scale=9 + 2 * width,
        in_layout=False,
    )
    axes[0].figure.add_artist(arrow)


def _outline(ax: Axes, som: Map, units: Sequence[int]) -> None:
    for x, y in zip(*np.unravel_index(units, som.shape), strict=True):
        ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, linewidth=1.4, edgecolor=BLACK, clip_on=False))


def _genre_legend(
    figure: Figure, key: GenreKey, note: str, more: Mapping[str, Line2D] | None = None, *, columns: int = 7
) -> None:
    handles = [*(Patch(color=colour) for colour in key.colours), *(more or {}).values()]
    labels = [*key.labels, *(more or {})]
    columns = min(columns, max(2, int(17 * figure.get_figwidth() / (7 + max(map(len, labels))))))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, title=note, title_fontsize=8)
