"""WEKA's ARFF format. SciPy's reader refuses text attributes, which is where other programs put track names.

WEKA's classifiers refuse them too, so we write each name as a comment above its row, and read it from there.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sonemap.errors import SonemapError
from sonemap.io import IDENTIFIER, FeatureTable
from sonemap.io.output import number_lines

NAME_COMMENT = "% path: "
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_LIKE_A_NAME = re.compile(r".*[\W_](path|name|file|filename)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Attribute(NamedTuple):
    name: str
    kind: str  # "numeric", "nominal" or "text"


def read_arff(lines: Sequence[str]) -> FeatureTable:
    """Return the numeric attributes, each row's name, its class as the genre, and any artist."""
    start = next((at for at, line in enumerate(lines, 1) if line.strip().lower().startswith("@data")), len(lines))
    attributes = [_attribute(*match.groups()) for line in lines[:start] if (match := _ATTRIBUTE.match(line.strip()))]
    kinds = [attribute.kind for attribute in attributes]
    identifiers = [at for at, attribute in enumerate(attributes) if IDENTIFIER.fullmatch(attribute.name)]
    classes = [at for at, attribute in enumerate(attributes) if attribute.name in ("class", "genre")]
    numeric = [at for at, kind in enumerate(kinds) if kind == "numeric" and at not in identifiers + classes]

    rows, comments = [], []
    texts: dict[int, list[str]] = {at: [] for at in sorted(set(range(len(attributes))) - set(numeric))}
    for number, comment, cells in _rows(lines, start) if numeric else ():
        if len(cells) != len(attributes):
            raise SonemapError(f"line {number} has {len(cells)} values, but there are {len(attributes)} attributes")
        try:
            rows.append(np.array(["nan" if cells[at].strip() == "?" else cells[at] for at in numeric], float))
        except ValueError as error:
            raise SonemapError(f"line {number}: {error}") from None
        comments.append(comment)
        for at, column in texts.items():
            column.append(_unquoted(cells[at]))
    if not rows:
        raise SonemapError("no numeric @attribute, or nothing after @data")

    labels = {attributes[at].name: texts[at] for at in texts if attributes[at].name in ("artist", "album")}
    unclaimed = [at for at in texts if at not in identifiers + classes and attributes[at].name not in labels]
    identifiers += [at for at in unclaimed if _LIKE_A_NAME.fullmatch(attributes[at].name)]
    identifiers.sort(key=lambda at: (attributes[at].name != "path", kinds[at] == "numeric"))
    # Failing a column that is called a name, take one of text, or a nominal one that differs in every row.
    identifiers += [at for at in unclaimed if kinds[at] == "text" or len(set(texts[at])) == len(rows) > 2]
    if classes := classes or [at for at in unclaimed if at not in identifiers]:
        labels["genre"] = texts[classes[-1]]
    names = comments if any(comments) else texts[identifiers.pop(0)] if identifiers else None
    unused = [attributes[at].name for at in identifiers if kinds[at] == "numeric"]
    return FeatureTable(np.array(rows), names, labels, unused)


def arff_lines(relation: str, columns: Sequence[str], table: FeatureTable) -> Iterator[str]:
    """Yield a file with the values, and with the genre as the class if any row has one."""
    genres = table.labels["genre"]
    classes = sorted(set(genres) - {""})
    yield f"@relation {_quoted(relation)}\n\n"
    yield from (f"@attribute {_quoted(column)} numeric\n" for column in columns)
    if classes:
        yield f"@attribute class {{{','.join(map(_quoted, classes))}}}\n"
    yield "\n@data\n"
    for name, row, genre in zip(table.names or (), number_lines(table.values, ","), genres, strict=True):
        label = _quoted(genre) if genre else "?"
        yield f"{NAME_COMMENT}{_quoted(name)}\n"
        yield f"{row},{label}\n" if classes else f"{row}\n"


def _attribute(name: str, kind: str) -> Attribute:
    if kind.lower().startswith(("numeric", "real", "integer")):
        return Attribute(_unquoted(name).lower(), "numeric")
    return Attribute(_unquoted(name).lower(), "nominal" if kind.startswith("{") else "text")


def _rows(lines: Sequence[str], start: int) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each row's line number, the name in the comment above it, and its cells with their quotes."""
    name = ""
    for number, line in enumerate(map(str.strip, lines[start:]), start + 1):
        if line.startswith(NAME_COMMENT):
            name = _unquoted(line.removeprefix(NAME_COMMENT))
        elif line.startswith("{"):
            raise SonemapError("sparse ARFF is not read; convert it with WEKA's SparseToNonSparse filter")
        elif line and not line.startswith("%"):
            yield number, name, _cells(line)
            name = ""


def _cells(line: str) -> list[str]:
    quoted = iter(re.findall(_QUOTED, line))
    bare = re.sub(_QUOTED, "\0", line).partition("%")[0]  # each quoted text is set aside while the row is split
    cells = bare.split(",") if "," in bare else bare.split()
    return [re.sub("\0", lambda _: next(quoted), cell) if "\0" in cell else cell for cell in cells]


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if re.fullmatch(_QUOTED, cell):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell == "?" else cell


def _quoted(text: str) -> str:
    return "'" + re.sub(r"[\\'%]", r"\\\g<0>", text).replace("\n", r"\n").replace("\r", r"\r") + "'"
