"""Values for a whole collection, kept beside the store because they are slow to work out again."""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from sonemap.corpus.store import Store
from sonemap.io.output import replacing

N_KEPT = 6


def kept(store: Store, depends_on: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Return an array, flat and in single precision: from last time, if all that it `depends_on` is the same.

    Only the last few are kept. A damaged file, or a folder that cannot be written, costs only the time to compute.
    """
    path = Path(f"{store.path}-kept", hashlib.sha256(depends_on.encode()).hexdigest()[:32])
    with suppress(OSError):
        content = np.fromfile(path, np.uint8)
        if content[-4:].tobytes() == _checksum(content[:-4].data):
            return content[:-4].view("<f4")
    values = np.ravel(compute().astype("<f4", copy=False))
    with suppress(OSError):
        with replacing(path, binary=True) as file:
            file.writelines([values.data, _checksum(values.data)])
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-N_KEPT]:
            old.unlink()
    return values


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4)  # from 1, so that zeros alone do not pass
