"""Rebuild the listeners' statistics that ship with the package: ``python scripts/ship_listeners.py FOLDER``.

FOLDER holds ``emotify-emotions.csv`` (a path and nine 0-or-1 columns for each judgement) and ``timbre/``.
"""

import sys
from pathlib import Path

import pandas as pd

from sonemap.listeners import benchmark, emotions
from sonemap.listeners.timbre import read_studies


def main(folder: Path) -> None:
    results = benchmark.run_benchmark(read_studies(folder / "timbre"))
    for table, path in (
        (emotions.count_judgements(pd.read_csv(folder / "emotify-emotions.csv")), emotions.COUNTS),
        (results.scores, benchmark.SCORES),
        (results.weights, benchmark.WEIGHTS),
    ):
        table.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
