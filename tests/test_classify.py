import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from sonemap import classify, open_corpus
from sonemap.paper.published import published_table


def test_predictions_match_plain_scikit_learn_with_scaling_fitted_on_the_training_fold(emotify):
    vectors, labels = emotify.vectors("marsyas").astype(float), np.unique(emotify.genres, return_inverse=True)[1]
    train, test = classify.folds(emotify.genres)[0]
    vectors[test[0], :20] *= 1000  # this would flatten those features if the test fold took part in the scaling
    models = KNeighborsClassifier(1), KNeighborsClassifier(3), GaussianNB(), SVC(kernel="linear", C=1)
    expected = [
        make_pipeline(MinMaxScaler(), model).fit(vectors[train], labels[train]).predict(vectors[test])
        for model in models
    ]
    np.testing.assert_array_equal(classify.predict(vectors[train], labels[train], vectors[test]), expected)


def test_no_artist_is_on_both_sides(emotify):
    artists = emotify.artists
    folds = classify.folds(emotify.genres, artists=artists)
    assert all(not set(artists[train]) & set(artists[test]) for train, test in folds)
    assert (np.bincount(np.concatenate([test for _, test in folds])) == 10).all()


@pytest.mark.parametrize("name", ["rh", "ssd"])
def test_table_1_on_the_papers_own_features(real_data, name):
    corpus = open_corpus(real_data / "ismirgenre")
    right = classify.cross_validate(corpus.vectors(name), corpus.genres, classify.folds(corpus.genres))
    expected = published_table("mayer_table1").set_index(["feature_set", "classifier"]).published[name].to_dict()
    assert {classifier: values.mean() for classifier, values in right.items()} == pytest.approx(expected, abs=1)


def test_accuracy_leaves_out_unlabelled_tracks_and_filters_artists():
    rng = np.random.default_rng(0)
    artists = np.repeat(np.arange(40), 4)
    vectors = rng.normal(size=(40, 5))[artists] + 0.01 * rng.normal(size=(160, 5))  # they tell only the artist
    genres = np.array(["folk", "punk"])[artists % 2]
    by_track = classify.classification_accuracy(vectors, genres, n_runs=1)
    assert by_track["1-nn"] == 100
    assert classify.classification_accuracy(vectors, genres, artists=artists, n_runs=1)["1-nn"] < 70
    with_unlabelled = [*vectors.tolist(), [1e6] * 5], [*genres, ""]
    assert classify.classification_accuracy(*with_unlabelled, n_runs=1) == by_track


def test_a_feature_that_is_constant_in_training_is_ignored():
    rng = np.random.default_rng(0)
    train, labels, test = rng.random((30, 3)), np.arange(30) % 3, rng.random((20, 3))
    with_constant = classify.predict(np.c_[train, np.zeros(30)], labels, np.c_[test, np.full(20, 1e9)])
    np.testing.assert_array_equal(with_constant, classify.predict(train, labels, test))
