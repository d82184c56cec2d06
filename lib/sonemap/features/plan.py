"""Which features a run of the notebooks needs, so that each track is decoded once. Emotify's ship with the package."""

import itertools

from sonemap.features import cepstra, profile, stored
from sonemap.features.stored import PAPER_LEVELS, Feature
from sonemap.features.table import FEATURE_SETS

CONTROL_TRACKS = 500
SWEEP_DB_SPL = tuple(range(30, 121, 5))
FLOORS = (cepstra.FLOOR, 1e-20, 1e-10, profile.THRESHOLD)
SWITCHES = (("threshold",), ("spread",), ("compression",), ("threshold", "spread"))
LOUDNESS_SONE = (0.25, 15, 135)  # about the mean loudness of a typical track at the paper's three levels
MFCC_GAINS_DB = (0, -40)


def core() -> list[Feature]:
    """Return what every track gets: the three levels, the feature sets, and what playlists need."""
    sets = [row.feature for row in FEATURE_SETS.values() if not row.baseline]
    return [*map(stored.ascc, PAPER_LEVELS), *sets, stored.PROFILE, stored.DYNAMICS]


def controls() -> list[Feature]:
    """Return the variants that only the seeded sample of `CONTROL_TRACKS` gets."""
    variants: list[dict] = [{"floor": floor} for floor in FLOORS]
    variants += [{"without": off} for off in SWITCHES] + [{"half": 0}, {"half": 1}]
    return [
        *map(stored.ascc, SWEEP_DB_SPL),
        *(stored.ascc(level, **variant) for variant, level in itertools.product(variants, PAPER_LEVELS)),
        *map(stored.ascc_at_loudness, LOUDNESS_SONE),
        *map(stored.mfcc, MFCC_GAINS_DB),
        *(row.feature for row in FEATURE_SETS.values() if row.baseline),
    ]


def for_figures() -> list[tuple[int | None, list[Feature]]]:
    """Return each sample size (None for every track) with the features that it needs."""
    return [(None, core()), (CONTROL_TRACKS, controls()), (1, [*map(stored.spectrogram, PAPER_LEVELS)])]
