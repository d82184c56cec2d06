"""Time and memory against the size of the collection, on generated features."""

import shutil
from argparse import Namespace

from bench.generated import make_corpus
from bench.timing import cost, heading, process, row, sonemap

NEIGHBOURS = """
import sys, sonemap
sonemap.nearest(sonemap.Recommender(sonemap.open_corpus(sys.argv[1])).distances(80, sys.argv[2]), 24)
"""


def run(options: Namespace) -> None:
    playlists = "`playlist`, first at a level", "`playlist` again"
    columns = "`analyse`, nothing new", *playlists, "24 neighbours of all, `paper`", "The same, `best`", "`figures`"
    heading("Scale: wall time, and peak memory of all processes", "Tracks", "Store", *columns)
    for n in (400, 4000, 25_000, 100_000):
        place = options.scratch / str(n)
        music, cache = make_corpus(place / "music", place / "cache", n), place / "cache"
        levels = (61, 62, 63)
        cells = [
            sonemap("analyse", music, cache=cache),
            *(
                min(sonemap("playlist", music, "--seed", seed, "--level", level, cache=cache) for level in levels)
                for seed in ("song 000123", "song 000321")
            ),
            *(process("-c", NEIGHBOURS, music, method, cache=cache) for method in ("paper", "best")),
        ]
        figures = cost(*sonemap("figures", music, "--out", place / "figures", cache=cache)) if n <= 4000 else "not run"
        row(
            f"{n:,}",
            f"{(cache / 'store.sqlite').stat().st_size / 1e6:,.0f} MB",
            *(cost(*cell) for cell in cells),
            figures,
        )
        shutil.rmtree(place)
