"""Genre classification as in Table I of Mayer et al., who used WEKA's defaults as far as can be told."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from sonemap import checks
from sonemap.errors import NotApplicable, SonemapError

CLASSIFIERS = ("1-nn", "3-nn", "naive-bayes", "svm")
N_FOLDS = 10

Fold = tuple[np.ndarray, np.ndarray]  # indices for training, and for testing


def classification_accuracy(
    vectors: ArrayLike, genres: ArrayLike, *, artists: ArrayLike | None = None, n_runs: int = 10, seed: int = 0
) -> dict[str, float]:
    """Return a feature set's row of Table I: its accuracy in repeated ten-fold cross-validation.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
        Unscaled features. Min-max scaling is fitted inside each fold.
    genres : array_like, shape (n_tracks,)
        Tracks whose genre is "" are left out of both training and testing.
    artists : array_like, shape (n_tracks,), optional
        If given, no artist is on both sides of a fold (the artist filter). Tracks marked "" count as one artist.
    n_runs : int
        How often the ten folds are drawn.
    seed : int
        Of the folds.

    Returns
    -------
    dict of str to float
        Per cent correct for "1-nn", "3-nn", "naive-bayes" and "svm".

    Raises
    ------
    NotApplicable
        If there are under two genres, or too few tracks or artists for ten folds.
    SonemapError
        If the lengths differ, or a value is not finite.

    Examples
    --------
    >>> classification_accuracy(np.r_[0:10, 50:60][:, None], ["folk"] * 10 + ["punk"] * 10, n_runs=1)
    {'1-nn': 100.0, '3-nn': 100.0, 'naive-bayes': 100.0, 'svm': 100.0}
    """
    vectors = checks.vectors(vectors)
    genres = checks.labels(genres, "genres", len(vectors))
    labelled = genres != ""
    if artists is not None:
        artists = checks.labels(artists, "artists", len(vectors))[labelled]
    vectors, genres = vectors[labelled], genres[labelled]
    if len(set(genres)) < 2:
        raise NotApplicable(f"Classifying needs two genres, and the labelled tracks have {len(set(genres))}.")
    right = cross_validate(vectors, genres, folds(genres, artists=artists, n_runs=n_runs, seed=seed))
    return {classifier: float(per_track.mean()) for classifier, per_track in right.items()}


def folds(genres: ArrayLike, *, artists: ArrayLike | None = None, n_runs: int = 10, seed: int = 0) -> list[Fold]:
    """Return runs of ten folds: stratified by genre or, given `artists`, with no artist on both sides.

    Parameters
    ----------
    genres : array_like, shape (n_tracks,)
    artists : array_like, shape (n_tracks,), optional
    n_runs : int
        How often the ten folds are drawn.
    seed : int
        Of the shuffling.

    Returns
    -------
    list of (np.ndarray, np.ndarray)
        For each of the 10 × `n_runs` folds, the indices of its training tracks and of its test tracks.

    Raises
    ------
    NotApplicable
        If no genre has ten tracks or, given `artists`, there are under ten of them.
    """
    genres = checks.labels(genres, "genres")
    n_runs, seed = checks.whole(n_runs, "n_runs", 1), checks.seed(seed)
    if artists is None:
        _, codes, sizes = np.unique(genres, return_inverse=True, return_counts=True)
        if sizes.max() < N_FOLDS:
            raise NotApplicable(f"Splitting by track needs a genre with {N_FOLDS} tracks.")
        splitter = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=n_runs, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that a rare genre misses some folds
            return list(splitter.split(codes, codes))
    artists = checks.labels(artists, "artists", len(genres))
    if len(set(artists)) < N_FOLDS:
        raise NotApplicable(f"Splitting by artist needs {N_FOLDS} artists, and there are {len(set(artists))}.")
    splits: list[Fold] = []
    for run in range(n_runs):
        splits += GroupKFold(N_FOLDS, shuffle=True, random_state=(seed + run) % 2**32).split(genres, groups=artists)
    return splits


def cross_validate(vectors: ArrayLike, genres: ArrayLike, splits: Sequence[Fold]) -> dict[str, np.ndarray]:
    """Return how often each track is classified rightly. The mean over tracks is the paper's accuracy.

    Parameters
    ----------
    vectors : array_like, shape (n_tracks, n_features)
        Unscaled features.
    genres : array_like, shape (n_tracks,)
        Every distinct label is a class, "" included.
    splits : sequence of (np.ndarray, np.ndarray)
        Indices for training and for testing, as from `folds`.

    Returns
    -------
    dict of str to np.ndarray, shape (n_tracks,)
        For each of `CLASSIFIERS`, the per cent of its tests that each track passed. NaN if it was never tested.
    """
    vectors = checks.vectors(vectors)
    n_tracks = len(vectors)
    labels = np.unique(checks.labels(genres, "genres", n_tracks), return_inverse=True)[1]
    right, tested = np.zeros((len(CLASSIFIERS), n_tracks)), np.zeros(n_tracks)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for train, test in _checked_splits(splits, n_tracks):
            right[:, test] += predict(vectors[train], labels[train], vectors[test]) == labels[test]
            tested[test] += 1
    return dict(zip(CLASSIFIERS, 100 * right / np.where(tested > 0, tested, np.nan), strict=True))


def pipeline() -> Pipeline:
    """Return min-max scaling followed by the four `CLASSIFIERS`.

    They never vote: `VotingClassifier` lets them share one scaling, and its ``transform`` gives each one's answers.
    """
    models = (
        KNeighborsClassifier(1, algorithm="brute"),
        KNeighborsClassifier(3, algorithm="brute"),
        GaussianNB(),
        SVC(kernel=_linear_kernel, C=1),
    )
    return make_pipeline(MinMaxScaler(), VotingClassifier(list(zip(CLASSIFIERS, models, strict=True))))


def predict(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return each classifier's answers, shape (4, n_test). A tied vote among neighbours goes to the first class."""
    classes, counts = np.unique(labels, return_counts=True)
    varies = np.ptp(train, axis=0) > 0
    if len(classes) == 1 or not varies.any():
        return np.full((len(CLASSIFIERS), len(test)), classes[counts.argmax()])
    if len(train) < 3:
        raise NotApplicable(f"Three neighbours need three training tracks, and a fold has {len(train)}.")
    # As in WEKA, a feature that is constant in training is ignored. MinMaxScaler would pass it on unscaled.
    if not varies.all():
        train, test = train[:, varies], test[:, varies]
    train, test = train.astype(np.float64), test.astype(np.float64)  # single precision can tip a close decision
    return classes[pipeline().fit(train, labels).transform(test).T]


def _linear_kernel(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Return all dot products as one matrix product, which is far quicker than libsvm's own linear kernel."""
    return these @ those.T


def _checked_splits(splits: Sequence[Fold], n_tracks: int) -> list[Fold]:
    pairs = [checks.items(fold, "each fold") for fold in checks.items(splits, "splits")]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise SonemapError("splits must be one or more pairs of training and test indices, as from folds")
    return [(checks.indices(a, "folds", n_tracks), checks.indices(b, "folds", n_tracks)) for a, b in pairs]
