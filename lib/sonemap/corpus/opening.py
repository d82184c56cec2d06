"""From what a user calls a corpus (a name, a folder or a feature file) to a `Corpus`."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sonemap.corpus import analysis, folder, named
from sonemap.corpus.collection import Corpus
from sonemap.corpus.shipped import Shipped
from sonemap.corpus.store import Store, cache_folder
from sonemap.corpus.track import Listing, Track, merge_spellings, sample_indices
from sonemap.errors import SonemapError
from sonemap.features.stored import Feature
from sonemap.paper import plan

FEATURE_SUFFIXES = (".arff", ".vec", ".arff.gz", ".vec.gz")
Needs = Sequence[tuple[int | None, Iterable[Feature]]]  # features, each list for a sample's size or None for all tracks


def open_corpus(
    corpus: str | Path = "emotify",
    *,
    needs: Needs | None = None,
    genre_from_folders: bool = False,
    sample: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    check_size: Callable[[int], None] | None = None,
) -> Corpus:
    """Find a corpus's tracks, analyse those that are new, and leave out those that cannot be used.

    Parameters
    ----------
    corpus : str or Path
        A folder of audio, a feature file or a folder of them, or one of the names emotify, ismirgenre, magnatagatune
        and ismir2004. Write ``./emotify`` for a folder that has such a name.
    needs : list of (sample size or None, features), optional
        What to compute now. The default is `plan.core` for every track. Anything else is computed when asked for.
    genre_from_folders : bool
        Take each track's top folder as its genre.
    sample : int, optional
        Use a seeded sample of this many tracks, or all for 0. The default is all, but 500 for MagnaTagATune.
    jobs, scheduler : optional
        The number of local processes (by default one per core), or the address of a Dask scheduler.
    retry : bool
        Try again the files that earlier runs skipped.
    check_size : callable, optional
        Given the number of tracks before any is read, so that it can refuse at once.

    Examples
    --------
    >>> emotify = open_corpus("emotify")
    >>> emotify, emotify.vectors("rp").shape
    (emotify, 400 tracks, (400, 1440))
    """
    listing = named.emotify() if corpus == "emotify" else _list(corpus, genre_from_folders)
    if not listing.tracks and (files := [path for path in listing.stamps if path.lower().endswith(FEATURE_SUFFIXES)]):
        from sonemap.corpus.feature_files import read_corpus

        supplied = read_corpus(listing.name, listing.root, sorted(files))
        return supplied.sample(sample or len(supplied))

    store = Store(cache_folder() / "store.sqlite", Shipped(listing.shipped) if listing.shipped else None)
    if retry:
        store.forget_failures()
    size = listing.default_sample if sample is None else sample or None
    if check_size:
        check_size(min(size or len(listing.tracks), len(listing.tracks)))
    if all(track.lot for track in listing.tracks):  # the sample can be drawn before any file is read
        total = _keep_sample(listing, size)
        if not listing.shipped:
            analysis.identify(listing, store, jobs=jobs)
    else:
        analysis.identify(listing, store, jobs=jobs)
        total = _keep_sample(listing, size)
    merge_spellings(listing.tracks)
    opened = Corpus(listing.name, listing.tracks, listing.labels_from, listing.root, store, sampled_from=total)
    if opened.has_audio:  # without it, what ships is all there is, and `Corpus.load` says how to get more
        opened = _fill(
            opened, store, [(None, plan.core())] if needs is None else needs, listing.skipped, jobs, scheduler
        )
    if not opened.tracks:
        causes = "".join(f"\n  {path}: {cause}" for path, cause in opened.skipped.items())
        raise SonemapError(f"{listing.root} holds no usable audio and no ARFF or SOMLib files{causes}")
    if listing.use_tags and not any(t.genre or t.artist or t.title for t in opened.tracks):
        return replace(opened, labels_from="file names only: there are no tags")
    return opened


def open_file(path: Path, needs: Sequence[Feature]) -> Corpus:
    """Open one audio file as a corpus of one track."""
    path = path.absolute()
    listing = Listing(
        path.name, path.parent, [Track(path.name)], "tags", True, stamps={path.name: folder.stamp(path.stat())}
    )
    store = Store(cache_folder() / "store.sqlite")
    analysis.identify(listing, store)
    opened = _fill(
        Corpus(path.name, listing.tracks, "tags", path.parent, store), store, [(None, needs)], listing.skipped
    )
    if opened.skipped:
        raise SonemapError(f"{path}: {opened.skipped[path.name]}")
    return opened


def _list(corpus: str | Path, genre_from_folders: bool) -> Listing:
    if isinstance(corpus, str) and corpus in named.SOURCES:
        if not (path := named.folder_of(corpus)).is_dir():
            raise SonemapError(f"{corpus} is not on this computer yet: {named.how_to_get(corpus)}")
    elif not corpus or not (path := Path(corpus).expanduser()).exists():
        raise SonemapError(
            f"there is no folder {os.fspath(corpus)!r}; a corpus is a folder or one of {', '.join(named.SOURCES)}"
        )
    path = path.resolve()
    if not path.is_dir():
        if not path.name.lower().endswith(FEATURE_SUFFIXES):
            raise SonemapError(f"{corpus} is neither a folder nor an ARFF or SOMLib file; for audio, give its folder")
        return Listing(path.name.partition(".")[0] or "features", path.parent, [], "", stamps={path.name: ""})
    stamps, skipped = folder.walk(path)
    found = Listing(path.name or "root", path, [], "", skipped=skipped, stamps=stamps)
    own_labels = any(name.lower() == "tracks.csv" for name in stamps)
    if own_labels or not (named.recognise_ismir2004(found) or named.recognise_magnatagatune(found)):
        folder.list_audio(found, genre_from_folders=genre_from_folders)
    found.tracks.sort(key=lambda track: track.path)
    return found


def _keep_sample(listing: Listing, size: int | None) -> int | None:
    """Cut the listing down, and return its former size if that changed it."""
    total = len(listing.tracks)
    listing.tracks = [listing.tracks[at] for at in sample_indices(listing.tracks, size)]
    return total if len(listing.tracks) < total else None


def _fill(
    corpus: Corpus,
    store: Store,
    needs: Needs,
    skipped: dict[str, str],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Corpus:
    """Analyse until every need is met. A track that drops out of a sample brings another into it, hence the loop."""
    needs = [(size, list(features)) for size, features in needs]
    failed, analysed = store.notes(usable=False), set()
    while True:
        skipped |= {track.path: failed[track.key] for track in corpus.tracks if track.key in failed}
        corpus = replace(corpus, tracks=[track for track in corpus.tracks if track.key not in failed])
        lacks: dict[str, dict[Feature, None]] = {}
        for size, features in needs:
            keys = [corpus.tracks[at].key for at in sample_indices(corpus.tracks, size)]
            for key, missing in store.lacking(keys, list(features)).items():
                lacks.setdefault(key, {}).update(dict.fromkeys(missing))
        if not lacks:
            break
        failed = corpus.compute({key: list(missing) for key, missing in lacks.items()}, jobs=jobs, scheduler=scheduler)
        analysed |= lacks.keys() - failed.keys()
    notes = store.notes(usable=True)
    warnings = {track.path: notes[track.key] for track in corpus.tracks if track.key in notes}
    return replace(corpus, skipped=dict(sorted(skipped.items())), warnings=warnings, n_analysed=len(analysed))
