"""Pictures of the worked examples in notebooks 05 to 07: a Rhythm Pattern, a map's training and a Data Shift."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, ConnectionPatch

from sonemap.display import layout
from sonemap.display.colours import ARROWS, BLACK, BLUE, GREY, PALE, VERMILION
from sonemap.display.maps import draw_units
from sonemap.display.style import panels
from sonemap.features.rhythm import MODULATION_HZ, SEGMENT_S

_SECONDS = 0, SEGMENT_S
_RATES_HZ = MODULATION_HZ[0] / 2, MODULATION_HZ[-1] + MODULATION_HZ[0] / 2


def sound_and_bands(waveform: np.ndarray, power: np.ndarray) -> Figure:
    """Draw one segment, and its power in each Bark band, shape (24, n_frames)."""
    figure, (left, right) = panels(2, height=2.3)
    peaks = np.abs(waveform).reshape(-1, 512).max(axis=1)
    left.fill_between(np.linspace(*_SECONDS, len(peaks)), -peaks, peaks, linewidth=0)
    left.set(title="The sound", xlabel="Time (s)", ylabel="Amplitude (full scale)", xlim=_SECONDS)
    _bands(right, 10 * np.log10(np.maximum(power, 1)), _SECONDS, "Level (dB)")
    right.set(title="Its power in each band", xlabel="Time (s)")
    return figure


def sonogram(sone: np.ndarray, bands: Sequence[int]) -> Figure:
    """Draw a sonogram, and the course of some of its bands, which are counted from 1."""
    figure, (left, right) = panels(2, height=2.3)
    _bands(left, sone, _SECONDS, "Loudness (sone)")
    left.set(title="The sonogram", xlabel="Time (s)")
    for band in bands:
        right.plot(np.linspace(*_SECONDS, sone.shape[1]), sone[band - 1], label=f"band {band}")
    right.set(title="The start of two of its rows", xlabel="Time (s)", ylabel="Loudness (sone)")
    right.set(xlim=(0, 2), ylim=(0, 1.3 * sone.max()))
    right.legend(loc="upper right", ncols=len(bands))
    return figure


def rhythm_pattern(pattern: np.ndarray, histogram: np.ndarray) -> Figure:
    """Draw a Rhythm Pattern, shape (24, 60), and a Rhythm Histogram."""
    figure, (left, right) = panels(2, height=2.3)
    _bands(left, pattern, _RATES_HZ, "Weighted modulation (sone)")
    left.set(title="The Rhythm Pattern", xlabel="Modulation (Hz)")
    right.bar(MODULATION_HZ, histogram, width=0.8 * MODULATION_HZ[0])
    right.set(title="The Rhythm Histogram", xlabel="Modulation (Hz)", ylabel="Modulation, all bands (sone)")
    return figure


def _bands(ax: Axes, values: np.ndarray, x_range: tuple[float, float], label: str) -> None:
    image = ax.imshow(values, origin="lower", aspect="auto", extent=(*x_range, 0.5, len(values) + 0.5))
    ax.set_ylabel("Bark band")
    ax.figure.colorbar(image, ax=ax, label=label)


def som_step(before: np.ndarray, pull: np.ndarray, after: np.ndarray, track: np.ndarray) -> Figure:
    """Draw a map of two features before and after it is shown a track, and each unit's share of the way there."""
    figure, (first, second, third) = panels(3, height=3)
    _net(first, before, BLUE, "1. Find the nearest unit")
    winner = before.reshape(-1, 2)[pull.argmax()]
    first.plot(*winner, "o", markersize=13, fillstyle="none", color=BLACK)
    second.imshow(pull.T, cmap="Blues", vmin=0, vmax=1, origin="lower")
    for (x, y), share in np.ndenumerate(pull):
        second.text(x, y, f"{share:.2f}", ha="center", va="center")
    second.set(title="2. Each unit's pull, on the grid", xticks=[], yticks=[], frame_on=False)
    _net(third, before, PALE, "")
    _net(third, after, BLUE, "3. Move that share of the way")
    for ax in (first, third):
        ax.plot(*track, "*", markersize=12, color=VERMILION)
        ax.annotate("track", tuple(track), xytext=(7, 3), textcoords="offset points", color=VERMILION)
        ax.margins(0.15)
    return figure


def trained_nets(nets: Mapping[str, np.ndarray], tracks: np.ndarray) -> Figure:
    """Draw named maps of two features, each over the tracks that it is trained on. A square marks unit (0, 0)."""
    figure, axes = panels(len(nets), height=2.6, sharex=True, sharey=True)
    for ax, (name, weights) in zip(axes, nets.items(), strict=True):
        ax.plot(*tracks.T, ".", color=GREY, markersize=3)
        _net(ax, weights, BLUE, name)
        ax.plot(*weights[0, 0], "s", color=VERMILION, markersize=7)
        ax.label_outer()
    return figure


def _net(ax: Axes, weights: np.ndarray, colour: str, title: str) -> None:
    """Draw each unit at its weights, joined to its neighbours on the grid."""
    for line in (*weights, *weights.swapaxes(0, 1)):
        ax.plot(*line.T, "o-", color=colour, linewidth=1)
    ax.set(title=title, xlabel="First feature", ylabel="Second feature", aspect="equal")


def neighbourhoods(source: np.ndarray, target: np.ndarray, *, radius: float) -> Figure:
    """Draw lettered tracks on two small maps, with a circle round the first track on each."""
    figure, axes, _ = _lettered_maps(source, target)
    for ax, positions in zip(axes, (source, target), strict=True):
        ax.add_patch(Circle(positions[0], radius + 0.2, color=GREY, alpha=0.2, linewidth=0))
    return figure


def shift_kinds(source: np.ndarray, target: np.ndarray, kinds: np.ndarray) -> Figure:
    """Draw lettered tracks on two small maps, with an arrow for each in the colour of its kind of shift."""
    figure, axes, (starts, ends) = _lettered_maps(source, target)
    for start, end, kind in zip(starts, ends, kinds, strict=True):
        arrow = ConnectionPatch(start, end, axes[0].transData, axes[1].transData, arrowstyle="-|>", color=ARROWS[kind])
        arrow.set(linewidth=1.3, in_layout=False)
        arrow.shrinkA = arrow.shrinkB = 7
        figure.add_artist(arrow)
    layout.figure_legend(figure, [(Line2D([], [], color=colour), kind) for kind, colour in ARROWS.items()])
    return figure


def _lettered_maps(source: np.ndarray, target: np.ndarray) -> tuple[Figure, Sequence[Axes], list[np.ndarray]]:
    """Return two grids with a letter for each track, and where the letters are. Those on one unit are stacked."""
    figure, axes = panels(2, width=7, height=2.8)
    shape = tuple(np.vstack([source, target]).max(axis=0) + 1)
    places = []
    for ax, positions, title in zip(axes, (source, target), ("Left map", "Right map"), strict=True):
        draw_units(ax, shape, title)
        shares_unit = (positions[:, None] == positions).all(axis=2)
        spots = positions.astype(float)
        spots[:, 1] += 0.22 * (np.tril(shares_unit, -1).sum(axis=1) - (shares_unit.sum(axis=1) - 1) / 2)
        for letter, (x, y) in zip(ascii_uppercase, spots, strict=False):
            ax.text(x, y, letter, ha="center", va="center", fontweight="bold")
        places.append(spots)
    return figure, axes, places
