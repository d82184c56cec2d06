"""Specific loudness: the threshold and the compression that turn excitation into sone per Cam."""

from functools import lru_cache

import numpy as np

from sonemap.hearing.excitation import FilterBank
from sonemap.hearing.scales import cam_to_hz, look_up
from sonemap.kernels import exp2, f32, kernel, log2

C = 0.046871
KNEE = 1e10  # the excitation above which another formula holds


def specific_loudness(
    excitation: np.ndarray, bank: FilterBank, *, threshold: bool = True, compression: bool = True
) -> np.ndarray:
    """Return N', in sone per Cam at one ear, for excitation E of shape (n_levels, n_filters, n_frames).

    N' = C ((G E + A)^α - A^α) min(1, 2 E / (E + T))^1.5, and C (E / 1.0707)^0.2 for E above 1e10.

    ``threshold=False`` sets A = T = 0. ``compression=False`` sets α = 1 and drops the branch above 1e10.
    """
    t, g, a, alpha = constants(bank)
    if not compression:
        alpha = np.ones_like(alpha)
    return _compress(excitation, t, g, a, alpha, threshold, f32(KNEE if compression else 1e38))


@lru_cache(maxsize=8)
def constants(bank: FilterBank) -> np.ndarray:
    """Return T, G, A and α for each filter."""
    threshold_db = look_up("threshold", cam_to_hz(bank.cams))
    gain_db = 3.73 - threshold_db
    return np.array(
        [10 ** (threshold_db / 10), 10 ** (gain_db / 10), look_up("a", gain_db), look_up("alpha", gain_db)], f32
    )


@kernel
def _compress(
    excitation: np.ndarray,
    thresholds: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
    exponents: np.ndarray,
    threshold: bool,
    knee: float,
) -> np.ndarray:
    out = np.empty_like(excitation)
    on = f32(threshold)
    for i in range(excitation.shape[1]):
        alpha, gain, t_i = exponents[i], gains[i] / offsets[i], on * thresholds[i]
        scale = f32(C * offsets[i] ** alpha)
        second, third = (alpha - f32(1)) / f32(2), (alpha - f32(1)) * (alpha - f32(2)) / f32(6)
        small = on * f32(0.05)
        for level in range(excitation.shape[0]):
            for t in range(excitation.shape[2]):
                e = max(excitation[level, i, t], f32(1e-30))
                x, loud = gain * e, e > knee
                raised = exp2((f32(0.2) if loud else alpha) * log2(e * f32(1 / 1.0707) if loud else x + on))
                # (1 + x)^α - 1 cancels for small x, so its series stands in.
                rise = alpha * x * (f32(1) + x * (second + x * third)) if x < small else raised - on
                gate = min(f32(2) * e / (e + t_i), f32(1))
                out[level, i, t] = f32(C) * raised if loud else scale * rise * gate * np.sqrt(gate)
    return out
