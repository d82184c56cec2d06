"""Pictures of what the hearing model and the feature sets make of a sound."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure, SubFigure
from numpy.typing import ArrayLike

from sonemap import checks
from sonemap.display import layout
from sonemap.display.colours import BLUE, PALE, VERMILION, GenreKey
from sonemap.display.style import panels
from sonemap.errors import SonemapError
from sonemap.features.rhythm import MODULATION_HZ
from sonemap.features.table import title as feature_title
from sonemap.features.texture import PITCH_CLASSES
from sonemap.hearing import THRESHOLD
from sonemap.hearing.course import CURVES, Loudness
from sonemap.hearing.scales import hz_to_cam
from sonemap.hearing.spectrogram import CAMS, FRAME_RATE

_TICKS_KHZ = np.array([0.1, 0.3, 1, 3, 10])
_BARK_BANDS = 24
_MAX_PATTERNS = 6
_MARSYAS_PARTS = {
    "Timbre:\nmean of\nmean": 17,
    "Timbre:\nmean of\ns.d.": 17,
    "Timbre:\ns.d. of\nmean": 17,
    "Timbre:\ns.d. of\ns.d.": 17,
    "Beat": 6,
    "\nPitch": 5,
}


def plot_spectrogram(
    spectrogram: ArrayLike,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    cams: ArrayLike = CAMS,
    threshold: float = THRESHOLD,
    vmax: float | None = None,
    colorbar: bool = True,
) -> Axes:
    """Draw an auditory spectrogram, on a logarithmic scale on which whatever is inaudible is black.

    Parameters
    ----------
    spectrogram : array_like, shape (n_frames, n_bands)
        Specific loudness in sone per Cam, as `auditory_spectrogram` returns it for one level.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.
    title : str, optional
    cams : array_like, shape (n_bands,)
        Centres of the auditory filters, if `auditory_spectrogram` was given others than its default.
    threshold : float
        The bottom of the scale, in sone per Cam. The default is the threshold of hearing.
    vmax : float, optional
        The top of the scale. By default the largest value, or ten times `threshold` if that is more.
    colorbar : bool
        Whether to draw the scale beside the picture.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Raises
    ------
    SonemapError
        If `spectrogram` is not finite numbers of that shape, or unless 0 < `threshold` < `vmax`.
    """
    loudness, centres = np.asarray(spectrogram), np.asarray(cams)
    if loudness.ndim != 2 or loudness.size == 0 or loudness.shape[1:] != centres.shape:
        raise SonemapError(
            f"need one level's spectrogram, in shape (n_frames, {centres.size}) to match cams; got {loudness.shape}"
        )
    if loudness.dtype.kind not in "fiu" or not np.isfinite(loudness).all():
        raise SonemapError("the spectrogram must hold finite numbers")
    if vmax is None:
        vmax = _top_of_scale(loudness.max(), threshold)
    if not 0 < threshold < vmax:
        raise SonemapError(f"need 0 < threshold < vmax; got {threshold:g} and {vmax:g}")

    ax = layout.given_or_new(ax, width=6, height=3.2)
    seconds = (np.arange(len(loudness)) + 0.5) / FRAME_RATE
    audible = np.maximum(loudness.T.astype(float), threshold)
    scale = LogNorm(threshold, vmax)
    ax.grid(False)
    ax.pcolormesh(seconds, centres, audible, shading="nearest", norm=scale, cmap="magma", rasterized=True)
    ticks = hz_to_cam(1000 * _TICKS_KHZ)
    inside = (centres.min() <= ticks) & (ticks <= centres.max())
    ax.set_yticks(ticks[inside], [f"{khz:g}" for khz in _TICKS_KHZ[inside]])
    font_size = 8 if layout.figure_inches(ax.figure) < layout.NARROW_INCHES else 9
    ax.set_xlabel("Time (s)", fontsize=font_size)
    ax.set_ylabel("Frequency (kHz, ERB scale)", fontsize=font_size)
    ax.tick_params(labelsize=font_size)
    layout.set_title(ax, title)
    if colorbar:
        _loudness_bar([ax], font_size)
    return ax


def plot_loudness(loudness: Loudness, *, ax: Axes | None = None, title: str | None = None) -> Axes:
    """Draw instantaneous, short-term and long-term loudness against time.

    Parameters
    ----------
    loudness : Loudness
        From `time_varying_loudness`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new pyplot figure.
    title : str, optional

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    checks.instance(loudness, "loudness", Loudness)
    ax = layout.given_or_new(ax, width=6, height=3.2)
    entries = []
    for name, colour, width in zip(CURVES, (PALE, BLUE, VERMILION), (0.7, 1, 1.8), strict=True):
        (line,) = ax.plot(loudness.time_s, getattr(loudness, name), color=colour, linewidth=width)
        entries.append((line, name.replace("_", "-")))
    ax.set(xlabel="Time (s)", ylabel="Loudness (sone)", xlim=(0, None), ylim=(0, None))
    layout.set_title(ax, title)
    layout.legend_below([ax], entries)
    return ax


def spectrograms(by_level: Mapping[float, np.ndarray], *, threshold: float) -> Figure:
    """Draw auditory spectrograms on one logarithmic scale that starts at the `threshold` of hearing."""
    figure, axes = panels(len(by_level), height=3.2, sharey=True)
    vmax = _top_of_scale(max(loudness.max() for loudness in by_level.values()), threshold)
    for ax, (level, loudness) in zip(axes, by_level.items(), strict=True):
        plot_spectrogram(loudness, ax=ax, title=f"{level:g} dB SPL", threshold=threshold, vmax=vmax, colorbar=False)
        ax.label_outer()
    _loudness_bar(list(axes), 9)
    return figure


def _top_of_scale(largest: float, threshold: float) -> float:
    return max(float(largest), 10 * threshold)


def _loudness_bar(axes: list[Axes], font_size: float) -> None:
    bar = axes[0].figure.colorbar(axes[0].collections[-1], ax=axes, format="{x:g}", pad=0.02)
    bar.set_label("Specific loudness\n(sone per Cam)", fontsize=font_size)
    bar.ax.tick_params(labelsize=font_size)
    bar.minorticks_off()


def feature_sets(sets: Mapping[str, np.ndarray], key: GenreKey) -> Figure:
    """Draw each genre's mean of each set: Rhythm Patterns as pictures in a row of their own, the others as lines."""
    line_sets = dict(sets)
    patterns = None
    heights = []
    if "rp" in sets and sets["rp"].shape[1] == len(MODULATION_HZ) * _BARK_BANDS:
        patterns = line_sets.pop("rp")
        heights.append(2.3)
    if line_sets:
        heights.append(2.6 * math.ceil(len(line_sets) / 2) + 0.3)
    figure = Figure(figsize=(10, sum(heights) + 0.2), layout="constrained")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).ravel()
    if patterns is not None:
        _draw_patterns(parts[0], patterns, key)
    if line_sets:
        _draw_lines(parts[-1], line_sets, key)
    return figure


def _genre_means(vectors: np.ndarray, key: GenreKey) -> np.ndarray:
    return np.array([vectors[key.codes == code].mean(axis=0) for code in range(len(key.labels))])


def _draw_patterns(figure: SubFigure, patterns: np.ndarray, key: GenreKey) -> None:
    means = _genre_means(patterns, key)
    axes = figure.subplots(1, min(len(means), _MAX_PATTERNS), sharey=True, squeeze=False).ravel()
    extent = (0, MODULATION_HZ[-1], 0.5, _BARK_BANDS + 0.5)
    for ax, label, mean in zip(axes, key.labels, means, strict=False):
        picture = mean.reshape(-1, _BARK_BANDS).T
        image = ax.imshow(picture, origin="lower", aspect="auto", extent=extent, vmin=0, vmax=means.max())
        ax.set(title=f"RP: {label}", xlabel="Modulation (Hz)")
    axes[0].set_ylabel("Bark band")
    figure.colorbar(image, ax=axes, label="Weighted modulation (sone)", pad=0.01)


def _draw_lines(figure: SubFigure, sets: Mapping[str, np.ndarray], key: GenreKey) -> None:
    n_rows = math.ceil(len(sets) / 2)
    for number, (name, vectors) in enumerate(sets.items(), 1):
        ax = figure.add_subplot(n_rows, 2, number)
        x, lines, x_label, y_label = _view(name, _genre_means(vectors, key), vectors)
        for line, colour in zip(lines, key.colours, strict=True):
            ax.plot(x, line, color=colour)
        ax.set(title=feature_title(name), xlabel=x_label, ylabel=y_label)
        if name == "marsyas" and vectors.shape[1] == sum(_MARSYAS_PARTS.values()):
            _name_parts(ax, _MARSYAS_PARTS)
    layout.figure_legend(figure, list(zip(ax.lines, key.labels, strict=True)))


def _name_parts(ax: Axes, sizes: Mapping[str, int]) -> None:
    """Label runs of values along the x axis, and shade every other run."""
    edges = np.cumsum([0.5, *sizes.values()])
    for left, right in zip(edges[1::2], edges[2::2], strict=False):
        ax.axvspan(left, right, color=PALE, alpha=0.4, linewidth=0)
    ax.set_xticks((edges[:-1] + edges[1:]) / 2, list(sizes), fontsize=8)
    ax.tick_params(axis="x", length=0)
    ax.set(xlabel="", xlim=(edges[0], edges[-1]))


def _view(name: str, means: np.ndarray, everyone: np.ndarray) -> tuple[np.ndarray, np.ndarray, str, str]:
    """Return the part of a set that is easiest to read, with its axes' labels."""
    match name, means.shape[1]:
        case "rh", 60:
            return MODULATION_HZ, means, "Modulation (Hz)", "Modulation, all bands (sone)"
        case "ssd", 168:
            return np.arange(1, 25), means[:, :24], "Bark band (the first of seven statistics)", "Mean loudness (sone)"
        case "chroma", 48:
            return (
                np.array(PITCH_CLASSES),
                means[:, :12],
                "Pitch class (the first of four statistics)",
                "Mean power (full scale²)",
            )
    z = (means - everyone.mean(axis=0)) / np.maximum(everyone.std(axis=0), 1e-12)
    return np.arange(1, means.shape[1] + 1), z, "Value", "Mean z-score"
