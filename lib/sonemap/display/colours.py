"""Colours that readers with any common colour blindness can tell apart (Okabe and Ito's palette)."""

from collections import Counter
from typing import NamedTuple

import numpy as np

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222", "#F0E442")
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, YELLOW = PALETTE
GREY, PALE = "#8C8C8C", "#D4D4D4"
# Shifts are drawn over or beside genres, so these stay clear of the palette. Most are Paul Tol's "muted" set.
ARROWS = {"stable": "#332288", "adjacent": "#6B6414", "outlier": "#882255"}
CLUSTERS = ("#332288", "#44AA99", "#8C510A", "#AA4499", "#999933", "#CC6677", "#117733", "#556677")
# What stands for each on a dark page, where it would not show.
ON_DARK = {
    BLACK: "#F2F2F2",
    PALE: "#5A5A5A",
    "#332288": "#A99BFF",
    "#6B6414": "#CFC65A",
    "#882255": "#FF8FA8",
    "#8C510A": "#C98A3C",
    "#117733": "#4CBB6C",
    "#556677": "#93A6B8",
}


def themed(colour: str) -> str:
    """Return a colour as CSS that suits a light page and a dark one."""
    return f"light-dark({colour}, {ON_DARK[colour]})" if colour in ON_DARK else colour


class GenreKey(NamedTuple):
    codes: np.ndarray  # for each track, an index into the two lists
    labels: list[str]
    colours: list[str]


def genre_key(genres: np.ndarray, *, noun: str = "genre", max_length: int = 28) -> GenreKey:
    """Colour the eight commonest genres. The rest share one grey, so that forty genres still give a readable map.

    >>> genre_key(np.array(["rock", "", "jazz", "rock"])).labels
    ['jazz', 'rock', 'no genre']
    """
    counts = Counter(str(genre) for genre in genres if genre)
    commonest_first = sorted(counts, key=lambda genre: (-counts[genre], genre))
    named = sorted(commonest_first[: len(PALETTE)])
    others = commonest_first[len(PALETTE) :]

    code_of = {genre: code for code, genre in enumerate(named)}
    labels = [genre if len(genre) <= max_length else genre[: max_length - 1] + "…" for genre in named]
    colours = list(PALETTE[: len(named)])
    if others:
        code_of.update(dict.fromkeys(others, len(labels)))
        labels.append(f"1 other {noun}" if len(others) == 1 else f"{len(others)} other {noun}s")
        colours.append(GREY)
    if counts.total() < len(genres):
        code_of[""] = len(labels)
        labels.append(f"no {noun}")
        colours.append(PALE if counts else BLUE)
    return GenreKey(np.array([code_of[genre] for genre in genres]), labels, colours)
