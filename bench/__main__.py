import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

from sonemap.corpus.named import folder_of, how_to_get

SECTIONS = ("listener", "models", "kernels", "quality", "commands", "scale", "wide", "checks")

parser = argparse.ArgumentParser(prog="make bench")
parser.add_argument("corpus", help="a folder of audio with genres and artists, or emotify once fetched")
parser.add_argument("--only", choices=SECTIONS, action="append", help="run this section; may be repeated")
parser.add_argument("--games", type=Path, default=Path("/usr/share/games"), help="where Debian keeps game music")
parser.add_argument("--phonometry", metavar="PYTHON", help="an interpreter that has phonometry, if this one has not")
options = parser.parse_args()
folder = folder_of("emotify") if options.corpus == "emotify" else Path(options.corpus).expanduser().resolve()
if not folder.is_dir():
    parser.error(f"the benchmarks need audio: {how_to_get('emotify')}, or set CORPUS to a folder")

print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
with tempfile.TemporaryDirectory() as scratch:
    os.environ["SONEMAP_CACHE"] = f"{scratch}/store"
    options.folder, options.scratch = folder, Path(scratch)
    for section in options.only or SECTIONS:
        importlib.import_module(f"bench.{section}").run(options)
