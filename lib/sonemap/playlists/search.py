"""Finding the tracks that a user means by a path, some words, an album, an artist or a genre."""

import difflib
import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from sonemap.corpus.collection import Corpus
from sonemap.corpus.labelling import names_in_tag
from sonemap.corpus.opening import open_outside
from sonemap.corpus.track import Track, printable
from sonemap.errors import SonemapError

ALBUM = "album:"
# Letters that have no accent to drop, and punctuation that people leave out or put in.
PLAIN_LETTERS = {"ø": "o", "æ": "ae", "œ": "oe", "ß": "ss", "đ": "d", "ð": "d", "ł": "l", "þ": "th", "ı": "i"}
PLAIN_LETTERS |= dict.fromkeys("'’‘.", "") | dict.fromkeys(',;:"“”()[]–', " ")
_TO_PLAIN = {code: code for code in range(128)} | str.maketrans(PLAIN_LETTERS)  # a letter that is not listed is slow
_DISC = re.compile(r"(^|/|\W+)(cd|dis[ck])\W*\d+[^/]*$", re.IGNORECASE)


def find_tracks(corpus: Corpus, text: str) -> list[Track]:
    """Return the track, or the tracks of the folder or album, that `text` means, even if a sample left them out.

    It is tried as a path in the corpus, a path anywhere, words from an artist and title, and words from an artist and
    album. Text that starts with ``album:`` is only the last.
    """
    tracks = [*corpus.tracks, *corpus.set_aside]
    found = _by_path(corpus, tracks, text)
    if not found and not text.startswith(ALBUM):
        found = _by_title(tracks, text)
    found = found or _by_album(tracks, text.removeprefix(ALBUM))
    if not found:
        raise SonemapError(
            f"{text!r} is not a file or a folder, and no title, artist or album in {corpus.name} has those words"
        )
    # A sample may have left a file out before it was read.
    return [read for track in found for read in ([track] if track.digest else open_outside(corpus.root / track.path))]


def _by_path(corpus: Corpus, tracks: Sequence[Track], text: str) -> list[Track]:
    spellings = [text]
    spellings += [unicodedata.normalize(form, text).replace("\\", "/").removeprefix("./") for form in ("NFC", "NFD")]
    place = Path(os.path.expanduser(text))  # noqa: PTH111 - unlike pathlib, it lets "~words" be
    is_file = os.path.isfile(place)  # noqa: PTH113 - unlike pathlib, it lets text be too long for a name
    is_folder = bool(re.search(r"[/\\]|^[.~]+$", text)) and os.path.isdir(place)  # noqa: PTH112 - likewise
    if is_file or is_folder:
        place = place.parent.resolve() / place.name if is_file else place.resolve()
        if place == corpus.root:
            raise SonemapError(f"{text} is the whole corpus, which leaves nothing to list")
        if place.is_relative_to(corpus.root):
            spellings.append(place.relative_to(corpus.root).as_posix())
    for path in dict.fromkeys(spellings):
        inside = path.rstrip("/") + "/"
        if found := [track for track in tracks if path in (track.path, track.file) or track.path.startswith(inside)]:
            return found
        if path in corpus.skipped:
            raise SonemapError(f"{path} was skipped: {corpus.skipped[path]}")
    return open_outside(place) if is_file or is_folder else []


def _by_title(tracks: Sequence[Track], text: str) -> list[Track]:
    """Words that are in several titles, but are exactly an album's name and no title, mean the album."""
    words = _plain(text).split()
    matches = [track for track in tracks if words and _has_words(track.name, words)]
    exact = [track for track in matches if words in (_plain(track.title).split(), _plain(track.name).split())]
    if len(matches) > 1 and not exact and any(_plain(track.album).split() == words for track in tracks):
        return []
    return _the_one({track.path: [track] for track in exact or matches}, text, "tracks")


def _by_album(tracks: Sequence[Track], text: str) -> list[Track]:
    """An album is the tracks of one name in one folder, or in its folders for each disc."""
    words, albums = _plain(text).split(), dict[str, list[Track]]()
    for track in tracks:
        if track.album:
            folder = _DISC.sub("", track.file.rpartition("/")[0])
            albums.setdefault(f"{folder or '.'}/  ({track.album})", []).append(track)
    matches = {}
    for place, members in albums.items():
        artists = {artist for track in members for artist in track.every("artist")}
        if words and _has_words(" ".join([members[0].album, *artists]), words):
            matches[place] = members
    exact = {place: members for place, members in matches.items() if _plain(members[0].album).split() == words}
    return _the_one(exact or matches, text, "albums")


def _the_one(matches: Mapping[str, list[Track]], text: str, kind: str) -> list[Track]:
    if len(matches) > 1:
        lines = [f"{text!r} matches {len(matches)} {kind}. Add words, or give one of these paths:"]
        for place, (track, *_) in list(matches.items())[:20]:
            lines.append(printable(f"{place}  ({track.name})" if kind == "tracks" else place))
        if len(matches) > 20:
            lines.append(f"and {len(matches) - 20} more")
        raise SonemapError("\n  ".join(lines))
    return next(iter(matches.values()), [])


def _has_words(text: str, words: Sequence[str]) -> bool:
    plain = _plain(text)
    return all(word in plain for word in words)


def _plain(text: str) -> str:
    """Drop letter case, accents and punctuation.

    >>> _plain("Røyksopp – Jimmy’s Café").split()
    ['royksopp', 'jimmys', 'cafe']
    """
    text = text.replace(" – ", " ")  # most names are then plain ASCII, which is quick
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return text.casefold().replace(" - ", " ").translate(_TO_PLAIN)


def labelled(corpus: Corpus, label: str, names: Collection[str]) -> frozenset[str]:
    """Return the paths of the tracks that have any of these artists or genres. A name that none has is a slip."""
    if not names:
        return frozenset()
    tracks = [*corpus.tracks, *corpus.set_aside]
    plain = {value: _plain(value) for value in {value for track in tracks for value in track.every(label) or [""]}}
    known, wanted = set(plain.values()), set(map(_plain, map(str.strip, names)))
    for tag in [name for name in names if _plain(name.strip()) not in known]:  # several, as a tag would join them
        parts = [[name] if _plain(name) in known else name.split("/") for name in names_in_tag(tag)]
        wanted = wanted - {_plain(tag.strip())} | {_plain(name) for part in parts for name in part}
    if unknown := sorted(wanted - known):
        close = difflib.get_close_matches(unknown[0], plain, cutoff=0.4)
        raise SonemapError(
            f"no track has the {label} {unknown[0]!r}" + (f"; the closest are {', '.join(close)}" if close else "")
        )
    return frozenset(t.path for t in tracks if any(plain[value] in wanted for value in t.every(label) or [""]))
