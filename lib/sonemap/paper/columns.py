"""The names by which a reader sees a table's columns. Saved tables keep the names that programs read."""

import pandas as pd

_UNITS = {"_db_spl": "dB SPL", "_db": "dB", "_hz": "Hz", "_sone": "sone", "_s": "s"}
_NAMES = {
    "change": "Change (%)",
    "difference": "Difference",
    "that": "Against",
    "n_songs": "Songs",
    "n_tracks": "Tracks",
    "n_coefficients": "Coefficients",
    "level_db_spl": "Peak level (dB SPL)",
}


def readable(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """Join an interval's two ends into one column, and put each name in words, with its unit.

    >>> readable(pd.DataFrame({"loudness_sone": [2.0], "ci_low": [1.5], "ci_high": [2.5]}), 1)
       Loudness (sone) 95 % interval
    0              2.0    1.5 to 2.5
    """
    if {"ci_low", "ci_high"} <= set(table.columns):
        ends = zip(table.ci_low, table.ci_high, strict=True)
        intervals = ["–" if pd.isna(low) else f"{low:.{digits}f} to {high:.{digits}f}" for low, high in ends]
        table = table.assign(ci_low=intervals).drop(columns="ci_high").rename(columns={"ci_low": "95 % interval"})
    return table.rename(columns=_in_words).rename_axis(
        index=list(map(_in_words, table.index.names)), columns=list(map(_in_words, table.columns.names))
    )


def _in_words(name: object) -> object:
    if not isinstance(name, str):
        return name
    if name in _NAMES:
        return _NAMES[name]
    for suffix, unit in _UNITS.items():
        if name.endswith(suffix):
            name = f"{name.removesuffix(suffix)} ({unit})"
            break
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:] if "_" in name or name.partition(" ")[0].isalpha() else name
