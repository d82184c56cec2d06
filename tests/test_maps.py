"""The worked examples were computed apart from this code, from the rules of SOMToolbox."""

import numpy as np
import pytest
from minisom import MiniSom
from scipy.cluster.hierarchy import cut_tree, linkage

from sonemap import train_som
from sonemap.errors import SonemapError
from sonemap.maps import ensemble, genres, views
from sonemap.maps.shifts import cluster_shifts, data_shifts, ward_clusters
from sonemap.maps.som import Map, place
from sonemap.maps.splits import find_splits

SOURCE = np.array([[0, 0]] * 5 + [[1, 0], [2, 2]])
TARGET = np.array([[2, 2]] * 3 + [[2, 1], [0, 0], [1, 2], [0, 2]])


def test_sampling_the_wide_passes_of_a_large_map_costs_no_fit(emotify, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = emotify.scaled("ssd")[rng.integers(400, size=8000)] + rng.normal(0, 0.3, (8000, 168))
    sampled = train_som(vectors)
    monkeypatch.setattr("sonemap.maps.som.LEAST_SAMPLE", len(vectors))
    whole = train_som(vectors)
    assert not np.array_equal(sampled.weights, whole.weights)
    assert sampled.quantisation_error < 1.02 * whole.quantisation_error
    assert sampled.topographic_error < whole.topographic_error + 0.02


def map_of(positions, weights):
    return Map(np.asarray(weights, float), np.array(positions), np.array(positions), np.zeros(len(positions)))


def blobs(seed, n=300, d=50):
    rng = np.random.default_rng(seed)
    return 3 * rng.normal(size=(5, d))[np.arange(n) % 5] + rng.normal(size=(n, 3)) @ rng.normal(size=(3, d))


@pytest.mark.parametrize(
    ("radii", "cumulative", "percent", "stable", "outlier", "min_count", "expected"),
    [
        ((0, 0), False, False, 5, 1, 1, "ooooooo"),
        ((0, 0), False, False, 3, 1, 1, "sssoooo"),
        ((0, 1), False, False, 3, 1, 1, "sssaooo"),
        ((1, 1), False, False, 3, 1, 1, "sssaoao"),
        ((1, 1), True, False, 5, 2, 1, "sssanan"),
        ((0, 0), False, True, 100, 75, 1, "nnnnnss"),
        ((0, 0), False, True, 60, 25, 1, "sssnnss"),
        ((1, 1), True, True, 51, 0, 1, "ssssoss"),
        ((0, 0), False, True, 60, 20, 2, "sssnnnn"),
    ],
)
def test_data_shifts_worked_example(radii, cumulative, percent, stable, outlier, min_count, expected):
    options = {
        "cumulative": cumulative,
        "percent": percent,
        "stable": stable,
        "outlier": outlier,
        "min_count": min_count,
    }
    shifts = data_shifts(SOURCE, TARGET, source_radius=radii[0], target_radius=radii[1], **options)
    assert "".join(kind[0] for kind in shifts.kinds) == expected


def test_data_shifts_counts_and_defaults():
    default, own_unit = data_shifts(SOURCE, TARGET), data_shifts(SOURCE, TARGET, cumulative=False)
    assert (default.old.tolist(), default.kept.tolist()) == ([6, 6, 6, 6, 6, 6, 1], [5, 5, 5, 4, 1, 4, 1])
    assert (own_unit.old.tolist(), own_unit.kept.tolist()) == ([5, 5, 5, 5, 5, 1, 1], [3, 3, 3, 1, 1, 1, 1])
    assert "".join(kind[0] for kind in default.kinds) == "ssssoss"
    with pytest.raises(SonemapError, match="same items"):
        data_shifts(SOURCE, TARGET[1:])


@pytest.mark.parametrize("seed", range(5))
def test_mirroring_and_turning_a_map_changes_no_shift(seed):
    rng = np.random.default_rng(seed)
    source, target = rng.integers((4, 3), size=(80, 2)), rng.integers((2, 5), size=(80, 2))
    shifts, turned = data_shifts(source, target), data_shifts(source * [-1, 1], target[:, ::-1])
    np.testing.assert_array_equal(turned.kinds, shifts.kinds)
    near = [np.linalg.norm(p[:, None] - p, axis=2) <= 1 for p in (source, target)]
    np.testing.assert_array_equal(shifts.kept, (near[0] & near[1]).sum(axis=1))
    assert (data_shifts(source, source).kinds == "stable").all()


def test_cluster_shifts_worked_example():
    moves = np.repeat([(0, 0), (1, 1), (1, 2), (1, 3), (2, 0), (3, 3)], [4, 2, 3, 1, 2, 1], axis=0)
    source = map_of([(u, 0) for u, _ in moves], np.reshape([0, 1, 10, 12], (4, 1, 1)))
    target = map_of([(v, 0) for _, v in moves], np.reshape([20, 17, 4, 0], (4, 1, 1)))
    shifts = cluster_shifts(source, target, 2)
    assert shifts.partners.tolist() == [1, 0]
    assert shifts.confidence == pytest.approx([0.4, 2 / 3])
    assert moves[shifts.kinds == "stable"].tolist() == [[1, 2]] * 3 + [[1, 3]] + [[2, 0]] * 2


@pytest.mark.parametrize(
    ("threshold", "means", "variances"),
    [(0, (7 / 3, 1), (29 / 9, 1)), (1, (2, 1), (13 / 3, 1)), (3, (3 / 2, 0), (55 / 12, 0))],
)
def test_comparison_worked_example(threshold, means, variances):
    main = map_of([(0, 0)] * 3 + [(1, 0)] * 2 + [(2, 0)], np.zeros((4, 1, 1)))
    others = [[(0, 0), (3, 0), (0, 4), (2, 2), (2, 2), (0, 0)], [(1, 1), (1, 1), (2, 1), (0, 0), (0, 2), (0, 0)]]
    mean, variance = views.comparison(main, [map_of(p, np.zeros((5, 5, 1))) for p in others], threshold=threshold)
    np.testing.assert_allclose(mean.ravel(), [*means, np.nan, np.nan])
    np.testing.assert_allclose(variance.ravel(), [*variances, np.nan, np.nan])


def test_errors_match_minisom():
    vectors = blobs(0)
    theirs = MiniSom(7, 5, 50, sigma=1.2, random_seed=0)
    theirs.train(vectors, 500, random_order=True)
    ours = place(theirs.get_weights(), vectors)
    assert ours.positions.tolist() == [list(theirs.winner(vector)) for vector in vectors]
    assert ours.quantisation_error == pytest.approx(theirs.quantization_error(vectors))
    assert ours.topographic_error == pytest.approx(theirs.topographic_error(vectors))
    assert ours.topographic_error > 0


def test_online_training_in_the_span_of_the_items_is_minisom_itself(monkeypatch):
    initialise = MiniSom.random_weights_init

    def from_one_stream(som, items):  # the constructor has used as many random numbers as there are weights
        som._random_generator.seed(3)
        initialise(som, items)

    monkeypatch.setattr(MiniSom, "random_weights_init", from_one_stream)
    vectors = blobs(1, n=30, d=80)
    theirs = MiniSom(
        4, 3, 80, 1, 0.5, "linear_decay_to_zero", random_seed=3, sigma_decay_function="linear_decay_to_one"
    )
    theirs.random_weights_init(vectors)
    theirs.train(vectors, 300, random_order=True)
    np.testing.assert_allclose(train_som(vectors, (4, 3), 3, "online").weights, theirs.get_weights(), atol=1e-4)


@pytest.mark.parametrize("name", ["rp", "ssd", "marsyas"])
def test_batch_maps_are_as_good_as_online_ones(emotify, name):
    batch, online = (train_som(emotify.scaled(name), method=method) for method in ("batch", "online"))
    assert batch.quantisation_error <= online.quantisation_error
    assert batch.topographic_error <= 0.06


def test_seeds_repeat_and_differ_and_an_offset_changes_nothing():
    vectors = blobs(2)
    first, again, other, moved = (
        train_som(vectors),
        train_som(vectors),
        train_som(vectors, seed=1),
        train_som(vectors + 1e6),
    )
    np.testing.assert_array_equal(again.weights, first.weights)
    assert (other.units != first.units).mean() > 0.3
    assert moved.quantisation_error == pytest.approx(first.quantisation_error, rel=0.02)
    assert views.density(first).sum() == pytest.approx(len(vectors))


@pytest.mark.parametrize("vectors", [np.ones((1, 40)), np.ones((9, 3)), np.arange(6).reshape(3, 2)])
def test_tiny_or_constant_input_gives_finite_weights(vectors):
    assert np.isfinite(train_som(vectors, (30, 2)).weights).all()


def test_u_matrix():
    assert views.u_matrix(map_of([(0, 0)], np.reshape([0, 1, 4], (3, 1, 1)))).ravel().tolist() == [1, 2, 3]


def test_neighbour_change_matches_its_definition():
    positions = np.random.default_rng(0).integers(5, size=(7, 40, 2))
    near = (np.abs(positions[:, :, None] - positions[:, None]).max(axis=3) <= 1) & ~np.eye(40, dtype=bool)
    these, those = ensemble.Ensemble(positions[:4]), ensemble.Ensemble(positions[4:])
    for other, pairs in (
        (these, [(a, b) for a in range(4) for b in range(a)]),
        (those, [(a, b) for a in range(4) for b in (4, 5, 6)]),
    ):
        shared = sum((near[a] & near[b]).sum(axis=1) for a, b in pairs)
        total = sum(near[a].sum(axis=1) + near[b].sum(axis=1) for a, b in pairs)
        np.testing.assert_allclose(ensemble.neighbour_change(these, other), 100 - 200 * shared / total, rtol=1e-5)


def test_genre_agreement_leaves_out_the_same_artist_and_unknown_genres():
    maps = ensemble.Ensemble(np.zeros((1, 5, 2), int))
    agreement = genres.genre_agreement(maps.together, np.array(["a", "a", "a", "b", ""]), np.array([0, 0, 1, 2, 3]))
    np.testing.assert_allclose(agreement, [50, 50, 200 / 3, 0, np.nan])


def test_before_mapping_a_track_has_as_many_neighbours_as_on_the_map():
    pairs = ensemble.Ensemble(np.array([[[0, 0], [0, 0], [5, 0], [5, 0]]]))
    together = genres.together_unmapped(np.array([[0.0], [10], [1], [12]]), pairs)
    assert np.argwhere(together).tolist() == [[0, 2], [1, 3], [2, 0], [3, 1]]


def test_a_genres_area_and_spread():
    maps = ensemble.Ensemble(np.array([[[0, 0], [1, 0], [4, 0], [4, 0]]]))
    layout = genres.genre_layout(maps, np.array([True, True, False, False]))
    assert layout == pytest.approx({"area": 100 * 2 / 3, "spread": 100 * 1 / (15 / 6)})


def test_a_stray_inside_another_genre_is_in_a_minority_but_not_in_a_mixed_area():
    maps, labels = ensemble.Ensemble(np.zeros((1, 5, 2), int)), np.array(["a", "a", "a", "a", "b"])
    assert genres.genre_agreement(maps.together, labels, np.arange(5))[4] == 0
    assert genres.largest_genre_share(maps.together, labels, np.arange(5)).tolist() == [75, 75, 75, 75, 100]


def test_a_border_effect_that_is_only_a_genres_vanishes_within_genres():
    genre = np.repeat(["mixed", "pure"], 10)
    agreement = np.array([10.0] * 8 + [90] * 2 + [10] * 2 + [90] * 8)
    instability = np.where(genre == "mixed", 60.0, 30)
    assert genres.border_effect(instability, agreement) == pytest.approx(54 - 36)
    assert genres.border_effect(instability, agreement, genre) == pytest.approx(0)
    assert genres.border_effect(instability + 4 * (agreement < 50), agreement, genre) == pytest.approx(4)


def test_splits_finds_a_planted_group_and_nothing_in_a_set_that_only_blurs():
    rng = np.random.default_rng(0)
    apart = rng.random((300, 2))
    here = apart.copy()
    here[:20] = 1.5
    blurred = here + rng.normal(0, 0.08, here.shape)
    maps = {
        name: ensemble.train_ensemble(vectors, range(30 * at, 30 * at + 30))
        for at, (name, vectors) in enumerate({"here": here, "apart": apart, "blurred": blurred}.items())
    }
    tested = find_splits({"here": maps["here"]}, maps)
    assert (tested[tested.split_in == "blurred"].eval("together_here - together_there") > 10).mean() > 0.5
    (found,) = tested[tested.found].itertuples()
    assert found.split_in == "apart"
    assert set(range(20)) <= set(found.tracks)


@pytest.mark.parametrize("seed", range(5))
def test_ward_clusters_are_scipys_at_every_count_even_with_tied_units(seed):
    weights = np.random.default_rng(seed).random((4, 3, 2))
    counts, items = list(range(1, 13)), weights.reshape(12, 2)
    expected = [cut_tree(linkage(items, "ward"), count).ravel() for count in counts]
    np.testing.assert_array_equal(ward_clusters(place(weights, items), counts), expected)
    assert [len(set(cut)) for cut in ward_clusters(place(weights.round(), items), counts)] == counts
