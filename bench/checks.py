"""What a developer waits for, on a fresh clone of the last commit."""

import os
import subprocess
import sys
import time
from argparse import Namespace
from pathlib import Path

from bench.timing import heading, row

ROOT = Path(__file__).parents[1]


def run(options: Namespace) -> None:
    clone = options.scratch / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    # Without make's own variables, which would hand this benchmark's arguments to the tests.
    variables = {name: value for name, value in os.environ.items() if name not in ("ARGS", "MAKEFLAGS")}
    variables.setdefault("SONEMAP_TEST_DATA", str(ROOT.parent / "shared/data"))
    heading("Checks", "Command", "Measured")
    for command in (".ci/run", "make test"):
        began = time.perf_counter()
        subprocess.run(command.split(), cwd=clone, env=variables, stdout=sys.stderr, check=True)
        row(f"`{command}`", f"{time.perf_counter() - began:.0f} s")
