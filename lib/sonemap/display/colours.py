"""Colours that readers with any common colour blindness can tell apart (Okabe and Ito's palette)."""

from collections import Counter
from typing import NamedTuple

import numpy as np

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222", "#F0E442")
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, YELLOW = PALETTE
GREY, PALE = "#8C8C8C", "#D4D4D4"
SHIFTS = {"stable": BLUE, "adjacent": GREY, "outlier": VERMILION}  # the paper's green and red look alike to many


class GenreKey(NamedTuple):
    codes: np.ndarray  # for each track, an index into the two lists
    labels: list[str]
    colours: list[str]


def genre_key(genres: np.ndarray) -> GenreKey:
    """Colour the eight commonest genres. The rest share one grey, so that forty genres still give a readable map.

    >>> genre_key(np.array(["rock", "", "jazz", "rock"])).labels
    ['jazz', 'rock', 'no genre']
    """
    counts = Counter(str(genre) for genre in genres if genre)
    named = sorted(sorted(counts, key=lambda genre: (-counts[genre], genre))[: len(PALETTE)])
    labels = [genre if len(genre) <= 28 else genre[:27] + "…" for genre in named]
    colours = list(PALETTE[: len(named)])
    if rest := len(counts) - len(named):
        labels, colours = [*labels, f"{rest} other genre{'s' * (rest > 1)}"], [*colours, GREY]
    if counts.total() < len(genres):
        labels, colours = [*labels, "no genre"], [*colours, PALE if counts else BLUE]
    index = dict.fromkeys(counts, len(named)) | {genre: at for at, genre in enumerate(named)} | {"": len(labels) - 1}
    return GenreKey(np.array([index[genre] for genre in genres]), labels, colours)
