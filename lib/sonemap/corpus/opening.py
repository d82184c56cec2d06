"""From what a user calls a corpus (a name, a folder or a feature file) to a `Corpus`."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sonemap.corpus import folder, named
from sonemap.corpus.collection import Corpus
from sonemap.corpus.feature_files import read_corpus
from sonemap.corpus.identifying import identified
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.features.feature import Feature
from sonemap.features.table import usual_features
from sonemap.io.feature_files import suffix_of


class Found(NamedTuple):
    corpus: Corpus  # with the tracks that a source names
    stamps: Mapping[str, str] = {}  # of its files, if they have yet to be read
    use_tags: bool = False  # a published corpus has labels of its own
    usual_sample: int | None = None


def open_corpus(
    corpus: str | Path = "emotify",
    *,
    features: Mapping[str, str | Path] | None = None,
    genre_from_folders: bool = False,
    sample: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    needs: Iterable[Feature] | None = None,
    on_samples: Mapping[int, Iterable[Feature]] | None = None,
    check_size: Callable[[int], None] | None = None,
) -> Corpus:
    """Find a corpus's tracks, analyse those that are new, and leave out those that cannot be used.

    Parameters
    ----------
    corpus : str or Path
        A folder of audio, a feature file or a folder of them, or one of the names emotify, ismirgenre, magnatagatune
        and ismir2004. Write ``./emotify`` for a folder that has such a name.
    features : mapping, optional
        Feature files of your own, by name, for `Corpus.with_features`.
    genre_from_folders : bool
        Take each track's top folder as its genre.
    sample : int, optional
        Use a seeded sample of this many tracks, or all for 0. The default is all, but 500 for MagnaTagATune.
    jobs, scheduler : optional
        The number of local processes (by default one per core), or the address of a Dask scheduler.
    retry : bool
        Try again the files that earlier runs skipped.
    needs, on_samples : optional
        What `Corpus.prepare` is to compute now: by default the built-in sets. Anything else is computed when asked for.
    check_size : callable, optional
        Given the number of tracks before any is read, so that it can refuse at once.

    Returns
    -------
    Corpus

    Examples
    --------
    >>> emotify = open_corpus("emotify")
    >>> emotify, emotify.vectors("rp").shape
    (emotify, 400 tracks, (400, 1440))
    """
    for name, value, least in (("sample", sample, 0), ("jobs", jobs, 1)):
        if value is not None and (not isinstance(value, int) or value < least):
            raise SonemapError(f"{name} must be a whole number from {least} up, not {value!r}")
    if features is not None and not isinstance(features, Mapping):
        raise SonemapError('features must give each file a name, as in features={"mine": "mine.npz"}')
    opened, stamps, use_tags, usual_sample = _find(corpus, genre_from_folders)
    opened = replace(opened, jobs=jobs, scheduler=scheduler)
    size = (usual_sample if sample is None else sample) or sys.maxsize
    if check_size:
        check_size(min(size, len(opened)))
    if retry:
        opened.store.forget_failures()
    if all(track.sample_key for track in opened.tracks):  # the sample can be drawn before any file is read
        opened = opened.sample(size)
    opened = identified(opened, stamps, use_tags).sample(size)
    if features and opened.tracks:
        for name, file in features.items():
            opened = opened.with_features(name, file)
    if opened.has_audio:  # without it, what ships is all there is, and `Corpus.load` says how to get more
        opened = opened.prepare(usual_features() if needs is None else needs, on_samples)
    if not opened.tracks:
        causes = "".join(f"\n  {path}: {cause}" for path, cause in opened.skipped.items())
        raise SonemapError(f"{opened.root} holds no usable audio and no feature files{causes}")
    return opened


def open_outside(path: Path) -> list[Track]:
    """Return the tracks of an audio file, a cue sheet or a folder outside any corpus, with absolute paths."""
    path = path.absolute()
    root, is_sheet = path if path.is_dir() else path.parent, folder.is_cue_sheet(path.name)
    if path.is_dir():
        stamps, _ = folder.walk(path)
    else:
        beside = [file for file in root.iterdir() if folder.is_cue_sheet(file.name) or folder.is_audio(file.name)]
        stamps = {file.name: folder.stamp(file, file.stat()) for file in [path, *beside] if file.is_file()}
    files = list(filter(folder.is_audio, stamps)) if path.is_dir() or is_sheet else [path.name]
    alone = identified(Corpus(path.name, root, list(map(Track, files)), "tags"), stamps, use_tags=True)
    tracks = [track for track in alone.tracks if not is_sheet or track.path.startswith(f"{path.name}/")]
    if not tracks:
        raise SonemapError(f"{path}: {alone.skipped.get(path.name, 'holds no usable audio')}")
    return [
        replace(track, path=str(root / track.path), cue=track.cue and track.cue._replace(file=str(root / track.file)))
        for track in tracks
    ]


def _find(corpus: str | Path, genre_from_folders: bool) -> Found:
    if corpus == "emotify":
        return Found(named.emotify())
    if isinstance(corpus, str) and corpus in named.SOURCES:
        path = named.folder_of(corpus)
        if not path.is_dir():
            raise SonemapError(f"{corpus} is not on this computer yet: {named.how_to_get(corpus)}")
    elif isinstance(corpus, str | os.PathLike) and corpus and Path(corpus).expanduser().exists():
        path = Path(corpus).expanduser()
    else:
        raise SonemapError(f"there is no folder '{corpus}'; a corpus is a folder or one of {', '.join(named.SOURCES)}")
    path = path.resolve()
    if not path.is_dir():
        if folder.is_audio(path.name):
            raise SonemapError(f"{corpus} is one audio file, and a corpus is a folder of them")
        return Found(read_corpus(path.name.partition(".")[0] or "features", path.parent, [path.name]))

    stamps, skipped = folder.walk(path)
    empty = Corpus(path.name or "root", path, [], "", skipped=skipped)
    if not folder.labels_file(stamps):
        if ismir2004 := named.as_ismir2004(empty, stamps):
            return Found(ismir2004, stamps)
        if magnatagatune := named.as_magnatagatune(empty, stamps):
            return Found(magnatagatune, stamps, usual_sample=named.MAGNATAGATUNE_SAMPLE)
    if not any(map(folder.is_audio, stamps)) and _feature_files(stamps):
        return Found(read_corpus(empty.name, path, _feature_files(stamps)))
    return Found(folder.as_audio_folder(empty, stamps, genre_from_folders=genre_from_folders), stamps, use_tags=True)


def _feature_files(paths: Iterable[str]) -> list[str]:
    """Any table may be called .csv, so those and .npz files count only where there are no ARFF or SOMLib files."""
    paths = sorted(path for path in paths if path.lower() != "tracks.csv")
    certain = [path for path in paths if suffix_of(path) in (".arff", ".vec")]
    return certain or [path for path in paths if suffix_of(path) in (".npz", ".csv", ".npy")]
