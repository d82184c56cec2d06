"""Loudness over time, and the figures by which it is reported."""

from dataclasses import dataclass, field

import numpy as np

from sonemap.hearing.scales import LOWEST_CAM, sone_to_phon

CAM_STEP = 0.25
CAMS = LOWEST_CAM + CAM_STEP * np.arange(149)
CURVES = ("instantaneous", "short_term", "long_term")
EXCEEDED_PER_CENT = (5, 10, 50, 90, 95)
# Percentiles come from counts in steps of 0.01 %, so that a long recording needs no more memory than a short one.
_LEAST_SONE, _STEPS_PER_DECADE, _DECADES = 1e-5, 23_000, 10


@dataclass(frozen=True, eq=False)
class Loudness:
    """Loudness in sone, summed over both ears, for each millisecond. It runs on until the sound has died away."""

    instantaneous: np.ndarray
    short_term: np.ndarray
    long_term: np.ndarray
    time_s: np.ndarray
    duration_s: float  # of the sound itself
    specific: np.ndarray | None = None  # (n_milliseconds, 149), in sone per Cam at the filters `cams`

    @property
    def cams(self) -> np.ndarray:
        return CAMS

    @property
    def short_term_phon(self) -> np.ndarray:
        """The loudness level, or NaN outside 0 to 120 phon."""
        return sone_to_phon(self.short_term)

    @property
    def long_term_phon(self) -> np.ndarray:
        return sone_to_phon(self.long_term)

    def summary(self) -> dict[str, float]:
        """Return the figures of `Summary.values`, in sone."""
        summary = Summary()
        summary.add(self)
        return summary.values()


@dataclass
class Summary:
    """Gathers the usual figures from one stretch of a `Loudness` after another."""

    long_term_sum: float = 0.0
    long_term_most: float = 0.0
    short_term_most: float = 0.0
    counts: np.ndarray = field(default_factory=lambda: np.zeros(_DECADES * _STEPS_PER_DECADE, int))

    def add(self, loudness: Loudness) -> None:
        sounding = loudness.time_s < loudness.duration_s
        self.long_term_sum += float(loudness.long_term[sounding].sum())
        self.long_term_most = float(loudness.long_term.max(initial=self.long_term_most))
        self.short_term_most = float(loudness.short_term.max(initial=self.short_term_most))
        decades = np.log10(np.maximum(loudness.short_term[sounding] / _LEAST_SONE, 1))
        np.add.at(self.counts, np.rint(_STEPS_PER_DECADE * decades).astype(int), 1)

    def values(self) -> dict[str, float]:
        """N5 is the short-term loudness that is exceeded 5 % of the time. Only the maxima count time after the end."""
        at_or_below = np.cumsum(self.counts)
        values = {
            "long-term mean": float(self.long_term_sum / at_or_below[-1]),
            "long-term maximum": self.long_term_most,
            "short-term maximum": self.short_term_most,
        }
        for per_cent in EXCEEDED_PER_CENT:
            step = np.searchsorted(at_or_below, (1 - per_cent / 100) * at_or_below[-1])
            values[f"short-term N{per_cent}"] = float(_LEAST_SONE * 10 ** (step / _STEPS_PER_DECADE)) if step else 0.0
        return values
