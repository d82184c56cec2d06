"""The ``sonemap`` command. Each command imports what it needs as it runs, so that ``--help`` is instant."""

from __future__ import annotations

import gc
import io
import itertools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import sonemap
from sonemap.errors import SonemapError

if TYPE_CHECKING:
    from sonemap.corpus.collection import Corpus

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PIPE = Path("-")
LEVEL = click.option(
    "--level",
    type=click.FloatRange(30, 120),
    default=80,
    show_default=True,
    metavar="DB",
    help="Peak level in dB SPL; the average is 10 to 20 dB lower. 40 is barely audible, 60 a quiet evening, "
    "80 normal listening at home, 100 a party, 120 a club or a rock concert.",
)
METHOD = click.option(
    "--method",
    default="best",
    show_default=True,
    metavar="NAME",
    help="best makes the better playlists; paper is the divergence as published. A feature set's name gives the cosine "
    "between its vectors, and best+NAME blends that with best.",
)


def corpus_options(default: str | None = None) -> Decorator:
    options = [
        click.argument("corpus", default=default) if default else click.argument("corpus"),
        click.option(
            "--features",
            multiple=True,
            metavar="NAME=FILE",
            callback=_named_files,
            help="Add a feature set of your own, from a .npz, .csv, .arff or .vec file. May be repeated.",
        ),
        click.option("--genre-from-folders", is_flag=True, help="Take each track's top folder as its genre."),
        click.option(
            "--sample",
            type=click.IntRange(0),
            metavar="N",
            help="Use a seeded sample of N tracks, or 0 for all. [default: all, but 500 of MagnaTagATune]",
        ),
        click.option("--jobs", type=click.IntRange(1, 512), metavar="N", help="Processes. [default: one per core]"),
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _named_files(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    files: dict[str, str] = {}
    for value in values:
        name, _, file = value.partition("=")
        if not file or name in files:
            raise click.BadParameter(f"write NAME=FILE, with a new name each time, such as mine=mine.npz; not {value}")
        files[name] = file
    return files


def out_option(*suffixes: str, required: bool = True, or_pipe: str = "") -> Decorator:
    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if or_pipe and path == PIPE:
            return path
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"the name must end in {' or '.join(suffixes)}")
        if path and path.name.lower() == "tracks.csv":
            raise click.BadParameter("tracks.csv is where a folder's labels are kept; choose another name")
        return path and path.expanduser()

    kind = click.Path(dir_okay=False, path_type=Path)
    meaning = f"A {' or '.join(suffixes)} file." + (f" Or -, to print {or_pipe}." if or_pipe else "")
    return click.option("--out", type=kind, required=required, callback=check, help=meaning)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(sonemap.__version__)
def cli() -> None:
    """Reproduce two papers on music similarity, and run them on your own music.

    A CORPUS is a folder of audio, a folder of feature files, or a name: emotify (which needs no
    download), ismirgenre, magnatagatune or ismir2004. Features are kept in a store, which SONEMAP_CACHE moves.
    """


@cli.command()
@corpus_options(default="emotify")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="[default: figures/<corpus>, or beside it for another kind of run]",
)
@click.option(
    "-p", "parameters", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter of the notebooks."
)
@click.option(
    "--only", multiple=True, metavar="NUMBER", help="Run only this notebook, such as 04 or verdicts. May be repeated."
)
def figures(out: Path | None, parameters: tuple[tuple[str, str], ...], only: tuple[str, ...], **source: Any) -> None:
    """Run the notebooks: every figure and table, a report and the explorer page."""
    from sonemap.paper import plan, runner, selection

    notebooks = selection.choose(only, dict(parameters))
    corpus = sonemap.open_corpus(needs=plan.core(), on_samples=plan.on_samples(), **source)
    folder = runner.run(notebooks, corpus, source, out and out.expanduser(), whole=not only)
    _report(corpus, every_file=True)
    click.echo(folder if only else f"{folder / 'report.html'}\n{folder / 'explorer.html'}")


@cli.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def notebooks(folder: Path) -> None:
    """Copy the notebooks to a folder, to read, change and run them in JupyterLab."""
    from sonemap.paper.selection import copy_notebooks

    copy_notebooks(folder.expanduser())
    click.echo(folder)


@cli.command()
@corpus_options()
@click.option("--scheduler", metavar="ADDRESS", help="Analyse on a Dask cluster whose workers see the same paths.")
@click.option("--retry", is_flag=True, help="Try again the files that earlier runs skipped.")
def analyse(**source: Any) -> None:
    """Compute the features of new and changed tracks."""
    from sonemap.paper import plan

    _report(sonemap.open_corpus(needs=plan.core(), **source), every_file=True)


@cli.command()
@corpus_options()
@click.option(
    "--set", "name", required=True, metavar="NAME", help="rp, ssd, rh, marsyas, chroma, ascc, mfcc, or your own."
)
@out_option(".csv", ".npz", ".arff", ".vec")
def features(name: str, out: Path, **source: Any) -> None:
    """Write one feature set for every track."""
    corpus = sonemap.open_corpus(needs=[], **source)
    if name in corpus.sets:
        corpus = corpus.prepare([corpus.sets[name].feature])
    sonemap.write_features(corpus, name, out)
    _report(corpus)


@cli.command()
@corpus_options()
@LEVEL
@METHOD
@out_option(".csv")
def distances(level: float, method: str, out: Path, **source: Any) -> None:
    """Write the distance between every two tracks, which is what playlists rank by."""
    from sonemap.playlists import export, recommender
    from sonemap.similarity.distances import check_matrix_size

    corpus = sonemap.open_corpus(needs=recommender.needs(level, method), check_size=check_matrix_size, **source)
    export.write_distances(recommender.Recommender(corpus).distances(level, method), corpus, out)
    _report(corpus)


@cli.command()
@corpus_options()
@click.option(
    "--seed",
    "seeds",
    multiple=True,
    required=True,
    metavar="TRACK",
    help="A path, any audio file or folder, or words from the artist and the title or album. May be repeated.",
)
@LEVEL
@click.option("-n", type=click.IntRange(1, 1000), metavar="N", help="Songs, besides the seeds. [default: 10]")
@click.option("--minutes", type=float, metavar="M", help="List songs that last this long in all.")
@METHOD
@click.option("--to", metavar="TRACK", help="Lead from the seed to this track, and list both.")
@click.option(
    "--per-artist",
    type=click.IntRange(0),
    default=2,
    show_default=True,
    metavar="N",
    help="Most songs by one artist; 0 for no cap.",
)
@click.option("--exclude-artist", "exclude_artists", multiple=True, metavar="NAME", help="May be repeated.")
@click.option("--exclude-genre", "exclude_genres", multiple=True, metavar="NAME", help="May be repeated.")
@click.option("--with-seeds", is_flag=True, help="List the seeds too.")
@click.option("--smooth", is_flag=True, help="Order for small steps in loudness and dynamic range.")
@click.option("--replaygain", is_flag=True, help="Give and order loudness for a player that obeys ReplayGain tags.")
@out_option(".m3u8", ".m3u", ".csv", required=False, or_pipe="one location to a line, as `mpc add` reads them")
@click.option(
    "--player",
    type=click.Choice(["vlc", "mpv", "mpd"], case_sensitive=False),
    help="They differ on cue tracks, and on #, ? and % in names. [default: vlc, or mpd with --out -]",
)
@click.option(
    "--relative", is_flag=True, help="Start paths at the playlist's folder; for MPD or with --out -, at the corpus."
)
@click.option("--prefix", metavar="PLACE", help="Write this path or address in place of the corpus's folder.")
def playlist(
    corpus: str, level: float, out: Path | None, player: str | None, relative: bool, prefix: str | None, **options: Any
) -> None:
    """List songs that sound like a seed at the level at which you will listen."""
    from sonemap.corpus.track import printable
    from sonemap.playlists import export, players, recommend, recommender
    from sonemap.playlists.request import Request, look_up

    is_played = out is not None and out.suffix.lower() != ".csv"
    if not is_played and (player or relative or prefix is not None):
        raise SonemapError("--player, --relative and --prefix are for --out NAME.m3u8 or --out -")
    if relative and prefix is not None:
        raise SonemapError("give --relative or --prefix, not both")
    source = {name: options.pop(name) for name in ("features", "genre_from_folders", "sample", "jobs")}
    request = Request(level_db_spl=level, **options)
    opened = sonemap.open_corpus(corpus, needs=[], **source)
    named, obstacles = look_up(request, opened), dict[str, str]()
    playing = player or ("mpd" if out == PIPE else "vlc")
    if is_played:
        opened.require_audio("a playlist to play, unlike a .csv,")
        tracks = itertools.chain(opened.tracks, *named.seeds, named.end)
        obstacles = {t.path: cause for t in tracks if (cause := players.obstacle(t, playing, piped=out == PIPE))}
    if opened.has_audio:
        opened = opened.prepare(recommender.needs(level, request.method))
    songs = recommend.songs_for(request, named._replace(excluded=named.excluded.union(obstacles)), opened)
    songs = [song for song in songs if song.track.path not in obstacles]

    notes = [*(f"Left out {cause}" for cause in dict.fromkeys(obstacles.values())), export.summary(songs, request)]
    if out is None:
        export.print_playlist(songs)
    elif not is_played:
        export.write_table(songs, out)
    elif out == PIPE:
        library = players.Library(opened.root, prefix, opened.root if relative else None)
        export.print_locations(songs, library, playing)
    else:
        start = opened.root if player == "mpd" else out.parent.resolve()
        library = players.Library(opened.root, prefix, start if relative else None)
        export.write_m3u(songs, library, playing, out)
        if not player and (others := export.other_players(songs, library)):
            notes.append(f"Some entries are as VLC reads them. Add --player for {' or '.join(others)}.")
    _report(opened)
    for note in filter(None, notes):
        click.echo(printable(note), err=True)


@cli.command()
@corpus_options()
@out_option(".html")
def explore(out: Path, **source: Any) -> None:
    """Write a page on which to compare maps and listen to them. It works offline."""
    from sonemap.paper import plan

    corpus = sonemap.open_corpus(needs=plan.core(), **source)
    sonemap.write_explorer(corpus, out)
    _report(corpus)


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rms", type=float, metavar="DB", help="The whole file's unweighted level, in its stronger channel.")
@click.option("--full-scale", type=float, metavar="DB", help="The level of a sine that just reaches full scale.")
@click.option("--peak", type=float, metavar="DB", help="The level of the largest sample.")
@click.option(
    "--field",
    type=click.Choice(["free", "diffuse", "eardrum"], case_sensitive=False),
    default="free",
    show_default=True,
    help="Where the level holds: in front of a source, in a reverberant room, or at the eardrum.",
)
@out_option(".csv", ".png", ".pdf", ".svg", required=False)
def loudness(file: Path, field: str, out: Path | None, **levels_db_spl: float | None) -> None:
    """Print a calibrated recording's loudness in sone and phon, and write its time course.

    Give one level in dB SPL. Two channels are two ears, and one is heard by both. The ears are summed, as in ANSI
    S3.4-2007, with no inhibition between them.
    """
    if sum(level is not None for level in levels_db_spl.values()) != 1:
        raise SonemapError(
            "loudness depends on the level, and a file does not say at what level it is heard: "
            "give exactly one of --rms, --full-scale and --peak, in dB SPL"
        )
    from sonemap.meter import measure

    click.echo(measure(file, field, out, **levels_db_spl))


@cli.command()
@click.argument("name")
@click.option("--from", "mirror", metavar="PLACE", help="A folder or another address that has the same files.")
def fetch(name: str, mirror: str | None) -> None:
    """Download emotify, ismirgenre or magnatagatune, and print where it is."""
    from sonemap.corpus.fetch import fetch

    click.echo(fetch(name, mirror=mirror))


def main() -> None:
    gc.set_threshold(5_000_000)  # a large corpus is many small objects, and none of them is garbage
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # Windows would pick a code page for a file
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        cli(prog_name="sonemap")
    except SonemapError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit(
            "Error: there is not enough memory. Finished tracks are kept: try again with --sample, or fewer --jobs"
        )


def _report(corpus: Corpus, *, every_file: bool = False) -> None:
    """End with a count. Files that were skipped or damaged are named if anything was analysed just now."""
    from sonemap.corpus.track import printable

    listed = every_file or corpus.n_analysed > 0
    lines = [f"Warning: {path}: {note}" for path, note in corpus.warnings.items() if listed]
    lines += [f"Skipped {path}: {cause}" for path, cause in corpus.skipped.items() if listed]
    hint = "" if listed or not corpus.skipped else " (`sonemap analyse` names them)"
    lines.append(
        f"{corpus}: {corpus.n_analysed:,} analysed now, {len(corpus.skipped):,} skipped{hint}. "
        f"Labels from {corpus.labels_from}."
    )
    click.echo("\n".join(map(printable, lines)), err=True)
