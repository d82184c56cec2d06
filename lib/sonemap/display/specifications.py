"""The specification curve: one column for each combination of choices."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sonemap.display.colours import BLACK, BLUE, GREY, PALETTE, VERMILION
from sonemap.display.style import MARKERS

_MARKS = {
    "holds": ("o", BLACK, BLACK),
    "not settled": ("o", GREY, "none"),
    "does not hold": ("x", VERMILION, VERMILION),
}


def specification_curve(
    changes: pd.DataFrame, outcomes: pd.DataFrame, published: Mapping[str, float], *, chance: float
) -> Figure:
    """Draw the playlist change, each claim's outcome and the choices made, one above the other.

    Parameters
    ----------
    changes : pd.DataFrame
        Indexed by the choices, with the columns comparison, playlist, ci_low and ci_high.
    outcomes : pd.DataFrame
        One row for each combination of choices, the default first, and one column of verdicts for each claim.
    published : mapping
        The paper's value for each comparison.
    chance : float
        The change between unrelated playlists, in per cent.
    """
    choices = outcomes.index.to_frame(index=False)
    chosen = pd.concat({name: pd.get_dummies(values)[values.unique()] for name, values in choices.items()}, axis=1)
    figure = Figure(figsize=(11, 9.2), layout="constrained")
    axes = top, middle, bottom = figure.subplots(3, sharex=True, height_ratios=[13, outcomes.shape[1], chosen.shape[1]])
    x = np.arange(len(outcomes))

    for number, (comparison, part) in enumerate(changes.groupby("comparison", sort=False)):
        part = part.loc[outcomes.index]
        dodged = x + 0.2 * (number - 1)
        colour = PALETTE[number]
        top.vlines(dodged, part.ci_low, part.ci_high, color=colour, linewidth=1)
        top.plot(dodged, part.playlist, MARKERS[number], color=colour, label=f"{comparison} dB")
        top.axhline(published[str(comparison)], color=colour, linestyle="--", linewidth=0.8)
    top.plot([], [], "--", color=GREY, linewidth=0.8, label="published")
    top.axhline(chance, color=BLACK, linestyle=":", linewidth=1, label="chance")
    top.set(
        ylabel="Members of a 10-song\nplaylist that change (%)", ylim=(0, 100), xlim=(-0.7, len(x) - 0.3), xticks=[]
    )
    top.legend(loc="lower left", ncols=5)

    for verdict, (marker, colour, fill) in _MARKS.items():
        middle.plot(*np.nonzero((outcomes == verdict).to_numpy()), marker, color=colour, mfc=fill, label=verdict)
    middle.set_yticks(range(outcomes.shape[1]), outcomes.columns)
    middle.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=3)
    bottom.plot(*np.nonzero(chosen.to_numpy()), "s", color=GREY)
    bottom.set_yticks(range(chosen.shape[1]), [f"{name}: {value}" for name, value in chosen.columns])
    for ax, rows in ((middle, outcomes), (bottom, chosen)):
        ax.set_ylim(rows.shape[1] - 0.5, -0.5)
        ax.grid(True, axis="y")
    for ax in axes:
        ax.axvspan(-0.5, 0.5, color=BLUE, alpha=0.1, linewidth=0)
        for start in choices.drop_duplicates(choices.columns[0]).index[1:]:
            ax.axvline(start - 0.5, color=GREY, linewidth=0.6)
    bottom.set_xlabel("One column for each combination of choices. The shaded one is our default.")
    return figure
