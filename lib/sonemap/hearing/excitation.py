"""Excitation patterns: how much of each component's power passes each auditory filter.

A filter centred on c weights a component at f by W(u) = (1 + u) e^-u, with u = p |f - c| / c. Above the centre,
p = p51(c) = 4 c / ERB(c). Below it, p = p51(c) (1 - 0.35 (X - 51) / p51(1000)), where X is the level per ERB at the
component. Loud components thus reach further into higher filters: the spread of excitation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sonemap.hearing.scales import cam_to_hz, erb_hz
from sonemap.kernels import exp2, f32, kernel, log2

SPREAD_PER_DB = float(0.35 * erb_hz(1000) / 4000)  # 0.35 / p51(1000)
LEAST_SLOPE = 0.1  # p would reach zero at 137.3 dB

Banded = list[tuple[slice, slice, np.ndarray]]  # a matrix, as the rows, columns and values of its non-zero blocks


@dataclass(frozen=True, eq=False)
class FilterBank:
    """All that depends only on where the components and the filters lie."""

    cams: np.ndarray  # (n_filters,)
    per_erb: Banded  # (n_components, n_components)
    upper_skirts: Banded  # (n_filters, n_components)
    u51: np.ndarray  # (n_filters, n_components): u at 51 dB on the lower skirt, and 0 off it
    least_factor: np.ndarray  # (n_filters,): the smallest p / p51


def filter_bank(frequencies_hz: np.ndarray, cams: np.ndarray) -> FilterBank:
    """Set up filters centred on `cams` for components at `frequencies_hz`, which must ascend."""
    own, centres = frequencies_hz[:, None], cam_to_hz(cams)[:, None]
    u_own = 4 * (frequencies_hz - own) / erb_hz(own)
    u = 4 * (frequencies_hz - centres) / erb_hz(centres)
    # Past u = 26 (98 dB down), a component that could move X would itself swamp the excitation there.
    per_erb = _banded(np.abs(u_own), (np.abs(u_own) <= 26) & (frequencies_hz <= 5 * own))
    upper_skirts = _banded(np.abs(u), (u >= 0) & (u <= 60) & (frequencies_hz <= 5 * centres))
    least_factor = LEAST_SLOPE * erb_hz(centres) / (4 * centres)
    return FilterBank(cams, per_erb, upper_skirts, np.maximum(-u, 0).astype(f32), least_factor.ravel().astype(f32))


def excitation(
    power: np.ndarray,
    bank: FilterBank,
    *,
    attenuations_db: tuple[float, ...] = (0.0,),
    spread: bool = True,
    shaped_by: np.ndarray | None = None,
) -> np.ndarray:
    """Return the excitation of each filter, for a sound turned down by each of several amounts.

    Turning down by D dB raises every u on a lower skirt by a d that is the same in all frames. As
    W(u + d) = e^-d (1 + u + d) e^-u, one exponential serves all levels.

    Parameters
    ----------
    power : np.ndarray, shape (n_components, n_frames), float32
        Power of each component at the cochlea.
    attenuations_db : tuple of float
        Not negative. Above 0, the level per ERB in `power` must be under 135 dB, where p meets its floor.
    spread : bool
        False holds every filter at its shape for 51 dB.
    shaped_by : np.ndarray, optional
        The power of all that is sounding, if `power` is only a part of it. This sets the filters' shapes.

    Returns
    -------
    np.ndarray, shape (n_attenuations, n_filters, n_frames), float32
    """
    per_db = SPREAD_PER_DB if spread else 0.0
    factor = _slope_factor(_times(bank.per_erb, power if shaped_by is None else shaped_by), f32(per_db))
    out = np.repeat(_times(bank.upper_skirts, power)[None], len(attenuations_db), axis=0)
    terms, gains = _level_terms(bank, attenuations_db, per_db)
    _add_lower_skirts(out, power, factor, bank.u51, bank.least_factor, terms)
    out *= gains
    return out


def _banded(u: np.ndarray, kept: np.ndarray, height: int = 32) -> Banded:
    blocks = []
    for top in range(0, len(u), height):
        rows = slice(top, min(top + height, len(u)))
        used = np.flatnonzero(kept[rows].any(axis=0))
        columns = slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)
        part = u[rows, columns]
        blocks.append((rows, columns, (kept[rows, columns] * (1 + part) * np.exp(-part)).astype(f32)))
    return blocks


def _times(matrix: Banded, power: np.ndarray) -> np.ndarray:
    out = np.empty((matrix[-1][0].stop, power.shape[1]), f32)
    for rows, columns, weights in matrix:
        np.matmul(weights, power[columns], out=out[rows])
    return out


@lru_cache(maxsize=16)
def _level_terms(bank: FilterBank, attenuations_db: tuple[float, ...], per_db: float) -> tuple[np.ndarray, np.ndarray]:
    """Return e^-d (1 + d) and e^-d, shape (n_filters, n_attenuations, n_components + 3, 2), and each level's gain."""
    down = np.array(attenuations_db)[:, None]
    u51 = np.pad(bank.u51, [(0, 0), (0, 3)])[:, None]
    d = np.minimum(per_db * down * u51, 70)
    terms = np.stack([1 + d, np.ones_like(d)], axis=-1) * (np.exp(-d) * (u51 > 0))[..., None]
    return terms.astype(f32), (10 ** (down / -10))[..., None].astype(f32)


@kernel
def _slope_factor(per_erb: np.ndarray, per_db: float) -> np.ndarray:
    """Turn power per ERB into p / p51, in place."""
    flat = per_erb.ravel()
    for n in range(len(flat)):
        flat[n] = f32(1) - per_db * (f32(3.0103) * log2(max(flat[n], f32(1e-10))) - f32(51))
    return per_erb


@kernel
def _add_lower_skirts(
    out: np.ndarray, power: np.ndarray, factor: np.ndarray, u51: np.ndarray, least_factor: np.ndarray, terms: np.ndarray
) -> None:
    # Four components at a time, so that each sum is loaded and stored a quarter as often.
    n_components, n_frames = power.shape
    passed, u = np.empty((4, n_frames), f32), np.empty((4, n_frames), f32)
    for i in range(len(u51)):
        least = least_factor[i]
        for first in range(0, n_components, 4):
            if u51[i, first] == 0:
                break
            for j in range(4):
                k = min(first + j, n_components - 1)
                distance = u51[i, k]
                for t in range(n_frames):
                    here = min(distance * max(factor[k, t], least), f32(50))  # the cap keeps clear of denormal numbers
                    u[j, t], passed[j, t] = here, power[k, t] * exp2(f32(-1.44269504) * here)
            for level in range(len(out)):
                a0, b0 = terms[i, level, first, 0], terms[i, level, first, 1]
                a1, b1 = terms[i, level, first + 1, 0], terms[i, level, first + 1, 1]
                a2, b2 = terms[i, level, first + 2, 0], terms[i, level, first + 2, 1]
                a3, b3 = terms[i, level, first + 3, 0], terms[i, level, first + 3, 1]
                for t in range(n_frames):
                    out[level, i, t] += (
                        passed[0, t] * (a0 + b0 * u[0, t])
                        + passed[1, t] * (a1 + b1 * u[1, t])
                        + passed[2, t] * (a2 + b2 * u[2, t])
                        + passed[3, t] * (a3 + b3 * u[3, t])
                    )
