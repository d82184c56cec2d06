"""Tags, as a player shows them. Mutagen reads them; FFmpeg fills in for containers that it lacks, such as Matroska."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import mutagen
from mutagen import aiff, apev2, asf, dsdiff, dsf, flac, id3, mp4, oggflac, oggopus, oggspeex, oggvorbis, wave

from sonemap.io import LABELS, SEPARATOR, stream

Tags = dict[str, list[str]]  # by the lower-case name that a Vorbis comment would have

_CONTAINERS: dict[str, Any] = {
    "aiff": aiff.AIFF,
    "asf": asf.ASF,
    "dsf": dsf.DSF,
    "flac": flac.FLAC,
    "iff": dsdiff.DSDIFF,
    "mov": mp4.MP4,
    "ogg": partial(mutagen.File, options=[oggvorbis.OggVorbis, oggopus.OggOpus, oggflac.OggFLAC, oggspeex.OggSpeex]),
    "wav": wave.WAVE,
}
_OTHER_NAMES = {
    "genre": ("tcon", "©gen", "wm/genre"),
    "artist": ("tpe1", "©art"),
    "albumartist": ("tpe2", "aart", "wm/albumartist", "album artist", "album_artist"),
    "album": ("talb", "©alb", "wm/albumtitle"),
    "title": ("tit2", "©nam"),
}
_NAMES = {other: name for name, others in _OTHER_NAMES.items() for other in others}
# What rippers write when they do not know, and text that did not survive decoding.
_NO_LABEL = re.compile(
    r"^(|\W?unknown\W?|unknown (artist|album|genre|title)|various artists)$|[\ufffd\ud800-\udfff]", re.I
)
R128_TO_REPLAYGAIN_DB = 5  # Opus aims at -23 LUFS, and ReplayGain at -18


def read_tags(path: Path) -> Tags:
    """Return a file's tags. Each comes from the container's own, or else ID3v2, APEv2 and ID3v1 in that order."""
    with stream.opened(path) as (container, first):
        own = _CONTAINERS.get(container.format.name.partition(",")[0])
        last_resort = {**first.metadata, **container.metadata}
        last_resort.setdefault("artist", last_resort.get("author", ""))  # as AIFF calls it
    readers: list[Any] = [partial(id3.ID3, load_v1=False), apev2.APEv2, id3.ID3]
    found = []
    for reader in [own, *readers] if own else readers:
        with path.open("rb") as file, suppress(Exception):  # a broken tag, or none, never blocks decoding
            tags = reader(file)
            found.append(dict(_texts(getattr(tags, "tags", tags))))
    found.append(dict(_texts({name: _as_latin_1(text) for name, text in last_resort.items()})))
    return {name: values for tags in reversed(found) for name, values in without_placeholders(tags).items()}


def without_placeholders(tags: Tags) -> Tags:
    """Drop what says nothing, such as "Unknown Artist", so that it hides no other tag."""
    return {name: values for name, values in tags.items() if name not in LABELS or _known(values)}


def labels(tags: Tags) -> dict[str, str]:
    """Return each of `LABELS`, with several values joined by `SEPARATOR`, and an empty string for none.

    >>> labels({"artist": ["Unknown Artist"], "albumartist": ["Trio"], "genre": ["Pop", "Jazz"]})
    {'genre': 'Pop; Jazz', 'artist': 'Trio', 'album': '', 'title': ''}
    """
    found = {name: _known(tags.get(name, [])) for name in LABELS}
    credited = _known(tags.get("artists", []))  # some taggers keep "A & B" as the artist, and list the two here
    if credited != found["artist"] and len(credited) == 1:  # ID3v2.3 joins them with a slash
        credited = credited[0].split("/")
    found["artist"] = credited if len(credited) > 1 else found["artist"] or _known(tags.get("albumartist", []))
    return {name: SEPARATOR.join(values) for name, values in found.items()}


def replaygain_db(tags: Tags) -> float | None:
    """Return the gain that a player applies: the track's, or else the album's, but never so much that it would clip.

    >>> replaygain_db({"replaygain_track_gain": ["+9.00 dB"], "replaygain_track_peak": ["1.0"]})
    0.0
    """
    for scope in ("track", "album"):
        gain, peak = (_number(tags, f"replaygain_{scope}_{name}") for name in ("gain", "peak"))
        if (r128 := _number(tags, f"r128_{scope}_gain")) is not None:
            return r128 / 256 + R128_TO_REPLAYGAIN_DB
        if gain is not None:
            return min(gain, 20 * math.log10(1 / peak)) if peak and peak > 0 else gain
    return None


def _texts(tags: Any) -> Iterator[tuple[str, list[str]]]:
    """Yield each tag that holds text, by its common name."""
    for key, value in tags.items():
        name = key.lower().rpartition(":")[2]  # a tag of the user's own is TXXX:name or ----:owner:name
        if ":" in key and name in LABELS:
            continue
        if isinstance(value, id3.RVA2):
            name, value = f"replaygain_{name or 'track'}_gain", f"{value.gain:.2f}"  # type: ignore[attr-defined]
        elif isinstance(value, id3.TCON):
            value = value.genres
        elif isinstance(value, id3.TextFrame | apev2.APETextValue):
            value = list(value)
        values = value if isinstance(value, list) else [value]
        texts = [text for text in map(_text, values) if text.strip()]
        if texts:
            yield "artist" if key == "Author" and isinstance(tags, asf.ASFTags) else _NAMES.get(name, name), texts


def _text(value: Any) -> str:
    if isinstance(value, mp4.MP4FreeForm):
        return value.decode("utf-8", "replace")
    return str(value) if isinstance(value, str | asf.ASFUnicodeAttribute) else ""


def _as_latin_1(text: str) -> str:
    """WAV and AIFF name no encoding. PyAV escapes the bytes that are not UTF-8, and players take those for Latin-1."""
    escaped = re.search(r"[\udc80-\udcff]", text)
    return text.encode("utf-8", "surrogateescape").decode("cp1252", "replace") if escaped else text


def _known(values: Iterable[str]) -> list[str]:
    cleaned = (unicodedata.normalize("NFC", " ".join(value.split())) for value in values)
    return list(dict.fromkeys(value for value in cleaned if not _NO_LABEL.search(value)))


def _number(tags: Mapping[str, list[str]], name: str) -> float | None:
    number = re.match(r"\s*[+-]?\d{1,6}([.,]\d+)?", tags.get(name, [""])[0])
    return float(number[0].replace(",", ".")) if number else None
