"""An audio file without the tags that taggers put around it, which FFmpeg would take for junk or for audio."""

import os
from typing import BinaryIO

_ID3V1_SIZE, _ID3V2_HEADER_SIZE, _APE_FOOTER_SIZE = 128, 10, 32


class Untagged:
    """Reads as the bytes after any leading ID3v2 tags, and before any trailing ID3 and APEv2 tags."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.name = file, file.name
        self._start, self._end = 0, file.seek(0, os.SEEK_END)
        self.has_trailing_tag = False  # other than ID3v1, which FFmpeg passes over by itself
        while (header := self._bytes(self._start, _ID3V2_HEADER_SIZE)).startswith((b"ID3\2", b"ID3\3", b"ID3\4")):
            self._start += _id3v2_size(header)
        while 0 < (size := self._last_tag_size()) <= self.size:
            self._end -= size
            self.has_trailing_tag |= size != _ID3V1_SIZE
        self.seek(0)

    @property
    def size(self) -> int:
        return self._end - self._start

    def read(self, size: int) -> bytes:
        return self._file.read(max(min(size, self.size - self.tell()), 0))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self.tell(), os.SEEK_END: self.size}[whence]
        return self._file.seek(self._start + max(origin + offset, 0)) - self._start

    def tell(self) -> int:
        return self._file.tell() - self._start

    def _last_tag_size(self) -> int:
        tail = self._bytes(max(self._end - _ID3V1_SIZE, 0), min(self._end, _ID3V1_SIZE))
        ape, id3v2 = tail[-_APE_FOOTER_SIZE:], tail[-_ID3V2_HEADER_SIZE:]
        if ape.startswith(b"APETAGEX") and len(ape) == _APE_FOOTER_SIZE:
            has_header = ape[23] & 0x80
            return int.from_bytes(ape[12:16], "little") + (_APE_FOOTER_SIZE if has_header else 0)
        if id3v2.startswith(b"3DI\4"):
            return _id3v2_size(id3v2)
        return _ID3V1_SIZE if tail.startswith(b"TAG") else 0

    def _bytes(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


def _id3v2_size(header: bytes) -> int:
    """The header ends with the size of what follows it, seven bits to a byte. A flag tells of a footer too."""
    size = 0
    for byte in header[6:]:
        size = size << 7 | byte & 0x7F
    has_footer = int.from_bytes(header[5:6]) & 0x10
    return size + _ID3V2_HEADER_SIZE * (2 if has_footer else 1)
