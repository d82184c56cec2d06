import numpy as np
import pytest

from sonemap.intervals import Resampling
from sonemap.similarity.change import playlist_change
from sonemap.similarity.distances import kl_divergences
from sonemap.similarity.neighbours import nearest, nearest_resampled


def width(estimate):
    return estimate.ci_high - estimate.ci_low


def as_divergences(points):
    return kl_divergences(np.stack([points, np.ones_like(points)], axis=1))


@pytest.mark.parametrize("seed", range(3))
def test_halves_share_no_artist_and_keep_the_mix_of_genres(seed):
    artists = np.random.default_rng(seed).integers(120, size=400)
    genres = np.array(["a", "b", "b", "b"])[artists % 4]
    for first in Resampling(artists, 20, genres=genres, seed=seed).in_first_half:
        assert not set(artists[first]) & set(artists[~first])
        for genre in "ab":
            assert abs(first[genres == genre].sum() - (genres == genre).sum() / 2) <= np.bincount(artists).max() / 2


def test_a_mean_gets_the_textbook_interval_however_often_each_artist_repeats():
    values = np.random.default_rng(0).normal(size=100)
    for repeats in (1, 9):
        resampling = Resampling(np.repeat(np.arange(100), repeats), 1000)
        estimate = resampling.interval(resampling.means(np.repeat(values, repeats)))
        assert estimate.value == pytest.approx(values.mean())
        assert width(estimate) == pytest.approx(2 * 1.984 * values.std(ddof=1) / 10, rel=0.06)


def test_one_artist_or_halves_too_small_give_no_interval():
    one = Resampling(np.zeros(30))
    np.testing.assert_array_equal(one.interval(one.means(np.ones(30))), [1, np.nan, np.nan])
    few = Resampling(np.arange(15))
    lists = nearest_resampled(as_divergences(np.random.default_rng(0).random((15, 2))), 10, few)
    np.testing.assert_array_equal(few.interval(few.means(playlist_change(lists, lists, 10))), [0, np.nan, np.nan])


def test_resampled_playlists_are_those_of_each_half_as_a_collection():
    rng = np.random.default_rng(0)
    distances, artists = as_divergences(rng.random((90, 3))), rng.integers(30, size=90)
    resampling = Resampling(artists, 3)
    lists = nearest_resampled(distances, 5, resampling, groups=artists)
    for at, members in enumerate(resampling.members):
        tracks = np.flatnonzero(members)
        expected = tracks[nearest(distances.subset(tracks), 5, groups=artists[tracks])]
        np.testing.assert_array_equal(lists[(at + 1) // 2, tracks], expected)


def test_intervals_cover_the_truth_where_a_fixed_pool_of_neighbours_does_not():
    rng, artists, estimates = np.random.default_rng(0), np.repeat(np.arange(50), 3), []
    for seed in range(200):
        points = rng.normal(size=(50, 6))[artists] + 0.7 * rng.normal(size=(150, 6))
        resampling = Resampling(artists, 30, seed=seed)
        lists = (nearest_resampled(as_divergences(view), 10, resampling) for view in (points[:, :4], points[:, 2:]))
        change = playlist_change(*lists, 10)
        estimates.append([resampling.interval(resampling.means(values)) for values in (change, change[0])])
    value, low, high = np.moveaxis(estimates, 2, 0)
    whole_collection, fixed_pool = ((low < value.mean()) & (value.mean() < high)).mean(axis=0)
    assert 0.92 <= whole_collection <= 0.995
    assert fixed_pool < 0.9
