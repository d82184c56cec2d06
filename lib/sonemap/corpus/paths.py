"""Matching the paths in a user's table to the files of a corpus."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from sonemap.errors import SonemapError

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def locate(typed: Sequence[str], paths: Collection[str]) -> list[str | None]:
    """Return the file that each typed path means, or None: exactly, or else regardless of case, accents and slashes.

    >>> locate(["b.mp3", "C:/Music/Rock/A.mp3", "gone.mp3"], {"rock/a.mp3", "b.mp3"})
    ['b.mp3', 'rock/a.mp3', None]
    """
    inexact = {text: _loose(text) for text in typed if text not in paths}
    similar = defaultdict(list)
    for path in paths if inexact else ():
        similar[_loose(path)].append(path)
    prefix = _folder_of_the_corpus(list(inexact.values()), similar.keys())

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


def _folder_of_the_corpus(typed: Sequence[str], paths: Collection[str]) -> str:
    """Absolute paths may be from another computer. Return the leading folders that best place them in this one."""
    prefixes = Counter(
        path[: slash.end()]
        for path in typed
        if _ABSOLUTE.match(path)
        for slash in re.finditer("/", path)
        if path[slash.end() :] in paths
    )
    return prefixes.most_common(1)[0][0] if prefixes else ""
