"""Turning a user's file into text."""

import gzip
import io
from pathlib import Path


def read_lines(path: Path) -> list[str]:
    """Return the lines of a file that may be gzipped, in UTF-8, UTF-16 or Windows-1252 and with any line ending."""
    import ftfy

    content = path.read_bytes()
    text, _ = ftfy.guess_bytes(gzip.decompress(content) if path.suffix.lower() == ".gz" else content)
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()
