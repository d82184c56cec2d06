"""Which features a run of the notebooks needs, so that each track is decoded once. Emotify's ship with the package."""

from sonemap.alterations import CHANGES
from sonemap.features import cepstra, stored
from sonemap.features.stored import PAPER_LEVELS, Feature
from sonemap.features.table import FEATURE_SETS
from sonemap.hearing import THRESHOLD
from sonemap.paper import specifications

CONTROL_TRACKS = 500
CHANGED_TRACKS = 32
SWEEP_DB_SPL = tuple(range(30, 121, 5))
FLOORS = (cepstra.FLOOR, 1e-20, 1e-10, THRESHOLD)
BOTH_FLOORS = {cepstra.FLOOR: "floor 1e-30", THRESHOLD: "floor at threshold"}  # our tests are run with each
SWITCHES = (("threshold",), ("spread",), ("compression",), ("threshold", "spread"))
LOUDNESS_SONE = (0.25, 15, 135)  # about the mean loudness of a typical track at the paper's three levels
MFCC_GAINS_DB = (0, -40)


def core() -> list[Feature]:
    """Return what every track gets: the three levels, the feature sets, and what playlists need."""
    sets = [row.feature for row in FEATURE_SETS.values() if not row.baseline]
    return [*map(stored.ascc, PAPER_LEVELS), *sets, stored.PROFILE, stored.DYNAMICS]


def controls() -> list[Feature]:
    """Return the variants that only the seeded sample of `CONTROL_TRACKS` gets."""
    features = [stored.mfcc(gain) for gain in MFCC_GAINS_DB]
    features += [row.feature for row in FEATURE_SETS.values() if row.baseline]
    features += specifications.features()
    for level in PAPER_LEVELS:
        features += [stored.audible(level), stored.ascc(level, half=0), stored.ascc(level, half=1)]
        features += [stored.ascc(level, floor=floor) for floor in FLOORS]
    for floor in BOTH_FLOORS:
        features += [stored.ascc(level, floor=floor) for level in SWEEP_DB_SPL]
        features += [stored.ascc_at_loudness(sone, floor=floor) for sone in LOUDNESS_SONE]
        for level in PAPER_LEVELS:
            features += [stored.ascc(level, floor=floor, without=off) for off in SWITCHES]
            features += [stored.ascc_on_alternate_seconds(level, parity, floor=floor) for parity in (0, 1)]
    return list(dict.fromkeys(features))


def changes() -> list[Feature]:
    """Return each feature set after each change to the sound, which only `CHANGED_TRACKS` get."""
    sets = [row.feature for row in FEATURE_SETS.values() if not row.baseline]
    return [stored.changed(feature, change) for change in CHANGES for feature in sets]


def for_figures() -> list[tuple[int | None, list[Feature]]]:
    """Return each sample size (None for every track) with the features that it needs."""
    example = [stored.spectrogram(level) for level in PAPER_LEVELS]
    return [(None, core()), (CONTROL_TRACKS, controls()), (CHANGED_TRACKS, changes()), (1, example)]
