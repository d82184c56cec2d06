"""The emotions that listeners felt for Emotify's tracks (Aljanaki, Wiering and Veltkamp, 2015).

A track's *share* for an emotion is the share of its listeners who felt it. A distance *agrees* with them as far as a
track's shares can be predicted from its neighbours'. No method in this project is tuned to these labels.
"""

import numpy as np
import pandas as pd

from sonemap import data
from sonemap.corpus import named
from sonemap.corpus.collection import Corpus
from sonemap.errors import NotApplicable
from sonemap.maps.genres import within
from sonemap.similarity.distances import Distances
from sonemap.similarity.neighbours import nearest

COUNTS = data.FOLDER / "emotify-emotions.csv"
N_NEIGHBOURS = 10
LEAST_TRACKS = 100


def count_judgements(judgements: pd.DataFrame) -> pd.DataFrame:
    """Sum one row for each listener and track into the table that ships: counts for two alternating panels."""
    panels = judgements.groupby(["path", judgements.groupby("path").cumcount().mod(2).rename("panel")])
    return pd.concat([panels.size().rename("listeners"), panels.sum()], axis=1).reset_index()


def rated_tracks(corpus: Corpus) -> dict[str, int]:
    """Find Emotify's files in a corpus by their checksums. Return each one's path in Emotify, and its place here."""
    paths = {checksum[:16]: t.path for t in named.emotify().tracks for checksum in (t.digest, t.sample_key)}
    return {paths[t.digest[:16]]: at for at, t in enumerate(corpus.tracks) if t.digest[:16] in paths}


def rated(corpus: Corpus) -> tuple[Corpus, pd.DataFrame]:
    """Return those tracks of a corpus that listeners judged, and their counts, with paths as the index."""
    places = rated_tracks(corpus)
    if len(places) < LEAST_TRACKS:
        raise NotApplicable(f"This needs {LEAST_TRACKS} of Emotify's tracks, and {corpus.name} has {len(places)}.")
    counts = pd.read_csv(COUNTS, index_col="path").loc[list(places)]
    return corpus.subset(places.values()), counts


def shares(counts: pd.DataFrame) -> pd.DataFrame:
    """Return each track's share for each emotion, shape (n_tracks, 9)."""
    totals = counts.drop(columns="panel").groupby("path", sort=False).sum()
    return totals.drop(columns="listeners").div(totals.listeners, axis=0)


def correlation(predicted: np.ndarray, felt: np.ndarray) -> np.ndarray:
    """Return Pearson's r for each emotion, over the tracks that have a prediction."""
    known = ~np.isnan(predicted).any(axis=1)
    a, b = (values[known] - values[known].mean(axis=0) for values in (predicted, felt))
    return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))


def agreement(distances: Distances, felt: np.ndarray, artists: np.ndarray, genres: np.ndarray | None = None) -> float:
    """Predict each track's shares by the mean of its ten nearest by other artists, and average r over the emotions.

    Given `genres`, neighbours come from a track's own genre, and shares are taken less that genre's mean.
    """
    genres = np.zeros(len(felt)) if genres is None else genres
    felt, predicted = within(genres, felt), np.empty(felt.shape)
    for genre in np.unique(genres):
        tracks = np.flatnonzero(genres == genre)
        neighbours = tracks[nearest(distances.subset(tracks), N_NEIGHBOURS, groups=artists[tracks])]
        predicted[tracks] = felt[neighbours].mean(axis=1)
    return float(correlation(predicted, felt).mean())


def agreement_by_weights(
    weights: np.ndarray, felt: np.ndarray, artists: np.ndarray, genres: np.ndarray | None = None
) -> float:
    """Return `agreement` where every track counts as a neighbour by some weight, such as how often maps join them."""
    genres = np.zeros(len(felt)) if genres is None else np.unique(genres, return_inverse=True)[1]
    felt, counted = within(genres, felt), weights * ((artists[:, None] != artists) & (genres[:, None] == genres))
    totals = counted.sum(axis=1, keepdims=True)
    return float(correlation(counted @ felt / np.where(totals > 0, totals, np.nan), felt).mean())


def ceiling(first_panel: np.ndarray, second_panel: np.ndarray, genres: np.ndarray | None = None) -> float:
    """Return the agreement of a perfect predictor, which the listeners' own disagreement keeps below 1.

    It is the root of the shares' reliability, which Spearman and Brown's formula gives from that of half the listeners.
    """
    genres = np.zeros(len(first_panel)) if genres is None else genres
    r = np.maximum(correlation(within(genres, first_panel), within(genres, second_panel)), 0)
    return float(np.sqrt(2 * r / (1 + r)).mean())
