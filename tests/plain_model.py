"""The auditory spectrogram straight from its equations, in double precision, sharing only the library's tables."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import fftconvolve

from sonemap.data import columns


def spline(table, at):
    x, y = columns(table)[:2]
    return CubicSpline(x, y, bc_type="natural")(np.clip(at, x[0], x[-1]))


def p51(f):
    return 4 * f / (24.673 * (1 + 0.004368 * f))


def roex(p, g):
    return (1 + p * np.abs(g)) * np.exp(-p * np.abs(g)) * (g <= 4)


def plain_spectrogram(waveform, rate, levels, without=()):
    n = 2 * round(0.064 * rate) + 1
    hz = np.arange(n // 2 + 1) * rate / n
    taps = np.roll(np.fft.irfft(10 ** ((spline("outer-ear", hz) + spline("middle-ear", hz)) / 20), n), n // 2)
    x = fftconvolve(waveform.astype(float) / np.abs(waveform).max(), taps)[n // 2 :][: len(waveform)]

    hop = round(0.01 * rate)
    w = 0.5 - 0.5 * np.cos(np.pi * np.arange(2 * hop) / hop)
    framed = np.array([x[at : at + 2 * hop] * w for at in range(0, len(x) - 2 * hop + 1, hop)])
    f = np.arange(hop + 1) * rate / (2 * hop)
    kept = (f > 20) & (f <= 15000) & (f < rate / 2)
    unit_power, f = 2 * np.abs(np.fft.rfft(framed)[:, kept]) ** 2 / (2 * hop * (w @ w) * 20e-6**2), f[kept]
    return np.array([_loudness(unit_power * 10 ** ((level - 94) / 10), f, without) for level in levels])


def _loudness(power, f, without):
    centres = (10 ** (np.linspace(1.8, 38.9, 53) / 21.366) - 1) / 0.004368
    per_erb = 10 * np.log10(np.maximum(power @ roex(p51(f), (f[:, None] - f) / f), 1e-10))
    factor = np.ones_like(per_erb) if "spread" in without else 1 - 0.35 * (per_erb - 51) / p51(1000)
    e = np.empty((len(power), 53))
    for i, c in enumerate(centres):
        g = (f - c) / c
        lower = roex(np.maximum(p51(c) * factor[:, g < 0], 0.1), g[g < 0])
        e[:, i] = (power[:, g < 0] * lower).sum(axis=1) + power[:, g >= 0] @ roex(p51(c), g[g >= 0])

    t_db = spline("threshold", centres)
    t, gain, alpha, a = (
        10 ** (t_db / 10),
        10 ** ((3.73 - t_db) / 10),
        spline("alpha", 3.73 - t_db),
        spline("a", 3.73 - t_db),
    )
    alpha = 1 if "compression" in without else alpha
    if "threshold" in without:
        n = (gain * e) ** alpha
    else:
        n = a**alpha * np.expm1(alpha * np.log1p(gain * e / a)) * np.where(e < t, (2 * e / (e + t)) ** 1.5, 1)
    return 0.046871 * (n if "compression" in without else np.where(e > 1e10, (e / 1.0707) ** 0.2, n))
