"""Downloading, checking and unpacking the named corpora."""

import hashlib
import shutil
import sys
import tempfile
import time
import zipfile
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from tqdm import tqdm

from sonemap.corpus import named
from sonemap.corpus.named import SOURCES, Download
from sonemap.corpus.store import cache_folder
from sonemap.errors import SonemapError

MAX_BYTES = 20 * 10**9  # of one download of unknown size, and of an archive once unpacked
RETRIES, RETRY_AFTER_S = 3, 2.0


def fetch(name: str, *, mirror: str | None = None) -> Path:
    """Put a named corpus in the cache and return its folder. `mirror` is an address or folder with the same files."""
    if name not in SOURCES:
        raise SonemapError(f"there is no corpus {name!r} to fetch; choose from emotify, ismirgenre, magnatagatune")
    source, target = SOURCES[name], named.folder_of(name)
    if not source.downloads:
        raise SonemapError(f"{name} has no known checksum, so it is not fetched: {named.how_to_get(name)}")
    megabytes = sum(item.size or 0 for item in source.downloads) / 1e6
    unknown = "".join(f", plus {item.name}" for item in source.downloads if not item.size)
    print(f"{name}: {megabytes:,.0f} MB{unknown}\nLicence: {source.licence}\nCite: {source.citation}", file=sys.stderr)
    if target.exists():
        return target

    downloads = cache_folder() / "downloads" / name
    files = [_obtain(item, mirror or source.address, downloads) for item in source.downloads]
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, name)
        staged.mkdir()
        if parts := [file for file in files if ".zip" in file.name]:
            _unpack(_joined(parts, Path(scratch)), staged, name)
        for file in set(files) - set(parts):
            shutil.copyfile(file, staged / file.name)
        staged.rename(target)
    if downloads.exists():
        print(f"The files in {downloads} are no longer needed.", file=sys.stderr)
    return target


def _obtain(item: Download, origin: str, downloads: Path) -> Path:
    remote = origin.startswith(("http://", "https://"))
    file = (downloads if remote else Path(origin).expanduser()) / item.name
    if file.exists():
        _verify(file, item, str(file))
        return file
    by_hand = f"To supply it by hand, put {item.name} in {downloads} and run this again, or give its folder with --from"
    if not remote:
        raise SonemapError(f"{file} is not there")
    address, part = f"{origin.rstrip('/')}/{item.name}", downloads / f"{item.name}.part"
    downloads.mkdir(parents=True, exist_ok=True)
    try:
        _download(address, part, item)
        _verify(part, item, "the file")
    except SonemapError as error:
        part.unlink(missing_ok=True)
        raise SonemapError(f"cannot download {address}: {error}.\n{by_hand}") from None
    except OSError as error:
        raise SonemapError(f"cannot download {address}: {error}.\nRun this again to resume. {by_hand}") from None
    return part.replace(file)


def _download(address: str, part: Path, item: Download) -> None:
    """Add to `part` until it is whole. A lost connection is tried again, unless it keeps bringing nothing new."""
    most, fruitless = -1, 0
    while True:
        try:
            return _download_the_rest(address, part, item)
        except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
            held = part.stat().st_size if part.exists() else 0
            most, fruitless = max(most, held), 0 if held > most else fruitless + 1
            if fruitless == RETRIES:
                raise
            time.sleep(RETRY_AFTER_S * fruitless)


def _download_the_rest(address: str, part: Path, item: Download) -> None:
    held, limit = part.stat().st_size if part.exists() else 0, item.size or MAX_BYTES
    headers = {"Range": f"bytes={held}-", "Accept-Encoding": "identity"}
    with requests.get(address, headers=headers, stream=True, timeout=30) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # there is no more
            return
        if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise requests.ConnectionError(f"the server answered {response.status_code}")
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        progress = tqdm(desc=item.name, total=item.size, initial=held if resumed else 0, unit="B", unit_scale=True)
        with progress, part.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_content(1 << 16):
                if file.tell() + len(chunk) > limit:
                    raise SonemapError(f"it is larger than the {limit:,} bytes expected")
                progress.update(file.write(chunk))
            if file.tell() < (item.size or 0) and "Content-Length" not in response.headers:
                raise requests.ConnectionError("the connection closed early")


def _verify(file: Path, item: Download, called: str) -> None:
    size = file.stat().st_size
    if item.size not in (None, size):
        raise SonemapError(f"{called} has {size:,} bytes, not {item.size:,}")
    if item.checksum:
        kind, expected = item.checksum.split(":")
        if kind == "git-blob":
            found = hashlib.sha1(b"blob %d\0" % size + file.read_bytes()).hexdigest()
        else:
            found = pooch.file_hash(str(file), kind)
        if found != expected:
            raise SonemapError(f"{called} has the wrong checksum")


def _joined(parts: list[Path], scratch: Path) -> Path:
    if len(parts) == 1:
        return parts[0]
    with (scratch / "joined.zip").open("wb") as whole:
        for part in parts:
            with part.open("rb") as content:
                shutil.copyfileobj(content, whole)
    return scratch / "joined.zip"


def _unpack(file: Path, staged: Path, name: str) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if (size := sum(member.file_size for member in members)) > MAX_BYTES:
                raise SonemapError(
                    f"{file.name} unpacks to {size / 1e9:.0f} GB, and the limit is {MAX_BYTES / 1e9:.0f} GB"
                )
            if name != "emotify":
                archive.extractall(staged, tqdm(members, "Unpacking", unit=" files"))
                return
            by_path = {"/".join(member.filename.split("/")[-2:]): member for member in members}
            for track in tqdm(named.emotify().tracks, "Unpacking", unit=" files"):
                content = archive.read(by_path[track.path]) if track.path in by_path else b""
                if hashlib.sha256(content).hexdigest() != track.digest:
                    raise SonemapError(f"{track.path} is missing from {file}, or has the wrong checksum")
                (staged / track.path).parent.mkdir(exist_ok=True)
                (staged / track.path).write_bytes(content)
    except zipfile.BadZipFile as error:
        raise SonemapError(f"cannot unpack {file}: {error}") from None
