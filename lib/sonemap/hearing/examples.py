"""The standards' worked examples, run through the model. Notebook 02 shows them, and the tests require them."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from sonemap import data
from sonemap.hearing.ear import REFERENCE_PA
from sonemap.hearing.scales import sone_to_phon
from sonemap.hearing.stationary import THRESHOLD_SONE, stationary_loudness
from sonemap.hearing.time_varying import RATE, time_varying_loudness


def check_examples() -> pd.DataFrame:
    """Return every published example with our `computed` value, its `tolerance`, and whether it `agrees`.

    Returns
    -------
    DataFrame
        One row for each example. The values are in the row's `unit`. `independent` is what a separate implementation of
        the same equations gave: it checks our code, where `published` checks the equations too.
    """
    table = pd.read_csv(data.FOLDER / "loudness-examples.csv", dtype={"published": str})
    table["computed"] = [_compute(row.stimulus, row.field, row.ears, row.unit) for row in table.itertuples()]
    table["tolerance"] = [_tolerance(row.group, row.source, row.published) for row in table.itertuples()]
    table["published"] = table.published.astype(float)
    table["agrees"] = (table.computed - table.published).abs() <= table.tolerance
    return table


def _tolerance(group: str, source: str, published: str) -> float:
    value = float(published)
    if group == "ansi2007" and "Annex A" in source:
        two_digits = len(published.replace(".", "").lstrip("0")) <= 2
        return value * (0.015 if two_digits else 0.005)
    return {
        "ansi2007": max(0.003 * value, 0.0002),
        "hearing_threshold": 0.4,
        "iso532-2_relative": 0.025 * value,
        "iso532-3_relative": 1.2,
    }[group]


def _compute(stimulus: str, field: str, ears: int, unit: str) -> float:
    if unit == "dB SPL":
        frequency = float(stimulus.split()[1])
        return brentq(lambda level: stationary_loudness(frequency, level).sone - THRESHOLD_SONE, -20, 60, xtol=1e-3)
    frequencies, levels = np.concatenate([_components(part) for part in stimulus.split(" + ")], axis=1)
    if unit == "sone":
        return stationary_loudness(frequencies, levels, field=field, ears=ears).sone
    t = np.arange(round(0.8 * RATE)) / RATE
    ramps = np.sin(np.pi / 2 * np.minimum(np.minimum(t, 0.8 - t) / 0.1, 1)) ** 2
    tone = np.sqrt(2) * REFERENCE_PA * 10 ** (levels[0] / 20) * np.sin(2 * np.pi * frequencies[0] * t)
    return float(sone_to_phon(time_varying_loudness(ramps * tone, RATE).long_term.max()))


def _components(stimulus: str) -> np.ndarray:
    """Return frequencies and levels, shape (2, n), for ``tone F L``, ``white|pink F1 F2 S`` or ``thirds L``."""
    kind, *words = stimulus.split()
    *where, level = map(float, words)
    if kind == "tone":
        return np.array([where, [level]])
    if kind == "thirds":
        bands = []
        for centre in 1000 * 10 ** (np.arange(-13, 13) / 10):
            low, width = centre * 10**-0.05, centre * (10**0.05 - 10**-0.05)
            n = int(np.ceil(width / (1 if width <= 30 else 10)))
            bands.append([low + (np.arange(n) + 0.5) * width / n, np.full(n, level - 10 * np.log10(n))])
        return np.concatenate(bands, axis=1)
    frequencies = np.arange(where[0] + 5, where[1], 10)
    levels = np.full(len(frequencies), level + 10)
    if kind == "pink":
        levels -= 10 * np.log10(frequencies / 1000)
    return np.array([frequencies, levels])
