"""A folder of results, and its record of where each came from.

A folder holds one *kind* of run: one corpus, opened with the same options, and one value for each parameter. A run
replaces only files that the same kind of run wrote, and a conclusion is drawn only from results that belong together.
"""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import sonemap
from sonemap.corpus.collection import Corpus
from sonemap.errors import SonemapError
from sonemap.io.output import replacing

MANIFEST = "outputs.json"
UNRECORDED = "from-1.0.0"  # that release did not record what its results came from, so no run may replace them


@dataclass(frozen=True)
class Origin:
    corpus: str
    place: str  # a digest of where the corpus is and of its feature files, which stays the same as its audio grows
    contents: str  # a digest of its tracks, labels and own features, which stays the same as it moves
    options: dict[str, Any]
    parameters: dict[str, Any]
    version: str

    @classmethod
    def of(cls, corpus: Corpus, options: Mapping[str, Any]) -> "Origin":
        own = [name for name, row in corpus.sets.items() if row.feature.own and not row.feature.compute]
        supplied = [(name, hashlib.sha256(corpus.vectors(name).tobytes()).hexdigest()) for name in own]
        contents = _digest([(track.key, track.genre, track.artist) for track in corpus.tracks], supplied)
        chosen: dict[str, Any] = {"features": sorted(options["features"])} if options.get("features") else {}
        if options.get("genre_from_folders"):
            chosen["genre_from_folders"] = True
        if options.get("sample") is not None:
            chosen["sample"] = options["sample"]
        place = "shipped" if corpus.store.shipped else _digest(corpus.name, os.fspath(corpus.root))
        if supplied:
            place = _digest(place, supplied)
        return cls(str(corpus), place, contents, chosen, {}, sonemap.__version__)

    def with_parameters(self, parameters: Mapping[str, Any]) -> "Origin":
        return replace(self, parameters=json.loads(json.dumps(parameters, default=str)))  # as they will read back

    def differences(self, other: "Origin") -> dict[str, Any]:
        """Return what makes this another kind of run than `other`, with this one's values."""
        found = {name: value for name, value in self.parameters.items() if other.parameters.get(name, value) != value}
        for name in sorted(self.options.keys() | other.options.keys()):
            if self.options.get(name) != other.options.get(name):
                found[name] = self.options.get(name)
        if self.place != other.place and self.contents != other.contents:
            found["corpus"] = self.place[:6]
        return found


class Results:
    """The files in a folder that each notebook wrote, with their origin."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, list[str]] = {}
        self.origins: dict[str, Origin] = {}
        if not (folder / MANIFEST).exists():
            return
        try:
            for notebook, record in json.loads((folder / MANIFEST).read_bytes()).items():
                if isinstance(record, list):  # release 1.0.0 listed the files, and not their origin
                    self.files[notebook] = [*record, f"notebooks/{notebook}.ipynb"]
                else:
                    self.files[notebook], self.origins[notebook] = record.pop("files"), Origin(**record)
            if not all(re.fullmatch(r"(notebooks/)?\w[\w.-]*", name) for name in self.all_files()):
                raise ValueError
        except (ValueError, TypeError, AttributeError, KeyError):
            raise SonemapError(f"{folder / MANIFEST} is not sonemap's record: choose another folder") from None

    def all_files(self) -> set[str]:
        return {name for names in self.files.values() for name in names}

    def differences(self, origins: Iterable[Origin]) -> dict[str, Any]:
        """Return what keeps a run out of this folder."""
        found: dict[str, Any] = {}
        for origin in origins:
            for earlier in self.origins.values():
                found |= origin.differences(earlier)
        return found

    def check_same_kind(self, origins: Iterable[Origin]) -> None:
        if differences := self.differences(origins):
            raise SonemapError(
                f"{self.folder} holds a run with another {' and '.join(differences)}: choose another --out"
            )

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to replace a file that sonemap did not write here."""
        for name in sorted(set(names) - self.all_files()):
            if os.path.lexists(self.folder / name):
                raise SonemapError(f"{self.folder / name} is not a result of sonemap's: move it, or use another folder")

    def record(self, notebook: str, origin: Origin, names: Iterable[str]) -> None:
        """Note what a notebook has written, and remove what it wrote before but no longer does."""
        self._set_aside_unrecorded()
        earlier = set(self.files.get(notebook, ()))
        self.files[notebook], self.origins[notebook] = sorted(set(names)), origin
        self._save(earlier)

    def forget(self, notebook: str) -> None:
        del self.origins[notebook]
        self._save(self.files.pop(notebook))

    def check_belong_together(self, notebooks: Iterable[str], origin: Origin) -> dict[str, Any]:
        """Refuse results that are missing, or of another corpus or version. Return the parameters that they share."""
        parameters: dict[str, Any] = {}
        for number in sorted(notebooks):
            found = [known for notebook, known in self.origins.items() if notebook.startswith(number)]
            if not found:
                raise SonemapError(f"there are no results of notebook {number} to judge from: run all the notebooks")
            if (found[0].contents, found[0].version) != (origin.contents, origin.version):
                raise SonemapError(
                    f"notebook {number} was run on other tracks or by another version ({found[0].corpus}; sonemap "
                    f"{found[0].version}): run all the notebooks again"
                )
            parameters |= found[0].parameters
        return parameters

    def _set_aside_unrecorded(self) -> None:
        names = {name for notebook in self.files.keys() - self.origins.keys() for name in self.files[notebook]}
        names = {name for name in names if (self.folder / name).exists()}
        self.check_free(f"{UNRECORDED}/{name}" for name in names)
        for name in names:
            (self.folder / UNRECORDED / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).rename(self.folder / UNRECORDED / name)
        if names:
            print(f"The results from sonemap 1.0.0 are now in {self.folder / UNRECORDED}", file=sys.stderr)
        self.files = {notebook: self.files[notebook] for notebook in self.origins}

    def _save(self, earlier: Iterable[str]) -> None:
        for name in set(earlier) - self.all_files():
            (self.folder / name).unlink(missing_ok=True)
        records = {
            notebook: asdict(origin) | {"files": self.files[notebook]} for notebook, origin in self.origins.items()
        }
        with replacing(self.folder / MANIFEST) as file:
            file.write(json.dumps(records, indent=1, sort_keys=True) + "\n")


def folder_for(usual: Path, origins: Iterable[Origin], changed: Mapping[str, Any] = {}) -> Results:
    """Return the usual folder, or one beside it that is named for what is `changed` and for what keeps the run out."""
    origins, named_for = list(origins), dict(changed)
    for attempt in range(1, 1000):
        words = [re.sub(r"[^\w.+]+", "-", f"{name} {value}").strip("-")[:40] for name, value in named_for.items()]
        results = Results(usual.with_name("-".join([usual.name, *words])))
        differences = results.differences(origins)
        if not differences:
            return results
        named_for |= differences if differences.keys() - named_for.keys() else {"run": attempt}
    raise SonemapError(f"every folder beside {usual} holds another kind of run")


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
