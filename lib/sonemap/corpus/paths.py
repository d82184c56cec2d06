"""Matching the paths in a user's table to the files of a corpus."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from sonemap.errors import SonemapError

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def locate(typed: Sequence[str], paths: Collection[str], root: Path) -> list[str | None]:
    """Return the file that each typed path means, or None: exactly, or else regardless of case, accents and slashes.

    >>> locate(["b.mp3", "C:/Music/Rock/A.mp3", "gone.mp3"], {"rock/a.mp3", "b.mp3"}, Path("music"))
    ['b.mp3', 'rock/a.mp3', None]
    """
    inexact = {text: _loose(text) for text in typed if text not in paths}
    similar = defaultdict(list)
    for path in paths if inexact else ():
        similar[_loose(path)].append(path)
    prefix = _folder_of_the_corpus(list(inexact.values()), similar.keys(), _loose(root.as_posix()) + "/")

    located: list[str | None] = []
    for text in typed:
        matches = similar.get(inexact[text].removeprefix(prefix), []) if text in inexact else [text]
        if len(matches) > 1:
            same_case = [path for path in matches if f"/{text}".replace("\\", "/").endswith(f"/{path}")]
            if len(same_case) != 1:
                raise SonemapError(f"{text} could be {' or '.join(sorted(matches))}")
            matches = same_case
        located.append(matches[0] if matches else None)
    return located


def _loose(path: str) -> str:
    first, *rest = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return "/".join([first, *(part for part in rest if part not in ("", "."))]).removeprefix("./")


def _folder_of_the_corpus(typed: Sequence[str], paths: Collection[str], root: str) -> str:
    """Absolute paths may be from another computer. Return the leading folders that best place them in this one."""
    placed = defaultdict(set)  # the files that each choice of leading folders would give a row
    for path in filter(_ABSOLUTE.match, typed):
        for slash in re.finditer("/", path):
            if path[slash.end() :] in paths:
                placed[path[: slash.end()]].add(path[slash.end() :])
    if not placed or root in placed:
        return root
    best = max(placed, key=lambda prefix: len(placed[prefix]))
    rivals = [prefix for prefix in placed if not prefix.startswith(best) and placed[prefix] & placed[best]]
    if rivals:
        raise SonemapError(
            f"there are rows for {min(placed[best] & placed[rivals[0]])} in both {best} and {rivals[0]}: "
            "make the paths relative to the corpus"
        )
    return best
