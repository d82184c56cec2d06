"""Which features a run of the notebooks needs, so that each track is decoded once. Emotify's ship with the package."""

import itertools

from sonemap.alterations import CHANGES
from sonemap.features.cepstra import FLOOR
from sonemap.features.feature import PAPER_LEVELS, Feature, ascc_gaussian, mfcc_gaussian
from sonemap.features.table import FEATURE_SETS, usual_features
from sonemap.hearing import THRESHOLD
from sonemap.paper import rooms, specifications, variants
from sonemap.playlists.loudness import DYNAMICS
from sonemap.playlists.profile import PROFILE, QUIET_PROFILE
from sonemap.playlists.spectra import SPECTRA

CONTROL_TRACKS = 500
CHANGED_TRACKS = 32
SWEEP_DB_SPL = tuple(range(30, 121, 5))
EXAMPLE_DB_SPL = tuple(range(30, 121, 10))  # at which one track's spectrogram is kept, for drawing
FLOORS = (FLOOR, 1e-20, 1e-10, THRESHOLD)
BOTH_FLOORS = {FLOOR: "floor 1e-30", THRESHOLD: "floor at threshold"}  # our tests are run with each
FLOOR_TITLES = {FLOOR: "inaudible sound counts (floor 1e-30)", THRESHOLD: "audible sound only (floor at threshold)"}
SWITCHES = (("threshold",), ("spread",), ("compression",), ("threshold", "spread"))
LOUDNESS_SONE = (0.25, 15, 135)  # about the mean loudness of a typical track at the paper's three levels
MFCC_GAINS_DB = (0, -40)


def core() -> list[Feature]:
    """Return what every track gets: the three levels, the feature sets, and what playlists and the explorer need."""
    return [*map(ascc_gaussian, PAPER_LEVELS), *usual_features(), PROFILE, QUIET_PROFILE, DYNAMICS, SPECTRA]


def on_samples() -> dict[int, list[Feature]]:
    """Return what only seeded samples get, by the sample's size."""
    return {
        CONTROL_TRACKS: _controls(),
        CHANGED_TRACKS: [variants.changed(feature, change) for change in CHANGES for feature in usual_features()],
        1: [variants.first_seconds(level) for level in EXAMPLE_DB_SPL],
    }


def _controls() -> list[Feature]:
    features = [mfcc_gaussian(gain) for gain in MFCC_GAINS_DB]
    features += [row.feature for row in FEATURE_SETS.values() if row.baseline]
    features += specifications.features()
    for level in PAPER_LEVELS:
        features += [variants.audible(level), ascc_gaussian(level, half=0), ascc_gaussian(level, half=1)]
        features += [ascc_gaussian(level, floor=floor) for floor in FLOORS]
    for floor in BOTH_FLOORS:
        features += [ascc_gaussian(level, floor=floor) for level in SWEEP_DB_SPL]
        features += [variants.at_loudness(sone, floor=floor) for sone in LOUDNESS_SONE]
        for level in PAPER_LEVELS:
            features += [ascc_gaussian(level, floor=floor, without=off) for off in SWITCHES]
            features += [variants.on_alternate_seconds(level, parity, floor=floor) for parity in (0, 1)]
    for room, level in itertools.product(rooms.ROOMS, rooms.LEVELS_DB_SPL):
        features += [rooms.left_in(room, level), *(rooms.ascc_gaussian_in(room, level, floor=f) for f in BOTH_FLOORS)]
    return list(dict.fromkeys(features))
