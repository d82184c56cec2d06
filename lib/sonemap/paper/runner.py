"""Running the notebooks side by side. Results reach their folder only if every notebook succeeds."""

import logging
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import loky
from threadpoolctl import threadpool_limits

from sonemap.corpus.collection import Corpus
from sonemap.errors import SonemapError
from sonemap.io.output import replacing
from sonemap.paper.execution import execute
from sonemap.paper.jupyter import Kernels
from sonemap.paper.report import report_page
from sonemap.paper.results import MANIFEST, Origin, Results, folder_for
from sonemap.paper.selection import Notebook
from sonemap.playlists.explorer import explorer_page

PAGES = "pages"


def run(
    notebooks: Sequence[Notebook], corpus: Corpus, source: Mapping[str, Any], out: Path | None, *, whole: bool
) -> Path:
    """Execute notebooks on a corpus that was opened with the options in `source`, and return the results' folder.

    A `whole` run adds the report and the explorer. Without `out`, each kind of run has a folder of its own.
    """
    options = {name: value for name, value in source.items() if name != "corpus"}
    changed = {name: value for notebook in notebooks for name, value in notebook.overrides.items()}
    origin = Origin.of(corpus, options)
    origins = {n.path.stem: origin.with_parameters(n.defaults | n.overrides) for n in notebooks}
    if whole:
        origins[PAGES] = origin.with_parameters(changed)
    results = _destination(out, corpus.name, origins, changed, whole=whole)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # it would report each kernel that we stop
    with tempfile.TemporaryDirectory(prefix="sonemap-") as scratch, threadpool_limits(1), closing(Kernels()) as kernels:
        stage = Path(scratch)  # a folder for each notebook
        settings = {"corpus": source["corpus"], "corpus_options": options}
        # The verdicts read the other notebooks' tables, so they run last. The rest start longest first.
        last = [notebook for notebook in notebooks if notebook.path.stem.endswith("verdicts")]
        first = sorted((notebook for notebook in notebooks if notebook not in last), key=lambda n: -n.effort)
        tasks = [partial(_execute, notebook, settings, stage, kernels) for notebook in first]
        if whole:
            page = partial(explorer_page, corpus, results.folder / "explorer.html")
            tasks.append(partial(_write_page, stage, "explorer.html", page))
        _side_by_side(tasks, corpus.jobs or min(loky.cpu_count(), 4), kernels)
        for notebook in last:
            tables = _tables_so_far(results, stage, {n.path.stem: origins[n.path.stem] for n in first})
            _execute(notebook, settings | {"tables": str(tables)}, stage, kernels)
            if whole:
                executed = sorted(stage.glob("*/notebooks/*.ipynb"))
                verdicts = stage / notebook.path.stem / "verdicts.csv"
                _write_page(stage, "report.html", partial(report_page, executed, verdicts, str(corpus), changed))
        try:
            _publish(stage, Results(results.folder), origins, whole=whole)
        except (SonemapError, OSError) as error:
            kept = Results(Path(tempfile.mkdtemp(prefix=f"{results.folder.name}-unpublished-", dir=results.folder)))
            _publish(stage, kept, origins, whole=whole)
            raise SonemapError(f"{error}\nThis run's results are in {kept.folder} instead") from None
    return results.folder


def _destination(
    out: Path | None, name: str, origins: Mapping[str, Origin], changed: Mapping[str, Any], *, whole: bool
) -> Results:
    if out is None:
        options = next(iter(origins.values())).options
        results = folder_for(Path("figures", name), origins.values(), {**options, **changed})
        if results.folder != Path("figures", name):
            print(f"This is not the usual run for figures/{name}, so it goes to {results.folder}", file=sys.stderr)
    else:
        results = Results(out)
        results.check_same_kind(origins.values())
    if results.files.keys() - results.origins.keys() and not whole:
        raise SonemapError(f"{results.folder} does not record its corpus: run all the notebooks, or use another --out")
    results.check_free(f"notebooks/{notebook}.ipynb" for notebook in origins)
    results.folder.mkdir(parents=True, exist_ok=True)
    return results


def _side_by_side(tasks: Sequence[Callable[[], None]], n_at_once: int, kernels: Kernels) -> None:
    pool = ThreadPoolExecutor(n_at_once)
    try:
        for done in as_completed([pool.submit(task) for task in tasks]):
            done.result()
    except BaseException:  # after a failure or Ctrl-C, the other notebooks need not finish
        pool.shutdown(wait=False, cancel_futures=True)
        kernels.close()
        raise
    finally:
        pool.shutdown()


def _execute(notebook: Notebook, settings: Mapping[str, Any], stage: Path, kernels: Kernels) -> None:
    began, folder = time.perf_counter(), stage / notebook.path.stem
    executed = folder / "notebooks" / notebook.path.name
    try:
        with kernels.borrow() as kernel:
            outcome = execute(notebook, {**settings, "out": str(folder)}, executed, kernel)
    except SonemapError as error:
        kept = Path(tempfile.gettempdir(), f"{stage.name}-{notebook.path.name}")
        hint = f" See {shutil.copy(executed, kept)}" if "process died" not in str(error) else ""
        raise SonemapError(f"{error}\nNo result was replaced.{hint}") from None
    print(f"{notebook.path.stem} ({time.perf_counter() - began:.0f} s): {outcome}", file=sys.stderr)


def _write_page(stage: Path, name: str, render: Callable[[], str]) -> None:
    with replacing(stage / PAGES / name) as file:
        file.write(render())


def _tables_so_far(results: Results, stage: Path, made_now: Mapping[str, Origin]) -> Path:
    """Gather the tables as they will stand once this run is published, with their origins."""
    gathered = Results(stage / "tables")
    for notebook, origin in {**results.origins, **made_now}.items():
        folder = stage / notebook if notebook in made_now else results.folder
        names = _files(folder) if notebook in made_now else results.files[notebook]
        tables = [name for name in names if name.endswith(".csv") and (folder / name).exists()]
        gathered.record(notebook, origin, tables)
        for name in tables:
            shutil.copy(folder / name, gathered.folder)
    return gathered.folder


def _publish(stage: Path, results: Results, origins: Mapping[str, Origin], *, whole: bool) -> None:
    """Copy the results into place, once it is clear that every one can be."""
    made = {notebook: _files(stage / notebook) for notebook in origins}
    results.check_same_kind(origins.values())  # another run may have got there meanwhile
    results.check_free(name for names in made.values() for name in names)
    for name in results.all_files():
        if (results.folder / name).exists():
            (results.folder / name).open("ab").close()  # on Windows this fails for a table that is open in Excel
    for notebook, names in made.items():
        results.record(notebook, origins[notebook], names)
        for name in names:
            with replacing(results.folder / name, binary=True) as file:
                file.write((stage / notebook / name).read_bytes())
    if whole:
        for renamed in results.files.keys() - made.keys():
            results.forget(renamed)


def _files(folder: Path) -> list[str]:
    files = [file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST]
    return [file.relative_to(folder).as_posix() for file in files]
