"""What a claim is made of, and how intervals decide it.

A check *holds* if the whole 95 % interval lies where the claim says, and *fails* if none of it does. Otherwise the
data leave it unsettled. A claim is all of its checks at once, so one failure refutes it. The more rows a check has,
the likelier that one misses by chance, so for a failure their intervals are widened to hold all at once (Bonferroni).
"""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from sonemap.errors import SonemapError

HOLDS = "holds"
FAILS = "does not hold"
UNSETTLED = "not settled"
DEPENDS = "depends on a choice"
UNKNOWN = "cannot be judged on this corpus"


class Finding(NamedTuple):
    reproduced: str  # our values, in words
    verdict: str


@dataclass(frozen=True)
class Needs:
    """What a corpus must have before a claim can be judged on it."""

    sets: tuple[str, ...] = ()
    audio: bool = False  # features that come from the sound, as opposed to feature files
    genres: bool = False
    genre: str = ""  # one in particular
    ismirgenre: bool = False
    emotions: bool = False  # the tracks whose listeners were asked
    tracks: int = 100  # 0 for a claim that does not rest on the corpus


@dataclass(frozen=True)
class Claim:
    text: str
    published: str
    judge: Callable[[pd.DataFrame], Finding]
    notebook: str
    table: str
    needs: Needs
    # The choices that the paper leaves open: each is a column of the table, with its values, the default first.
    choices: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    stored: Path | None = None  # our table from ISMIRgenre, which is judged on a corpus that cannot give it

    @property
    def rule(self) -> str:
        return " ".join(inspect.cleandoc(self.judge.__doc__ or "").split())

    def findings(self, table: pd.DataFrame) -> list[Finding]:
        """Judge the claim under every combination of its choices, the default first."""
        settings = (
            dict(zip(self.choices, values, strict=True)) for values in itertools.product(*self.choices.values())
        )
        return [self.judge(where(table, setting)) for setting in settings]


def where(table: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    """Return the rows that have these values."""
    matches = np.ones(len(table), bool)
    for column, value in values.items():
        matches &= table[column].to_numpy() == value
    return table[matches]


def pick(table: pd.DataFrame, **wanted: str | float | Sequence[Any]) -> pd.DataFrame:
    """Return exactly one row for each combination of the values wanted, in their order.

    >>> pick(pd.DataFrame({"level": [40, 80, 120], "change": [1, 2, 3]}), level=[120, 40]).change.tolist()
    [3, 1]
    """
    lists = [[values] if isinstance(values, str | float | int) else values for values in wanted.values()]
    keys = list(zip(*(table[column] for column in wanted), strict=True))
    places = []
    for key in itertools.product(*lists):
        if keys.count(key) != 1:
            raise SonemapError(f"it has {keys.count(key)} rows for {dict(zip(wanted, key, strict=True))}, not one")
        places.append(keys.index(key))
    return table.iloc[places]


def between(rows: pd.DataFrame, low: ArrayLike, high: ArrayLike) -> str:
    """Check that every row's estimate lies between two bounds.

    >>> rows = pd.DataFrame({"ci_low": [1, 4], "ci_high": [3, 6]})
    >>> between(rows, 0, 7), between(rows, 0, 5), between(rows, 0, 3.5)
    ('holds', 'not settled', 'does not hold')
    """
    ci_low, ci_high = rows.ci_low.to_numpy(float), rows.ci_high.to_numpy(float)
    if np.isnan(ci_low).any() or np.isnan(ci_high).any():
        return UNKNOWN
    widening = (ci_high - ci_low) / 2 * (ndtri(1 - 0.025 / len(rows)) / ndtri(0.975) - 1)
    if np.any(np.less_equal(ci_high + widening, low) | np.greater_equal(ci_low - widening, high)):
        return FAILS
    return HOLDS if np.all(np.greater(ci_low, low) & np.less(ci_high, high)) else UNSETTLED


def above(rows: pd.DataFrame, bound: ArrayLike = 0) -> str:
    return between(rows, bound, np.inf)


def below(rows: pd.DataFrame, bound: ArrayLike = 0) -> str:
    return between(rows, -np.inf, bound)


def all_of(*verdicts: str) -> str:
    """Join checks that must all hold."""
    return next(verdict for verdict in (UNKNOWN, FAILS, UNSETTLED, HOLDS) if verdict in verdicts)


def across_choices(verdicts: Sequence[str]) -> str:
    """Join the verdicts that one claim gets under each choice.

    A claim depends on a choice only if some choice refutes it. That an interval clears a bound under one choice and
    just misses it under another does not show that the two differ. And a claim that holds under no choice, and is
    refuted under half of them or more, does not hold.

    >>> across_choices([UNSETTLED, FAILS]), across_choices([HOLDS, FAILS]), across_choices([HOLDS, UNSETTLED])
    ('does not hold', 'depends on a choice', 'not settled')
    """
    joined = all_of(*verdicts)
    if joined == FAILS and (HOLDS in verdicts or verdicts.count(FAILS) < len(verdicts) / 2):
        return DEPENDS
    return joined


def numbers(values: Iterable[float], form: str = ",.0f") -> str:
    return " / ".join(format(value, form) for value in values)


def per_cent(values: Iterable[float]) -> str:
    return f"{numbers(values)} %"


def points(rows: pd.DataFrame, column: str = "difference") -> str:
    """Write differences, with the interval if there is only one."""
    text = f"by {numbers(rows[column], '+.1f')} points"
    return text if len(rows) > 1 else f"{text} ({rows.ci_low.iloc[0]:+.1f} to {rows.ci_high.iloc[0]:+.1f})"
