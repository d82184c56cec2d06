import itertools
import tracemalloc

import numpy as np
import pytest

from sonemap.errors import SonemapError
from sonemap.features.feature import (
    ascc_gaussian,
)
from sonemap.playlists import best, profile
from sonemap.playlists.quality import quality
from sonemap.playlists.recommend import Recommender
from sonemap.similarity import change
from sonemap.similarity.distances import Distances, kl_divergences
from sonemap.similarity.neighbours import nearest


def gaussians(seed, n, d=6):
    rng = np.random.default_rng(seed)
    return np.stack([rng.normal(50, 3, (n, d)), rng.lognormal(size=(n, d))], axis=1)


def from_matrix(matrix):
    return Distances(np.asarray(matrix, float), np.eye(len(matrix)))


@pytest.mark.parametrize("seed", range(3))
def test_kl_is_equation_4(seed):
    tracks = gaussians(seed, 8)
    matrix = kl_divergences(tracks).matrix()
    for i, j in np.ndindex(8, 8):
        p, q, gap = np.diag(tracks[i, 1]), np.diag(tracks[j, 1]), tracks[i, 0] - tracks[j, 0]
        p_inverse, q_inverse = np.linalg.inv(p), np.linalg.inv(q)
        expected = np.trace(q_inverse @ p + p_inverse @ q) + gap @ (q_inverse + p_inverse) @ gap - 12
        assert matrix[i, j] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n", [3, 9, 31])
@pytest.mark.parametrize("ties", [False, True])
def test_triplet_count_matches_brute_force(n, ties):
    a, b = (np.round(kl_divergences(gaussians(seed, n)).matrix(), -2 if ties else 9) for seed in (n, n + 1))
    changed = [
        np.argmin([a[i, j], a[i, k], a[j, k]]) != np.argmin([b[i, j], b[i, k], b[j, k]])
        for i, j, k in itertools.combinations(range(n), 3)
    ]
    assert change.triplet_change(from_matrix(a), from_matrix(b)) == pytest.approx((100 * np.mean(changed), 0))


def test_sampled_triplets_agree_with_the_exact_count():
    a, b = kl_divergences(gaussians(0, 200)), kl_divergences(gaussians(1, 200))
    exact, sampled = change.triplet_change(a, b), change.triplet_change(a, b, exact=False)
    assert 0 < sampled.standard_error < 0.07
    assert abs(sampled.per_cent - exact.per_cent) < 3 * sampled.standard_error
    assert change.triplet_change(a, a).per_cent == 0


@pytest.mark.parametrize(("size", "n", "grouped"), [(2, 1, False), (513, 24, False), (1100, 10, True)])
def test_neighbours_match_a_full_sort(size, n, grouped):
    distances, groups = kl_divergences(gaussians(size, size)), np.arange(size) // (7 if grouped else 1)
    expected = np.argsort(np.where(groups[:, None] == groups, np.inf, distances.matrix()), axis=1)[:, :n]
    np.testing.assert_array_equal(nearest(distances, n, groups=groups if grouped else None), expected)


def test_large_collections_never_hold_a_square_matrix():
    a, b = kl_divergences(gaussians(0, 12_000)), kl_divergences(gaussians(1, 12_000))
    nearest(a.subset(np.arange(9)), 2)
    tracemalloc.start()
    nearest(a, 24)
    assert change.triplet_change(a, b).standard_error > 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    with pytest.raises(SonemapError, match="limited to 30,000"):
        kl_divergences(gaussians(0, 30_001)).matrix()


def test_unrelated_playlists_change_by_chance():
    rng = np.random.default_rng(0)
    a, b = (rng.permuted(np.tile(np.arange(49), (5000, 1)), axis=1) for _ in range(2))
    assert change.playlist_change(a, b, 10).mean() == pytest.approx(change.chance_change(50, 10), abs=0.5)
    assert not change.playlist_change(a[:, :10], a[:, 9::-1], 10).any()


# From an independent double-precision implementation: triplets, then 1, 10 and 24 songs, for the three pairs of levels.
LEVEL_STUDY = {
    1e-30: [(29.2, 26.1, 37.1), (80.2, 68.0, 84.8), (65.6, 54.6, 76.0), (57.0, 47.4, 66.0)],
    1e-20: [(32.7, 25.4, 37.2), (84.0, 64.8, 85.0), (70.3, 52.2, 76.1), (61.2, 45.7, 66.1)],
    1e-10: [(36.5, 30.0, 36.0), (91.2, 72.2, 85.5), (78.8, 57.8, 74.1), (70.3, 51.8, 64.6)],
    0.0054: [(48.7, 46.2, 21.5), (91.0, 86.8, 59.8), (84.8, 79.5, 49.2), (78.9, 73.2, 42.2)],
}


@pytest.mark.parametrize("floor", LEVEL_STUDY)
def test_level_study_on_the_shipped_features(emotify, floor):
    levels = [kl_divergences(emotify.gaussians(ascc_gaussian(level, floor=floor))) for level in (40, 80, 120)]
    pairs = list(itertools.combinations(levels, 2))
    ours = [[change.triplet_change(a, b).per_cent for a, b in pairs]]
    ours += [[change.playlist_change(nearest(a, n), nearest(b, n), n).mean() for a, b in pairs] for n in (1, 10, 24)]
    np.testing.assert_allclose(ours, LEVEL_STUDY[floor], atol=1)


def test_quality_measures_match_the_independent_implementation(emotify):
    distances = kl_divergences(emotify.gaussians(ascc_gaussian(80, floor=1e-20)))
    measures = [np.nanmean(values) for values in quality(distances, emotify.genres, emotify.artists).values()]
    np.testing.assert_allclose(measures, [41.4, 20.9, 7.5], atol=0.3)


def test_best_beats_muslys_recorded_scores_by_the_target_margins(emotify):
    genre, artist, never = map(
        np.nanmean, quality(Recommender(emotify).distances(80), emotify.genres, emotify.artists).values()
    )
    assert genre >= 56.5 + 3
    assert artist >= 48.1 + 5
    assert never <= 3


@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_best_distance_is_symmetric_and_positive(emotify, n):
    matrix = best.profile_distances(profile.at_level(emotify.load, 33)[:n]).matrix()
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-5)
    assert ((matrix > 0) == ~np.eye(n, dtype=bool)).all()


def test_an_empty_playlist_and_a_floor_of_zero_are_refused_by_name():
    with pytest.raises(SonemapError, match="at least one song, not 0"):
        nearest(kl_divergences(gaussians(0, 5)), 0)
    with pytest.raises(SonemapError, match="floor must be at least"):
        ascc_gaussian(80, floor=0)
