"""Turning arguments into what the models and metrics need, or raising a `SonemapError` that names the cause."""

import math
import reprlib
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from sonemap.errors import SonemapError

MIN_DB_SPL, MAX_DB_SPL = 0, 140

Kind = TypeVar("Kind")


def array(values: Any, name: str) -> np.ndarray:
    """Return any array, or nested lists of one length, as an array."""
    try:
        return np.asarray(values)
    except (TypeError, ValueError):
        raise SonemapError(f"{name} must be an array, with rows of one length") from None


def numbers(values: Any, name: str, axes: tuple[str, ...] | None = None, *, finite: bool = True) -> np.ndarray:
    """Return real numbers as an array, in their own dtype. Given the names of its `axes`, none may be empty."""
    result = array(values, name)
    if result.dtype.kind not in "fiub":
        raise SonemapError(f"{name} must hold real numbers, not {reprlib.repr(values)}")
    if axes is not None and (result.ndim != len(axes) or not result.size):
        raise SonemapError(f"{name} must have shape ({', '.join(axes)}) and not be empty; got shape {result.shape}")
    if finite and not np.isfinite(result).all():
        raise SonemapError(f"{name} must be finite, with no NaN or infinity")
    return result


def floats(values: Any, name: str, axes: tuple[str, ...] | None = None, *, finite: bool = True) -> np.ndarray:
    """Return `numbers` in single or double precision, since small types overflow and wrap round."""
    result = numbers(values, name, axes, finite=finite)
    return result if result.dtype in (np.float32, np.float64) else result.astype(np.float64)


def vectors(values: Any, name: str = "vectors") -> np.ndarray:
    """Return one finite feature vector for each track."""
    return floats(values, name, ("n_tracks", "n_features"))


def positions(values: Any, name: str, axes: tuple[str, ...] = ("n_items", "2")) -> np.ndarray:
    """Return places on a map's grid as signed integers."""
    result = numbers(values, name, axes)
    if result.shape[-1] != 2:
        raise SonemapError(f"{name} must have shape ({', '.join(axes)}), not {result.shape}")
    if result.dtype.kind == "f" and (result % 1).any():
        raise SonemapError(f"{name} must be grid positions, which are whole numbers")
    return result if result.dtype.kind == "i" else result.astype(np.int64)


def indices(values: Any, name: str, n_tracks: int) -> np.ndarray:
    """Return a list of track numbers. A boolean mask is refused."""
    result = numbers(values, name, ("n",))
    if result.dtype.kind not in "iu" or result.min() < 0 or result.max() >= n_tracks:
        raise SonemapError(f"{name} must be indices from 0 to {n_tracks - 1}; for a mask, use np.flatnonzero")
    return result


def labels(values: Any, name: str, n_tracks: int | None = None) -> np.ndarray:
    """Return one label for each track: all strings, or all numbers."""
    result = array(values, name)
    if result.ndim != 1 or not result.size:
        raise SonemapError(f"{name} must be a list with one label for each track; got shape {result.shape}")
    if n_tracks is not None and len(result) != n_tracks:
        raise SonemapError(f"there are {len(result)} {name} for {n_tracks} tracks")
    if result.dtype == object or not isinstance(values, np.ndarray):
        # Among strings, numpy would turn a NaN into the label "nan".
        if all(isinstance(label, str) for label in values):
            return result.astype(str)
        usable = all(isinstance(label, Real | np.bool_) and math.isfinite(label) for label in values)
    else:
        usable = result.dtype.kind != "f" or bool(np.isfinite(result).all())
    if not usable:
        raise SonemapError(f'{name} must be all strings or all numbers, with no None or NaN: "" marks a missing genre')
    return result


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return one finite number from `low` to `high`."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        raise SonemapError(f"{name} must be a finite number, not {reprlib.repr(value)}")
    result = float(value)
    if not low <= result <= high:
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:.10g}"
        raise SonemapError(f"{name} must be {bounds}, not {value}")
    return result


def whole(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    """Return one whole number from `low` to `high`."""
    if not number(value, name, low, high).is_integer():
        raise SonemapError(f"{name} must be a whole number, not {value}")
    return int(value)


def seed(value: Any) -> int:
    """Return a seed that numpy, scikit-learn and MiniSom all accept."""
    return whole(value, "seed", 0, 2**32 - 1)


def items(values: Any, name: str) -> list:
    """Return the items of a list, or of anything like one but a string."""
    if isinstance(values, str) or not np.iterable(values):
        raise SonemapError(f"{name} must be a list, not {reprlib.repr(values)}")
    return list(values)


def choice(value: Any, name: str, options: Collection[str]) -> str:
    """Return one of the `options`."""
    if not isinstance(value, str) or value not in options:
        raise SonemapError(f"{name} must be one of {', '.join(options)}, not {reprlib.repr(value)}")
    return value


def choices(values: Iterable[str], name: str, options: Collection[str]) -> list[str]:
    """Return a list of any of the `options`."""
    return [choice(value, f"each item of {name}", options) for value in items(values, name)]


def instance(value: Any, name: str, kind: type[Kind]) -> Kind:
    """Return an object of one of our own types."""
    if not isinstance(value, kind):
        raise SonemapError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def peak_levels(values: Any) -> list[float]:
    """Return one or more peak levels, in dB SPL, at which the hearing model holds."""
    levels = np.atleast_1d(numbers(values, "peak levels", finite=False))
    if levels.ndim != 1 or not levels.size or not np.all((levels >= MIN_DB_SPL) & (levels <= MAX_DB_SPL)):
        raise SonemapError(f"peak levels must be from {MIN_DB_SPL} to {MAX_DB_SPL} dB SPL, not {values}")
    return levels.tolist()
