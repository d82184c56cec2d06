"""Pictures of what the hearing model and the feature sets make of a sound."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from sonemap.display.colours import GenreKey
from sonemap.display.style import panels
from sonemap.features.rhythm import MODULATION_HZ
from sonemap.features.table import title
from sonemap.features.texture import PITCH_CLASSES
from sonemap.hearing.scales import hz_to_cam
from sonemap.hearing.spectrogram import CAMS, FRAME_RATE


def spectrograms(by_level: Mapping[float, np.ndarray], *, threshold: float) -> Figure:
    """Draw auditory spectrograms on one logarithmic scale that starts at the `threshold` of hearing."""
    figure, axes = panels(len(by_level), height=3.2, sharey=True)
    scale = LogNorm(threshold, max(10 * threshold, *(float(heard.max()) for heard in by_level.values())))
    for ax, (level, heard) in zip(axes, by_level.items(), strict=True):
        extent = (0, len(heard) / FRAME_RATE, CAMS[0], CAMS[-1])
        image = ax.imshow(
            np.maximum(heard.T, threshold), origin="lower", aspect="auto", extent=extent, norm=scale, cmap="magma"
        )
        ax.set(title=f"{level:g} dB SPL", xlabel="Time (s)")
    khz = [0.1, 0.3, 1, 3, 10]
    axes[0].set_yticks(hz_to_cam(1000 * np.array(khz)), map(str, khz))
    axes[0].set_ylabel("Frequency (kHz, on the ERB scale)")
    figure.colorbar(image, ax=axes, label="Specific loudness (sone per Cam)", format="{x:g}", pad=0.01).minorticks_off()
    return figure


def feature_sets(sets: Mapping[str, np.ndarray], key: GenreKey) -> Figure:
    """Draw each genre's mean of each set: Rhythm Patterns as pictures in a row of their own, the others as lines."""
    means = {
        name: [values[key.codes == at].mean(axis=0) for at in range(len(key.labels))] for name, values in sets.items()
    }
    patterns = means.pop("rp") if "rp" in sets and sets["rp"].shape[1] == 1440 else []
    heights = [2.3] * bool(patterns) + [2.6 * -(-len(means) // 2) + 0.3] * bool(means)
    figure = Figure(figsize=(10, sum(heights) + 0.2), layout="constrained")
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False).ravel()
    if patterns:
        axes = parts[0].subplots(1, min(len(patterns), 6), sharey=True, squeeze=False).ravel()
        for ax, label, pattern in zip(axes, key.labels, patterns, strict=False):
            extent = (0, MODULATION_HZ[-1], 0.5, 24.5)
            image = ax.imshow(
                pattern.reshape(60, 24).T, origin="lower", aspect="auto", extent=extent, vmin=0, vmax=np.max(patterns)
            )
            ax.set(title=f"RP: {label}", xlabel="Modulation (Hz)")
        axes[0].set_ylabel("Bark band")
        parts[0].colorbar(image, ax=axes, label="Weighted modulation (sone)", pad=0.01)
    for at, (name, lines) in enumerate(means.items()):
        ax = parts[-1].add_subplot(-(-len(means) // 2), 2, at + 1)
        x, y, x_label, y_label = _view(name, np.array(lines), sets[name])
        handles = [ax.plot(x, line, color=colour)[0] for line, colour in zip(y, key.colours, strict=True)]
        ax.set(title=title(name), xlabel=x_label, ylabel=y_label)
    if means:
        parts[-1].legend(handles, key.labels, loc="outside lower center", ncols=6)
    return figure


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
    layout = " (four runs of 17 timbral, 6 beat, 5 pitch)" * (name == "marsyas" and means.shape[1] == 79)
    return np.arange(1, means.shape[1] + 1), z, f"Value{layout}", "Mean z-score"
