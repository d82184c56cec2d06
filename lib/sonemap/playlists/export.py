"""Playlists and distance tables as people and players read them."""

import sys
from collections.abc import Sequence
from pathlib import Path

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import printable
from sonemap.io import LABELS, SEPARATOR
from sonemap.io.output import csv_encoding, csv_line, number_lines, path_cell, replacing, text_cell
from sonemap.playlists.players import Library, entry
from sonemap.playlists.recommend import Song
from sonemap.playlists.request import Request
from sonemap.similarity.distances import Distances, check_matrix_size


def print_playlist(songs: Sequence[Song]) -> None:
    """Print a table. On a terminal it wraps to fit; in a pipe each song keeps to one line."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in ("#", "track", "genre", "distance", "sone", "time", "path"):
        table.add_column(heading, justify="left" if heading in ("track", "genre", "path") else "right", overflow="fold")
    for number, song in enumerate(songs, 1):
        track, distance = song.track, "seed" if song.is_seed else f"{song.distance:.3f}"
        numbers = distance, f"{song.loudness_sone:.3g}", clock(track.length_s) if track.length_s else ""
        table.add_row(str(number), track.name, printable(track.genre), *numbers, printable(track.path))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000).print(table)


def clock(seconds: float) -> str:
    """Return a length as minutes and seconds.

    >>> clock(2699.6)
    '45:00'
    """
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def summary(songs: Sequence[Song], request: Request) -> str:
    """Say how long a playlist lasts if that was asked for, and whether it falls short."""
    found, lasts_s = sum(not song.is_seed for song in songs), sum(song.track.length_s or 0 for song in songs)
    rules = "after duplicates, exclusions and --per-artist"
    if request.minutes is None:
        return f"Only {found} songs are left {rules}." if found < request.most_songs else ""
    is_short = lasts_s < 60 * request.minutes - request.slack_s and found < request.most_songs
    if lasts_s > 60 * request.minutes + request.slack_s and not found:
        return f"The seeds alone last {clock(lasts_s)}."
    return f"The playlist lasts {clock(lasts_s)}." + (f" No other song fits, {rules}." if is_short else "")


def write_table(songs: Sequence[Song], out: Path) -> None:
    lines = [csv_line(["path", *LABELS, "distance", "loudness_sone", "range_doublings", "length_s"])]
    for song in songs:
        labels = (text_cell(SEPARATOR.join(song.track.every(label))) for label in LABELS)
        length = f"{song.track.length_s:.2f}" if song.track.length_s else ""
        numbers = f"{song.distance:.7g},{song.loudness_sone:.4g},{song.range_doublings:.3g},{length}"
        lines.append(csv_line([path_cell(song.track.path), *labels], numbers=numbers))
    with replacing(out, encoding=csv_encoding(lines)) as file:
        file.writelines(lines)


def write_m3u(songs: Sequence[Song], library: Library, player: str, out: Path) -> None:
    lines = ["#EXTM3U"]
    for track in (song.track for song in songs):
        lines += [f"#EXTINF:{round(track.length_s or -1)},{track.name}", *entry(track, library, player)]
    with replacing(out) as file:
        file.writelines(f"{line}\n" for line in lines)


def print_locations(songs: Sequence[Song], library: Library, player: str) -> None:
    """Print one line to a song and nothing else, as `mpc add` reads them."""
    locations = [entry(song.track, library, player)[-1] for song in songs]
    for location in locations:
        print(location.removeprefix("./") if player == "mpd" else location)  # outside an M3U file, # is no comment


def other_players(songs: Sequence[Song], library: Library) -> list[str]:
    """Return the players that would not play the whole of a playlist that was written for VLC."""
    entries = [(song.track, entry(song.track, library, "vlc")) for song in songs]
    odd = [(track, lines[-1]) for track, lines in entries if lines != [library.place(track.path)]]
    suits_mpv = all(not track.cue and location.startswith("file:") for track, location in odd)
    return [] if not odd else ["mpd"] if suits_mpv else ["mpv", "mpd"]


def write_distances(distances: Distances, corpus: Corpus, out: Path) -> None:
    """Write the square table, labelled by path, a few rows at a time."""
    check_matrix_size(len(distances))
    paths = [path_cell(track.path) for track in corpus.tracks]
    with replacing(out, encoding=csv_encoding(paths)) as file:
        file.write(csv_line(["path", *paths]))
        rows = zip(paths, number_lines(distances.each_row(), ",", digits=7), strict=True)
        file.writelines(csv_line([path], numbers=row) for path, row in rows)
