"""Charts of what is measured on many maps, in notebook 11. Each shows what chance would give."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sonemap.display import charts
from sonemap.display.colours import BLACK, GREY
from sonemap.display.style import panels

_LABELS = {
    "instability": "Neighbours that change with the seed (%)",
    "genre agreement": "Neighbours of the same genre (%)",
    "spread": "Distance apart (% of that of any two tracks)",
    "area": "Occupied units that hold the genre (%)",
}


def measures(table: pd.DataFrame) -> Figure:
    """Draw each map's instability and, if there are genres, its genre agreement."""
    table = table[table.scaling != "default"]
    shown = [measure for measure in ("instability", "genre agreement") if measure in set(table.measure)]
    figure, axes = panels(len(shown), height=1.3 + 0.33 * table["map"].nunique(), sharey=True)
    for ax, measure in zip(axes, shown, strict=True):
        part = table[table.measure == measure].set_index("map", drop=False)
        charts.dots(ax, part.drop("chance"), "value", "map", "scaling", key=ax is axes[0], chance=part.value["chance"])
        ax.set(title=measure.capitalize(), xlabel=_LABELS[measure])
    return figure


def projection(table: pd.DataFrame, *, chance: float, one_number: float | None) -> Figure:
    """Draw genre agreement before and after mapping, in a panel for each scaling."""
    stages = {"before mapping": "in the feature space", "genre agreement": "on the map"}
    part = table[table.measure.isin(stages)]
    part = part.assign(stage=part.measure.map(stages)).sort_values("stage", kind="stable")
    titles = {scaling: scaling for scaling in ("raw", "z-scores", "min-max")}
    label = _LABELS["genre agreement"]
    figure = charts.dot_panels(part, "value", "map", "stage", "scaling", titles, label, chance=chance, limits=None)
    if one_number is not None:
        for ax in figure.axes:
            ax.axvline(one_number, color=GREY, linestyle="--", linewidth=1)
    return figure


def genres(table: pd.DataFrame, chance: Mapping[str, Sequence[float]]) -> Figure:
    """Draw a panel for each measure in `chance`, which gives its value for each genre in the table's order."""
    titles = {measure: measure for measure in chance}
    figure = charts.dot_panels(table, "value", "genre", "map", "measure", titles, "", limits=None)
    for ax, (measure, values) in zip(figure.axes, chance.items(), strict=True):
        rows = np.arange(len(values))
        ax.vlines(values, rows - 0.45, rows + 0.45, color=BLACK, linestyle=":", linewidth=1.2)
        ax.set_xlabel(_LABELS[measure])
    return figure


def differences(changes: pd.DataFrame, excess: pd.DataFrame, *, chance: float) -> Figure:
    """Draw the neighbour change between every two sets, beside its excess over that between seeds."""
    figure, (left, right) = panels(2, height=max(3.2, 0.19 * len(excess) + 0.6))
    charts.grid(left, changes, label=f"Neighbours that change\n(%; by chance {chance:.0f})", vmin=0, vmax=100)
    charts.dots(right, excess.assign(pair=excess.this + " and " + excess.that).sort_values("excess"), "excess", "pair")
    right.axvline(0, color=BLACK, linewidth=0.8)
    right.set_xlabel("Excess over seeds (points), with 95 % intervals")
    return figure


def splits(together: pd.DataFrame, *, chance: float) -> Figure:
    """Draw how well each group of tracks, one to a row, stays together under each set."""
    figure, (ax,) = panels(width=8, height=max(3, 1.4 + 0.26 * len(together)))
    charts.grid(ax, together, label=f"Pairs that are neighbours\n(%; by chance {chance:.0f})", vmin=0, vmax=100)
    return figure
