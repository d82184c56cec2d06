"""Genre classification as in Table I of Mayer et al., who used WEKA's defaults as far as can be told."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from sonemap.errors import NotApplicable

CLASSIFIERS = ("1-nn", "3-nn", "naive-bayes", "svm")
N_FOLDS = 10

Fold = tuple[np.ndarray, np.ndarray]  # indices for training, and for testing


def folds(genres: np.ndarray, *, artists: np.ndarray | None = None, n_runs: int = 10, seed: int = 0) -> list[Fold]:
    """Return `n_runs` runs of ten folds: stratified by genre or, given `artists`, with no artist on both sides."""
    if artists is None:
        if np.unique(genres, return_counts=True)[1].max() < N_FOLDS:
            raise NotApplicable(f"Splitting by track needs a genre with {N_FOLDS} tracks.")
        splitter = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=n_runs, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that a rare genre misses some folds
            return list(splitter.split(genres, genres))
    if len(set(artists)) < N_FOLDS:
        raise NotApplicable(f"Splitting by artist needs {N_FOLDS} artists, and there are {len(set(artists))}.")
    splitters = (GroupKFold(N_FOLDS, shuffle=True, random_state=seed + run) for run in range(n_runs))
    return [fold for splitter in splitters for fold in splitter.split(genres, groups=artists)]


def cross_validate(vectors: np.ndarray, genres: np.ndarray, splits: Sequence[Fold]) -> dict[str, np.ndarray]:
    """Return, for each of `CLASSIFIERS`, the per cent of runs in which each track was classified rightly.

    The mean over tracks is the paper's micro-averaged accuracy.
    """
    labels = np.unique(genres, return_inverse=True)[1]
    right, tested = np.zeros((len(CLASSIFIERS), len(labels))), np.zeros(len(labels))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for train, test in splits:
            right[:, test] += predict(vectors[train], labels[train], vectors[test]) == labels[test]
            tested[test] += 1
    return dict(zip(CLASSIFIERS, 100 * right / tested, strict=True))


def predict(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return each classifier's answers, shape (4, n_test), with min-max scaling fitted on `train` alone.

    The SVM is linear with C = 1, and a tied vote among neighbours goes to the first class.
    """
    if len(set(labels)) == 1:
        return np.full((len(CLASSIFIERS), len(test)), labels[0])
    width = np.ptp(train, axis=0)
    centre, unit = train.mean(axis=0), np.where(width > 0, width, np.inf)
    train, test = (train - centre) / unit, (test - centre) / unit  # no classifier here depends on the origin
    # The neighbours and the SVM need only these two products, which is much the quickest way for 1440 values.
    among, across = train @ train.T, test @ train.T
    votes = labels[np.argsort(among.diagonal() - 2 * across, axis=1)[:, :3]]
    majority = (votes[..., None] == np.arange(labels.max() + 1)).sum(axis=1).argmax(axis=1)
    bayes = GaussianNB().fit(train, labels).predict(test)
    svm = SVC(kernel="precomputed", C=1).fit(among, labels).predict(across)
    return np.stack([votes[:, 0], majority, bayes, svm])
