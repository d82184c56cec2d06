"""Models and metrics take plain arrays and lists, and answer wrong ones with a `SonemapError` that names the cause."""

import inspect
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from sonemap import alterations, classify
from sonemap.errors import SonemapError, UnusableAudio
from sonemap.features import cepstra, histograms, rhythm, scaling, texture
from sonemap.hearing import ear, plain, scales, spectrogram, stationary, time_varying
from sonemap.intervals import Resampling, over_tracks
from sonemap.maps import ensemble, genres, shifts, som, splits, views
from sonemap.similarity import change
from sonemap.similarity.distances import kl_divergences, squared_euclidean
from sonemap.similarity.neighbours import nearest
from sonemap.synthetic import piece
from sonemap.waveform import MAX_PEAK, checked

RATE = 44100
CLIP = piece(0, 120, "guitar", duration_s=6)
SHORT = CLIP[:2000]
VECTORS = np.random.default_rng(0).random((24, 3))
GENRES, ARTISTS = np.repeat(["folk", "punk"], 12), np.arange(24) // 2
DISTANCES = squared_euclidean(VECTORS)
MATRIX = DISTANCES.matrix()
LISTS = nearest(MATRIX, 5)
MAP = som.train_som(VECTORS, (3, 3))
MAPS = ensemble.train_ensemble(VECTORS, range(4), (3, 3))
VALUES = VECTORS[:, 0] * 100
HEARD = np.ones((4, 53))
ONE_FOLD = [(np.arange(20), np.arange(20, 24))]

GOOD_CALLS = {
    spectrogram.auditory_spectrogram: (SHORT, RATE, 80, [5, 10], ["spread"]),
    plain.plain_spectrogram: (SHORT, RATE, [80], ["spread"]),
    spectrogram.scale_to_peak_level: (SHORT, 80),
    stationary.stationary_loudness: ([500, 1000], [40, 50], "free", 2),
    time_varying.time_varying_loudness: (SHORT, RATE, "free"),
    spectrogram.total_loudness: (HEARD,),
    scales.sone_to_phon: ([1, 2],),
    scales.hz_to_cam: ([100, 200],),
    scales.cam_to_hz: ([3, 4],),
    ear.ear_gain_db: ([100, 200], "free"),
    cepstra.cepstral_coefficients: (HEARD, 1e-10),
    cepstra.gaussian: (VECTORS,),
    rhythm.rhythm_features: (CLIP, RATE),
    texture.texture_features: (SHORT, RATE),
    histograms.beat_features: (CLIP, RATE),
    histograms.pitch_features: (SHORT, RATE),
    scaling.scale: (VECTORS, "z-score", VECTORS),
    scaling.join: ([VECTORS, VECTORS], np.array([1, 2])),
    kl_divergences: (np.ones((4, 2, 3)),),
    squared_euclidean: (VECTORS,),
    nearest: (MATRIX, 3, ARTISTS),
    change.playlist_change: (LISTS, LISTS, 3),
    change.triplet_change: (MATRIX, MATRIX, True, 0),
    change.chance_change: (24, 3),
    change.first_crossing: ([0, 10], [0, 60], 50),
    som.train_som: (VECTORS, (3, 3), 0, "batch", 2, None),
    som.default_shape: (24,),
    shifts.data_shifts: (MAP.positions, MAP.positions, 1, 1, True, True, 51, 0, 1),
    shifts.cluster_shifts: (MAP, MAP, 2),
    views.comparison: (MAP, [MAP], 0),
    views.u_matrix: (MAP,),
    views.density: (MAP,),
    views.unit_means: (MAP, VALUES),
    views.pick_units: (MAP.hits, 2),
    ensemble.train_ensemble: (VECTORS, range(4), (3, 3)),
    ensemble.neighbour_change: (MAPS, MAPS),
    ensemble.cohesion: (MAPS, [0, 1]),
    genres.genre_agreement: (MAPS.together, GENRES, ARTISTS),
    genres.largest_genre_share: (MAPS.together, GENRES, ARTISTS),
    genres.genre_layout: (MAPS, GENRES == "folk"),
    genres.border_effect: (VALUES, VALUES, GENRES),
    genres.together_unmapped: (VECTORS, MAPS),
    splits.find_splits: ({"a": MAPS}, {"b": MAPS}),
    splits.measure_splits: ([[0, 1]], MAPS, MAPS),
    classify.classification_accuracy: (VECTORS, GENRES, ARTISTS, 1, 0),
    classify.folds: (GENRES, ARTISTS, 1, 0),
    classify.cross_validate: (VECTORS, GENRES, ONE_FOLD),
    over_tracks: (VALUES,),
    Resampling: (ARTISTS, 2, GENRES, 0),
    piece: (0, 120, "flute", 0.1),
    alterations.tilted: (SHORT, 2),
    alterations.shuffled: (SHORT, 0),
}
SWITCHES = {"exact", "cumulative", "percent"}


def call(function, arguments):
    return function(**dict(zip(inspect.signature(function).parameters, arguments, strict=False)))


def wrong_forms(good):
    yield from (None, "text", [], [[1, 2], [3]], ["a", None], {}, np.nan, np.inf, -1, 0, 2.5, np.ones((2, 2, 2, 2)))
    if isinstance(good, np.ndarray):
        yield from (good[:0], good[:1], good[:-1], good[None], good[0], good.T, np.full(good.shape, np.nan))


@pytest.mark.parametrize("function", GOOD_CALLS, ids=lambda function: function.__name__)
def test_lists_are_accepted_and_no_other_error_escapes(function):
    good = GOOD_CALLS[function]
    call(function, [value.tolist() if isinstance(value, np.ndarray) else value for value in good])
    for at, name in enumerate(list(inspect.signature(function).parameters)[: len(good)]):
        if name not in SWITCHES:
            for wrong in wrong_forms(good[at]):
                with suppress(SonemapError):
                    call(function, [*good[:at], wrong, *good[at + 1 :]])


@pytest.mark.parametrize(
    ("cause", "attempt"),
    [
        ("not distances", lambda: change.playlist_change(MATRIX, MATRIX, 5)),
        ("not distances", lambda: change.playlist_change(*[(100 * MATRIX).astype(int)] * 2, 5)),
        ("not distances", lambda: change.playlist_change(DISTANCES, DISTANCES, 5)),
        ("same seeds", lambda: change.playlist_change(LISTS, LISTS[1:], 5)),
        ("cannot compare 6", lambda: change.playlist_change(LISTS, LISTS, 6)),
        ("square", lambda: nearest(VECTORS, 2)),
        ("symmetric", lambda: nearest(np.triu(MATRIX), 2)),
        ("similarities", lambda: nearest(np.exp(-MATRIX), 2)),
        ("finite", lambda: nearest(MATRIX * np.nan, 2)),
        ("23 groups for 24", lambda: nearest(MATRIX, 2, groups=ARTISTS[1:])),
        ("same tracks", lambda: change.triplet_change(MATRIX, MATRIX[1:, 1:])),
        ("source_radius", lambda: shifts.data_shifts(MAP.positions, MAP.positions, source_radius=np.nan)),
        ("target_radius", lambda: shifts.data_shifts(MAP.positions, MAP.positions, target_radius=np.inf)),
        ("stable", lambda: shifts.data_shifts(MAP.positions, MAP.positions, stable=np.nan)),
        ("outlier", lambda: shifts.data_shifts(MAP.positions, MAP.positions, outlier=np.nan)),
        ("grid positions", lambda: shifts.data_shifts(VECTORS[:, :2], MAP.positions)),
        ("threshold", lambda: views.comparison(MAP, [MAP], threshold=np.nan)),
        ("type Map", lambda: shifts.cluster_shifts(MAP.positions, MAP)),
        ("same items", lambda: som.train_som(VECTORS[1:], start=MAP)),
        ("not distances", lambda: genres.genre_agreement(10 * MATRIX, GENRES, ARTISTS)),
        ("same tracks", lambda: ensemble.neighbour_change(MAPS, ensemble.Ensemble(MAPS.positions[:, 1:]))),
        ("flatnonzero", lambda: ensemble.cohesion(MAPS, GENRES == "folk")),
        ("boolean mask", lambda: genres.genre_layout(MAPS, np.arange(24))),
        ("finite", lambda: scaling.scale(VECTORS * np.nan, "z-score")),
        ("finite", lambda: squared_euclidean(VECTORS * np.inf)),
        ("positive variances", lambda: kl_divergences(np.zeros((4, 2, 3)))),
        ("finite", lambda: over_tracks([1, np.nan])),
        ("shape", lambda: Resampling(ARTISTS, 2).means(VALUES[1:])),
        ("23 genres for 24", lambda: classify.classification_accuracy(VECTORS, GENRES[1:])),
        ("None or NaN", lambda: classify.classification_accuracy(VECTORS, [np.nan, *GENRES[1:]])),
        ("two genres", lambda: classify.classification_accuracy(VECTORS, [""] * 24)),
        ("53 default bands", lambda: spectrogram.total_loudness(HEARD.T)),
        ("decibels", lambda: cepstra.cepstral_coefficients(-HEARD)),
        ("signed", lambda: spectrogram.scale_to_peak_level(np.array([128, 255], np.uint8), peak_db_spl=80)),
    ],
)
def test_the_message_names_the_cause(cause, attempt):
    with pytest.raises(SonemapError, match=cause):
        attempt()


def test_a_plain_matrix_gives_what_distances_give_and_is_left_alone():
    other, matrix = squared_euclidean(VECTORS[::-1]), MATRIX.copy()
    np.testing.assert_array_equal(nearest(matrix, 5, groups=ARTISTS), nearest(DISTANCES, 5, groups=ARTISTS))
    for exact in (True, False):
        expected = change.triplet_change(DISTANCES, other, exact=exact)
        assert change.triplet_change(matrix, other.matrix(), exact=exact) == expected
    np.testing.assert_array_equal(matrix, MATRIX)


def test_padded_lists_in_three_dimensions_give_nan():
    lists = np.array([[[1, 2]], [[1, -1]]])
    np.testing.assert_array_equal(change.playlist_change(lists, lists, 2), [[0], [np.nan]])


def test_a_measure_that_no_track_has_gives_nan():
    assert np.isnan(over_tracks([np.nan, np.nan])).all()


def test_the_most_negative_16_bit_sample_is_the_peak():
    pressure = spectrogram.scale_to_peak_level(np.array([-32768, 16384], np.int16), peak_db_spl=94)
    np.testing.assert_array_equal(pressure, [-1, 0.5])


@pytest.mark.parametrize("features", [rhythm.rhythm_features, texture.texture_features])
def test_level_dependent_features_refuse_16_bit_values_but_take_an_accepted_clip_turned_up(features):
    with pytest.raises(UnusableAudio, match="beyond full scale"):
        features(32768 * CLIP, RATE)
    loudest, _ = checked(CLIP / np.abs(CLIP).max() * MAX_PEAK, RATE, full_scale=True)
    features(2.5 * loudest, RATE)
    with pytest.raises(UnusableAudio, match="beyond full scale"):
        checked(1.01 * loudest, RATE, full_scale=True)


def test_the_hearing_model_takes_any_gain():
    spectrogram.auditory_spectrogram(32768 * SHORT, RATE, peak_db_spl=80)
    time_varying.time_varying_loudness(spectrogram.scale_to_peak_level(SHORT, peak_db_spl=140), RATE)


def test_checking_input_loads_no_heavy_library():
    modules = ["waveform", "alterations", "features.cepstra", "features.scaling", "similarity.distances"]
    imports = ", ".join(f"sonemap.{module}" for module in modules)
    code = f"import sys, {imports}; assert not {{'scipy', 'numba', 'pandas'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
