"""Finding the tracks that a user means by a path, some words, an artist or a genre."""

import difflib
import os
import unicodedata
from collections.abc import Collection
from pathlib import Path

from sonemap.corpus.collection import Corpus
from sonemap.corpus.track import printable
from sonemap.errors import SonemapError


def find_track(corpus: Corpus, text: str) -> int | Path:
    """Return the index of the one track that `text` means, or the path of a file outside the corpus."""
    spellings = [text]
    spellings += [unicodedata.normalize(form, text).replace("\\", "/").removeprefix("./") for form in ("NFC", "NFD")]
    file = Path(os.path.expanduser(text))  # noqa: PTH111 - unlike pathlib, it lets "~words" be
    is_file = os.path.isfile(file)  # noqa: PTH113 - unlike pathlib, it lets text be too long for a name
    if is_file:
        file = file.parent.resolve() / file.name
        if file.is_relative_to(corpus.root):
            spellings.append(file.relative_to(corpus.root).as_posix())
    paths = corpus.paths
    for spelling in spellings:
        if spelling in paths:
            return paths.index(spelling)
        if spelling in corpus.skipped:
            raise SonemapError(f"{spelling} was skipped: {corpus.skipped[spelling]}")
    return file if is_file else _find_by_words(corpus, text)


def _find_by_words(corpus: Corpus, text: str) -> int:
    words, matches, exact = _plain(text).split(), [], []
    for at, track in enumerate(corpus.tracks):
        name = _plain(track.name)
        if words and all(word in name for word in words):
            matches.append(at)
            if words in (_plain(track.title).split(), name.split()):
                exact.append(at)
    matches = exact or matches
    if not matches:
        raise SonemapError(f"{text!r} is not a file, and no title or artist in {corpus.name} has those words")
    if len(matches) > 1:
        lines = [f"{text!r} matches {len(matches)} tracks. Add words, or give one of these paths:"]
        lines += [f"{printable(corpus.tracks[at].path)}  ({corpus.tracks[at].name})" for at in matches[:20]]
        if len(matches) > 20:
            lines.append(f"and {len(matches) - 20} more")
        raise SonemapError("\n  ".join(lines))
    return matches[0]


def _plain(text: str) -> str:
    """Drop letter case, accents, and the dash between artist and title."""
    text = text.casefold().replace(" – ", " ").replace(" - ", " ").replace("’", "'")
    if text.isascii():
        return text
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def labelled(corpus: Corpus, label: str, names: Collection[str]) -> frozenset[int]:
    """Return the tracks that have one of these artists or genres. A name that no track has is taken for a slip."""
    if not names:
        return frozenset()
    plain = {value: _plain(value) for value in {getattr(track, label) for track in corpus.tracks}}
    wanted = {_plain(name.strip()) for name in names}
    if unknown := sorted(wanted - set(plain.values())):
        close = difflib.get_close_matches(unknown[0], plain, cutoff=0.4)
        raise SonemapError(
            f"no track has the {label} {unknown[0]!r}" + (f"; the closest are {', '.join(close)}" if close else "")
        )
    return frozenset(at for at, track in enumerate(corpus.tracks) if plain[getattr(track, label)] in wanted)
