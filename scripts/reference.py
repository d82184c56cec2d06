"""Write docs/reference.md from the exported names and their docstrings: ``python scripts/reference.py``."""

import ast
import importlib
import inspect
from pathlib import Path

import sonemap

PAGE = Path(__file__).parents[1] / "docs/reference.md"
INTRODUCTION = """# Reference

Every name that the packages export, with the first line of its help. `help(sonemap.train_som)` gives the
parameters, shapes, units and what is returned. The [library's guide](library.md) has examples.
`python scripts/reference.py` writes this page.
"""
TOPICS = {
    "corpus io errors": "Corpora and files",
    "hearing": "The hearing model",
    "features alterations synthetic": "Features and sounds",
    "similarity": "Distances and playlist change",
    "maps": "Maps",
    "classify intervals": "Classification and intervals",
    "playlists": "Playlists",
    "display": "Plots",
}


def exports(package: str) -> dict[str, str]:
    """Return each name that a package's stub exports, with the top module that it comes from."""
    stub = Path(importlib.import_module(package).__file__).with_suffix(".pyi")
    imports = [node for node in ast.parse(stub.read_text(encoding="utf-8")).body if isinstance(node, ast.ImportFrom)]
    return {alias.name: (node.module or "").partition(".")[0] for node in imports for alias in node.names}


def section(heading: str, owner: object, prefix: str, names: list[str]) -> str:
    rows, constants = [], []
    for name in names:
        value = getattr(owner, name)
        if callable(value) or inspect.ismodule(value) or isinstance(value, property):
            summary = inspect.getdoc(value).partition("\n")[0].replace("|", "\\|")
            rows.append(f"| `{prefix}{name}` | {summary} |\n")
        else:
            constants.append(f"`{prefix}{name}`")
    text = f"\n## {heading}\n\n| Name | What it does |\n|---|---|\n{''.join(rows)}"
    return f"{text}\nConstants: {', '.join(constants)}.\n" if constants else text


def page() -> str:
    homes, text = exports("sonemap"), INTRODUCTION
    for modules, heading in TOPICS.items():
        text += section(heading, sonemap, "", [name for name, home in homes.items() if home in modules.split()])
    members = vars(sonemap.Corpus).items()
    methods = [name for name, value in members if name[0] != "_" and (callable(value) or isinstance(value, property))]
    text += section("A corpus's methods", sonemap.Corpus, "corpus.", methods)
    text += section("What the notebooks add", sonemap.paper, "paper.", list(exports("sonemap.paper")))
    return text + section("The notebooks' figures", sonemap.display, "display.", list(exports("sonemap.display")))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
