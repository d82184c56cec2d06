"""Partial loudness: what is left of a sound in steady noise (Moore, Glasberg and Baer 1997)."""

import numpy as np

from sonemap import data
from sonemap.errors import SonemapError
from sonemap.hearing.excitation import FilterBank, excitation
from sonemap.hearing.scales import cam_to_hz
from sonemap.hearing.specific import KNEE, C, constants

MAX_NOISE_DB = 90  # of excitation. The equations need the noise to lie well below the model's knee at 100 dB.


def excitations(signal: np.ndarray, noise: np.ndarray, bank: FilterBank) -> tuple[np.ndarray, np.ndarray]:
    """Return S and N, each (n_filters, n_frames), through filters that both sounds shape together.

    `signal` is power at the cochlea, shape (n_components, n_frames), and `noise` the same for one frame.
    """
    loudest_db = 10 * np.log10(excitation(noise, bank).max() + 1e-30)
    if loudest_db > MAX_NOISE_DB:
        raise SonemapError(
            f"the noise excites the ear by {loudest_db:.0f} dB, and partial loudness holds up to {MAX_NOISE_DB}"
        )
    together, steady = signal + noise, np.repeat(noise, signal.shape[1], axis=1)
    return excitation(signal, bank, shaped_by=together)[0], excitation(steady, bank, shaped_by=together)[0]


def partial_specific_loudness(signal: np.ndarray, noise: np.ndarray, bank: FilterBank) -> np.ndarray:
    """Return the signal's N', in sone per Cam at one ear, from the `excitations` S and N.

    With F(E) = (G E + A)^α - A^α, and M = K N + T, the excitation at which the signal can just be heard:

    S ≥ M:  N' = C [F(S + N) - (F(N + M) - F(T)) (M / S)^0.3]
    S < M:  N' = C (2 S / (S + M))^1.5 F(T) (F(S + N) - F(N)) / (F(N + M) - F(N))
    """
    t, g, a, alpha = constants(bank)[..., None].astype(float)
    s, n = np.maximum(signal, 1e-30, dtype=float), noise.astype(float)
    m = _k(bank)[:, None] * n + t

    def rise(start: np.ndarray | float, by: np.ndarray) -> np.ndarray:
        """F(start + by) - F(start), in a form that does not cancel when `by` is small."""
        return (g * start + a) ** alpha * np.expm1(alpha * np.log1p(g * by / (g * start + a)))

    whole = np.where(s + n > KNEE, ((s + n) / 1.0707) ** 0.2, rise(0, s + n))
    above = whole - rise(t, n + m - t) * (m / s) ** 0.3
    below = (2 * s / (s + m)) ** 1.5 * rise(0, t) * rise(n, s) / rise(n, m)
    return (C * np.where(s >= m, above, below)).astype(np.float32)


def _k(bank: FilterBank) -> np.ndarray:
    """Return the ratio of signal to noise at which each filter can just detect the signal."""
    frequencies_hz, k_db = data.columns("masking")
    return 10 ** (np.interp(np.log(cam_to_hz(bank.cams)), np.log(frequencies_hz), k_db) / 10)
