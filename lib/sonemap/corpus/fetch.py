"""Downloading, checking and unpacking the named corpora."""

import hashlib
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pooch
from tqdm import tqdm

from sonemap.corpus import named
from sonemap.corpus.named import SOURCES, Download
from sonemap.corpus.store import cache_folder
from sonemap.errors import SonemapError

MAX_BYTES = 20 * 10**9  # of one download of unknown size, and of an archive once unpacked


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


class _Progress(tqdm):
    """A progress bar that stops a download as soon as it proves larger than it should be."""

    limit = MAX_BYTES

    def update(self, n: float = 1) -> None:
        if max(self.total or 0, self.n) > self.limit:
            raise OSError(f"it is larger than the {self.limit:,} bytes expected")
        super().update(n)


def _obtain(item: Download, origin: str, downloads: Path) -> Path:
    remote = origin.startswith(("http://", "https://"))
    file = (downloads if remote else Path(origin).expanduser()) / item.name
    if file.exists():
        _verify(file, item, str(file))
        return file
    by_hand = f"To supply it by hand, put {item.name} in {downloads} and run this again, or give its folder with --from"
    if not remote:
        raise SonemapError(f"{file} is not there")
    address = f"{origin.rstrip('/')}/{item.name}"
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads) as scratch:
        try:
            with _Progress(desc=item.name, total=item.size or 1, unit="B", unit_scale=True) as progress:
                progress.limit = item.size or MAX_BYTES
                pooch.HTTPDownloader(progress, chunk_size=1 << 16, timeout=30)(
                    address, str(Path(scratch, item.name)), None
                )
            _verify(Path(scratch, item.name), item, "the file")
        except (OSError, SonemapError) as error:
            raise SonemapError(f"cannot download {address}: {error}.\n{by_hand}") from None
        return Path(scratch, item.name).replace(file)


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
