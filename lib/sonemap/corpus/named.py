"""The named corpora: where each comes from, on what terms, and how its unpacked folder is recognised."""

import csv
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sonemap import data
from sonemap.corpus.collection import Corpus
from sonemap.corpus.shipped import Shipped
from sonemap.corpus.store import Store, cache_folder
from sonemap.corpus.track import Track
from sonemap.errors import SonemapError
from sonemap.io.text import read_lines


@dataclass(frozen=True)
class Download:
    name: str
    size: int | None  # bytes
    checksum: str | None  # "sha256:..." or "git-blob:..."


@dataclass(frozen=True)
class Source:
    citation: str
    licence: str
    address: str
    downloads: tuple[Download, ...]


SOURCES = {
    "emotify": Source(
        "Aljanaki, Wiering and Veltkamp, Studying emotion induced by music through a crowdsourcing game, 2015",
        "its makers ask for a citation and state no licence; Magnatune's MP3s are CC BY-NC-SA 1.0",
        "https://www2.projects.science.uu.nl/memotion/emotifydata/",
        (Download("emotifymusic.zip", 380_462_461, None),),  # each track in it is checked instead
    ),
    "ismirgenre": Source(
        "Mayer, Frank and Rauber, Analytic Comparison of Audio Feature Sets using Self-Organising Maps, 2009",
        "none is stated for these feature files",
        "https://raw.githubusercontent.com/nicolasp9-dev/machine-learning-exo3/"
        "7deb937e5c5ea87a19a105591beccafb813b4705/ISMIRgenre/",
        (
            Download(
                "ISMIRgenre.rh.arff", 804_464, "sha256:e5a6f10bf9db0b8e8c0e06109ba879fa1a03e0d3665f02cf02f08a0e7ac5dadb"
            ),
            Download(
                "ISMIRgenre.ssd.arff",
                2_233_988,
                "sha256:11303e18f54081bfa226b514962a3bced832f8f369263f02bb077f9cd8d18551",
            ),
            Download("ISMIRgenre.rp.arff.gz", None, "git-blob:9594f1ff97ffe8ee43a61d68daeeecbc69e793a6"),
        ),
    ),
    "magnatagatune": Source(
        "Law and von Ahn, Input-agreement: a new mechanism for collecting data using human computation games, 2009",
        "see the data set's page; Magnatune's MP3s are CC BY-NC-SA 1.0",
        "https://mirg.city.ac.uk/datasets/magnatagatune/",
        (
            Download(
                "mp3.zip.001", 1_100_000_000, "sha256:f857fe185968773058cc71662c2ef5d8f2d4b7338e3c122cfd52f82dcb9760b9"
            ),
            Download(
                "mp3.zip.002", 1_100_000_000, "sha256:fc2e1ec441755556ed1398b1808f1b08b6034372f8bc27394510c0c58cdb52ce"
            ),
            Download(
                "mp3.zip.003", 772_769_864, "sha256:83a689824c17e82f6eb81cdbc4e4ca239a4cfc1fb41f1a5c80b861caec90450f"
            ),
            Download(
                "clip_info_final.csv",
                8_608_397,
                "sha256:cb6108a10d3a91f0bfd7d2fbec2382559d15f20c8d28093f14e12162a47a3e78",
            ),
        ),
    ),
    "ismir2004": Source(
        "Cano et al., ISMIR 2004 Audio Description Contest, 2006",
        "CC BY-NC-SA 1.0",
        "https://zenodo.org/record/1302992",
        (),
    ),
}
EMOTIFY_TRACKS, EMOTIFY_FEATURES = data.FOLDER / "emotify-tracks.csv", data.FOLDER / "emotify.npz"
MAGNATAGATUNE_SAMPLE = 500  # as many clips as the level paper took
_CLIP = re.compile(r"(?:.*/)?([0-9a-f]/([^-/]+)-([^-/]*)-\d+-([^/]*)-\d+-\d+\.mp3)")


def folder_of(name: str) -> Path:
    """Return where a named corpus is kept once fetched."""
    return cache_folder() / "corpora" / name


def how_to_get(name: str) -> str:
    if SOURCES[name].downloads:
        return f"run `sonemap fetch {name}`"
    return f"download it from {SOURCES[name].address}, unpack it, and give its folder as the corpus"


def emotify() -> Corpus:
    """List Emotify's excerpts. Their features ship with the package, so the audio need not be there."""
    rows: list[dict] = list(csv.DictReader(EMOTIFY_TRACKS.read_text(encoding="utf-8").splitlines()))
    tracks = []
    for row in rows:  # each excerpt is the end of its file
        start_s, duration_s = float(row.pop("start_s")), float(row.pop("duration_s"))
        tracks.append(Track(start_s=start_s, duration_s=duration_s, length_s=start_s + duration_s, **row))
    has_audio = os.path.isdir(folder_of("emotify"))  # noqa: PTH112 - it never raises
    return Corpus(
        "emotify",
        folder_of("emotify"),
        tracks,
        "Emotify's genres and the files' tags",
        has_audio=has_audio,
        how_to_get_audio="" if has_audio else how_to_get("emotify"),
        store=Store(shipped=Shipped(EMOTIFY_FEATURES)),
    )


def as_magnatagatune(empty: Corpus, stamps: Mapping[str, str]) -> Corpus | None:
    """List the tracks if the folder is MagnaTagATune as unpacked, with or without its clip list."""
    mp3s = [path for path in stamps if path.endswith(".mp3")]
    if not mp3s or not _CLIP.fullmatch(max(mp3s, key=len)):
        return None
    clips = {path: match for path in mp3s if (match := _CLIP.fullmatch(path))}
    if len(clips) <= 0.9 * len(mp3s):
        return None
    labels, labels_from = {}, "MagnaTagATune's file names; it has no genres"
    if name := next((path for path in stamps if path.endswith("clip_info_final.csv")), None):
        rows = csv.DictReader(read_lines(empty.root / name), delimiter="\t")
        if not {"mp3_path", "artist", "album", "title"} <= set(rows.fieldnames or ()):
            raise SonemapError(f"{empty.root / name} is not MagnaTagATune's tab-separated clip list")
        labels = {row["mp3_path"]: (row["artist"], row["album"], row["title"]) for row in rows}
        labels_from = "MagnaTagATune's clip_info_final.csv; it has no genres"
    tracks = []
    for path, match in clips.items():
        artist, album, title = labels.get(match[1]) or (part.replace("_", " ") for part in match.groups()[1:])
        tracks.append(Track(path, "", artist, album, title, sample_key=hashlib.sha256(match[1].encode()).hexdigest()))
    no_bytes = {path: "the file is empty" for path in clips if stamps[path].startswith("0 ")}
    return replace(empty, tracks=tracks, labels_from=labels_from).without(no_bytes)


def as_ismir2004(empty: Corpus, stamps: Mapping[str, str]) -> Corpus | None:
    """List the tracks if the folder is the ISMIR 2004 genre set: the paper's are two of its three splits."""
    ending = "metadata/training/tracklist.csv"
    top = next((path.removesuffix(ending) for path in stamps if path.endswith(ending)), None)
    if top is None or f"{top}metadata/development/tracklist.csv" not in stamps:
        return None
    tracks, absent = [], {}
    for split in ("training", "development"):
        name = f"{top}metadata/{split}/tracklist.csv"
        for number, row in enumerate(filter(None, csv.reader(read_lines(empty.root / name))), 1):
            if len(row) < 6:
                raise SonemapError(f"{empty.root / name}: row {number} has fewer than six columns")
            genre, artist, album, title, _, listed = row[:6]
            path = f"{top}audio/{split}/{listed}"
            if path not in stamps:
                path = f"{top}audio/{split}/" + listed.replace("'", "_")
            if path in stamps:
                tracks.append(Track(path, genre, artist, album, title, 0.0, float("inf")))
            else:
                absent[path] = f"named in row {number} of {name}, but there is no such file"
    labels_from = "the ISMIR 2004 track lists, where the artists of the development half are anonymised"
    tracks.sort(key=lambda track: track.path)
    return replace(empty.without(absent), tracks=tracks, labels_from=labels_from)
