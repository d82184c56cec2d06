"""Playlists and distance tables as people and players read them."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import printable
from sonemap.io import LABELS
from sonemap.io.output import csv_encoding, csv_line, number_lines, path_cell, replacing, text_cell
from sonemap.playlists.recommend import Song
from sonemap.similarity.distances import Distances, check_matrix_size


def print_playlist(songs: Sequence[Song]) -> None:
    """Print a table. On a terminal it wraps to fit; in a pipe each song keeps to one line."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in ("#", "track", "genre", "distance", "sone", "path"):
        table.add_column(heading, justify="right" if heading in ("#", "distance", "sone") else "left", overflow="fold")
    for number, song in enumerate(songs, 1):
        numbers = "seed" if song.is_seed else f"{song.distance:.3f}", f"{song.loudness_sone:.3g}"
        table.add_row(str(number), song.track.name, printable(song.track.genre), *numbers, printable(song.track.path))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000).print(table)


def write_playlist(songs: Sequence[Song], corpus: Corpus, out: Path) -> None:
    """Write CSV, or M3U8 with absolute paths so that it plays from wherever it is kept."""
    if out.suffix.lower() == ".csv":
        header = ["path", *LABELS, "distance", "loudness_sone", "range_doublings"]
        lines = [csv_line(header)]
        for song in songs:
            labels = (text_cell(getattr(song.track, label)) for label in LABELS)
            numbers = f"{song.distance:.7g},{song.loudness_sone:.4g},{song.range_doublings:.3g}"
            lines.append(csv_line([path_cell(song.track.path), *labels], numbers=numbers))
        encoding = csv_encoding(lines)
    else:
        corpus.require_audio("a playlist to play, unlike a .csv,")
        lines, encoding = ["#EXTM3U\n"], "utf-8"
        for song in songs:
            file = corpus.root / song.track.path
            location = os.fspath(file) if os.fspath(file).isprintable() else file.as_uri()
            lines.append(f"#EXTINF:-1,{song.track.name}\n{location}\n")
    with replacing(out, encoding=encoding) as written:
        written.writelines(lines)


def write_distances(distances: Distances, corpus: Corpus, out: Path) -> None:
    """Write the square table, labelled by path, a few rows at a time."""
    check_matrix_size(len(distances))
    paths = [path_cell(track.path) for track in corpus.tracks]
    with replacing(out, encoding=csv_encoding(paths)) as file:
        file.write(csv_line(["path", *paths]))
        rows = zip(paths, number_lines(distances.each_row(), ",", digits=7), strict=True)
        file.writelines(csv_line([path], numbers=row) for path, row in rows)
