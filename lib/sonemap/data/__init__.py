"""The tables that travel with the package. ``docs/credits.md`` gives the source of each."""

from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent


@cache
def columns(name: str) -> np.ndarray:
    """Return the numeric table ``<name>.csv``, shape (n_columns, n_rows)."""
    return np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1).T
