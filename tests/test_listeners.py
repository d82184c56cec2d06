import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from committed import FIGURES
from signals import RATE, save
from sonemap.errors import NotApplicable, SonemapError
from sonemap.listeners import descriptors, emotions
from sonemap.listeners.timbre import Study, read_studies
from sonemap.similarity.distances import squared_euclidean

# From independent scoring code. None is a method that is blind to level.
EMOTIONS = {
    "paper": {30: 0.301, 40: 0.266, 60: 0.211, 80: 0.148, 100: 0.214, 120: 0.263},
    "paper, floor at threshold": {40: 0.250, 80: 0.289, 120: 0.267},
    "best": {30: 0.318, 40: 0.421, 60: 0.475, 80: 0.498, 100: 0.500, 120: 0.499},
    **{name: {None: r} for name, r in {"mfcc": 0.3, "rp": 0.323, "ssd": 0.304, "rh": 0.282}.items()},
    **{name: {None: r} for name, r in {"marsyas": 0.388, "chroma": 0.166, "ceiling": 0.82}.items()},
}
WITHIN_GENRES = {"paper": {80: 0.09}, "mfcc": {None: 0.20}, "best": {80: 0.39}}
TIMBRE = {
    "paper": {40: 64.0, 60: 64.1, 80: 62.8, 100: 62.3, 120: 61.0},
    "frames": {40: 65.0, 60: 69.0, 80: 69.7, 100: 69.8, 120: 69.5},
    "root frames": {40: 69.1, 60: 70.8, 80: 70.9, 100: 70.3, 120: 69.4},
    "log frames": {40: 69.0, 60: 70.8, 80: 69.6, 100: 68.3, 120: 65.8},
}
BENCHMARK = {"mfcc frames": {None: 72.2}, "mfcc frames, cosine": {None: 72.4}, "mfcc means": {None: 69.1}}


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [
        ("listener_emotions", EMOTIONS, 0.015),
        ("listener_emotions_within_genres", WITHIN_GENRES, 0.015),
        ("listener_timbre", TIMBRE, 1),
        ("listener_timbre", BENCHMARK, 0.05),
    ],
)
def test_the_committed_scores_match_independent_ones(name, expected, tolerance):
    table = pd.read_csv(FIGURES / f"emotify/{name}.csv").fillna({"level_db_spl": 0})
    ours = table.set_index(["method", "level_db_spl"]).agreement
    for method, by_level in expected.items():
        for level, value in by_level.items():
            assert ours[method, level or 0] == pytest.approx(value, abs=tolerance), (method, level)


def test_the_shipped_counts_are_the_listeners_judgements(real_data):
    judgements = pd.read_csv(real_data / "listeners/emotify-emotions.csv")
    shipped = pd.read_csv(emotions.COUNTS)
    pd.testing.assert_frame_equal(emotions.count_judgements(judgements), shipped)
    pd.testing.assert_frame_equal(emotions.shares(shipped.set_index("path")), judgements.groupby("path").mean())


def test_judgements_follow_their_tracks_into_any_subset(emotify):
    music, counts = emotions.rated(emotify.subset(range(399, 100, -2)))
    assert emotions.shares(counts).index.tolist() == [track.path for track in music.tracks]
    with pytest.raises(NotApplicable, match="100 of Emotify's tracks"):
        emotions.rated(emotify.sample(50))


def test_a_distance_that_knows_only_the_genre_or_the_artist_gains_nothing_by_it():
    rng = np.random.default_rng(0)
    genres, artists = np.repeat([0, 1], 600), np.arange(1200) // 3
    felt = 3 * genres[:, None] + rng.normal(size=(400, 9))[artists]
    knows_both = squared_euclidean(np.column_stack([9 * genres, rng.random((400, 3))[artists]]))
    assert emotions.agreement(knows_both, felt, artists) > 0.7
    assert abs(emotions.agreement(knows_both, felt, artists, genres)) < 0.07
    assert emotions.agreement(squared_euclidean(felt), felt, artists, genres) > 0.7


def test_the_ceiling_is_what_the_true_shares_would_score():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(5000, 2))
    first, second = truth + 1.5 * rng.normal(size=(2, 5000, 2))
    assert emotions.ceiling(first, second) == pytest.approx(np.sqrt(1 / (1 + 1.5**2 / 2)), abs=0.015)


def made_up_study(name, rng, weights):
    by_pair = np.column_stack([pdist(rng.random((12, 1))) for _ in weights])
    ratings = by_pair @ weights
    return Study(name, [], squareform(ratings / ratings.max())), by_pair


def test_weights_are_recovered_and_no_author_is_scored_with_their_own():
    rng = np.random.default_rng(0)
    names = {"Ames1990": [1, 3, 0], "Bell1991": [1, 3, 0], "Siedenburg2016": [0, 0, 1], "Saitis2020": [0, 0, 1]}
    studies, distances = zip(*(made_up_study(name, rng, weights) for name, weights in names.items()), strict=True)
    from_one = descriptors.fit_weights(studies[:1], distances[:1])
    np.testing.assert_allclose(from_one / from_one[0], [1, 3, 0], atol=1e-9)
    weights = descriptors.fit_weights(studies[:2], distances[:2])
    for at in (2, 3):
        np.testing.assert_allclose(descriptors.held_out(studies, distances)[at], squareform(distances[at] @ weights))


def test_descriptors_follow_the_attack_and_the_brightness():
    t = np.arange(RATE) / RATE
    notes = [np.minimum(t / attack_s, 1) * np.sin(2 * np.pi * hz * t) for attack_s, hz in ((0.01, 300), (0.8, 3000))]
    sharp_and_dull, slow_and_bright = map(descriptors.describe, Study("", notes, None).heard([70])[0])
    assert np.exp(sharp_and_dull["attack time"]) <= 0.02
    assert np.exp(slow_and_bright["attack time"]) == pytest.approx(0.8 * 0.8 ** (1 / 0.6), abs=0.05)  # Stevens's law
    assert slow_and_bright["brightness"] - sharp_and_dull["brightness"] == pytest.approx((24.5 - 7.8) / 0.713, abs=2)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(None, "not the timbre benchmark's folder"), ("0 1\n0 0", "has 3 files"), ("a b", "not a table of numbers")],
)
def test_a_wrong_timbre_folder_is_named(tmp_path, matrix, message):
    for name in ("a.wav", "b.wav", "c.wav", ".DS_Store"):
        save(tmp_path / "sounds/Ames1990" / name, np.ones(999))
    if matrix:
        (tmp_path / "true_dissim").mkdir()
        (tmp_path / "true_dissim/Ames1990_dissimilarity_matrix.txt").write_text(matrix)
    with pytest.raises(SonemapError, match=message):
        read_studies(tmp_path)
