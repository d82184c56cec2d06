"""Which notebooks a command runs, and with which parameters."""

import ast
import difflib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sonemap.errors import SonemapError
from sonemap.io.output import replacing

_PACKAGE = Path(__file__).parents[1]
NOTEBOOKS = next(folder for folder in (_PACKAGE / "notebooks", _PACKAGE.parents[1] / "notebooks") if folder.is_dir())
HEADLESS = "SONEMAP_HEADLESS"  # the variable by which a kernel knows that it has no reader
SET_BY_THE_COMMAND = ("corpus", "corpus_options", "out", "tables")


@dataclass(frozen=True)
class Notebook:
    path: Path
    effort: int  # roughly its seconds, so that the longest can start first
    defaults: dict[str, Any]
    overrides: dict[str, Any] = field(default_factory=dict)  # only those that differ from the defaults


def choose(only: Sequence[str] = (), parameters: Mapping[str, str] = {}) -> list[Notebook]:
    """Return the notebooks to run, each with those of the parameters that it declares. papermill would only warn."""
    paths = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    for wanted in only:
        if not any(_is_called(path, wanted) for path in paths):
            raise SonemapError(f"there is no notebook {wanted!r}; choose from {', '.join(path.stem for path in paths)}")
    notebooks = [_read(path) for path in paths if not only or any(_is_called(path, wanted) for wanted in only)]
    known = sorted({name for notebook in notebooks for name in notebook.defaults})
    for name in parameters.keys() - known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise SonemapError(f"no notebook to be run has the parameter {name!r}.{hint} They have: {', '.join(known)}")
    return [_with_overrides(notebook, parameters) for notebook in notebooks]


def copy_notebooks(folder: Path) -> None:
    """Copy the notebooks to a folder. If one that is there differs, and so may hold a reader's work, copy none."""
    contents = {folder / notebook.path.name: notebook.path.read_bytes() for notebook in choose()}
    if changed := [path.name for path, content in contents.items() if path.exists() and path.read_bytes() != content]:
        raise SonemapError(f"{folder} has its own {', '.join(changed)}, which would be lost: choose another folder")
    for path, content in contents.items():
        with replacing(path, binary=True) as file:
            file.write(content)


def _is_called(path: Path, wanted: str) -> bool:
    return wanted.zfill(2) in (path.name[:2], path.stem[3:], path.stem, path.name)


def _read(path: Path) -> Notebook:
    content, defaults = json.loads(path.read_bytes()), {}
    for cell in content["cells"]:
        if "parameters" in cell["metadata"].get("tags", ()):
            for node in ast.parse("".join(cell["source"])).body:
                if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) not in SET_BY_THE_COMMAND:
                    defaults[ast.unparse(node.targets[0])] = ast.literal_eval(node.value)
    return Notebook(path, content["metadata"].get("sonemap", {}).get("effort", 0), defaults)


def _with_overrides(notebook: Notebook, parameters: Mapping[str, str]) -> Notebook:
    defaults = notebook.defaults
    values = {name: _parse(name, text, defaults[name]) for name, text in parameters.items() if name in defaults}
    return replace(notebook, overrides={name: value for name, value in values.items() if value != defaults[name]})


def _parse(name: str, text: str, default: Any) -> Any:
    """Read a value as the kind of thing that its default is."""
    if isinstance(default, str):
        return text
    if isinstance(default, list):
        return [_parse(name, word, default[0]) for word in re.findall(r"[^\s,\[\]()]+", text) or [""]]
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SonemapError(f"{name} must be a number, like {default!r}, not {text!r}")
    return int(value) if value.is_integer() else value
