"""Making one label of each artist and genre, however the files spell or combine them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from sonemap.io import SEPARATOR

_BETWEEN_NAMES = re.compile(r";| / |\\\\| (?:feat\.?|ft\.|featuring) ", re.IGNORECASE)
_GUEST_IN_BRACKETS = re.compile(r"[(\[]((?:feat\.?|ft\.|featuring) [^)\]]*)[)\]]", re.IGNORECASE)


def separated(tags: Iterable[str]) -> dict[str, str]:
    """Return each tag with `SEPARATOR` between its names. A bare slash divides only if a part occurs by itself.

    >>> list(separated(["AC/DC", "Ann/Bob", "Bob feat. Cy"]).values())
    ['AC/DC', 'Ann; Bob', 'Bob; Cy']
    """
    names = {tag: names_in_tag(tag) for tag in dict.fromkeys(tags)}
    alone = {name.casefold() for listed in names.values() for name in listed if name}

    def parts(name: str) -> list[str]:
        return [name] if alone.isdisjoint(name.casefold().split("/")) else name.split("/")

    return {tag: SEPARATOR.join(part for name in listed for part in parts(name)) for tag, listed in names.items()}


def names_in_tag(tag: str) -> list[str]:
    """Return the names that a tag clearly divides.

    >>> names_in_tag("Ann (feat. Bob) / Cy")
    ['Ann', 'Bob', 'Cy']
    """
    return [name.strip() for name in _BETWEEN_NAMES.split(_GUEST_IN_BRACKETS.sub(r"\1", tag))]


def in_one_spelling(labels: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Return the names in each label. Those that differ only in case or Unicode form get their commonest spelling.

    >>> in_one_spelling(["Rock", "Rock", "Pop; rock", ""])
    {'Rock': ('Rock',), 'Pop; rock': ('Pop', 'Rock'), '': ('',)}
    """
    uses, counts = Counter(labels), Counter[str]()
    names = {label: names_in(label) for label in uses}
    for label, listed in names.items():
        counts.update(dict.fromkeys(listed, uses[label]))
    commonest = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    return {
        label: tuple(dict.fromkeys(commonest[name.casefold()] for name in listed)) or ("",)
        for label, listed in names.items()
    }


def names_in(label: str) -> list[str]:
    return [name.strip() for name in unicodedata.normalize("NFC", label).split(";") if name.strip()]
