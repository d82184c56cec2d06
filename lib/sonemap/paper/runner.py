"""Running the notebooks headless, side by side. Results reach the output folder only if every notebook succeeds."""

import ast
import difflib
import json
import logging
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import loky
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from threadpoolctl import threadpool_limits

from sonemap.corpus.collection import Corpus
from sonemap.corpus.named import SOURCES
from sonemap.corpus.store import cache_folder
from sonemap.corpus.workers import KEEP_MEMORY, ONE_THREAD
from sonemap.errors import SonemapError
from sonemap.paper.report import report_page
from sonemap.playlists.explorer import explorer_page

_PACKAGE = Path(__file__).parents[1]
NOTEBOOKS = next(folder for folder in (_PACKAGE / "notebooks", _PACKAGE.parents[1] / "notebooks") if folder.is_dir())
MANIFEST = "outputs.json"  # what each notebook wrote, so that a later run can remove what it no longer makes
_SET_BY_THE_COMMAND = ("corpus", "corpus_options", "out")


@dataclass(frozen=True)
class Notebook:
    path: Path
    overrides: dict[str, Any]


def choose(only: Sequence[str], parameters: Mapping[str, str]) -> list[Notebook]:
    """Return the notebooks to run, each with those of the parameters that it declares. papermill would only warn."""
    paths = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    for wanted in only:
        if not any(_is(path, wanted) for path in paths):
            raise SonemapError(f"there is no notebook {wanted!r}; choose from {', '.join(path.stem for path in paths)}")
    defaults = {path: _defaults(path) for path in paths if not only or any(_is(path, wanted) for wanted in only)}
    known = sorted({name for declared in defaults.values() for name in declared})
    for name in parameters.keys() - known:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1))
        raise SonemapError(
            f"no notebook to be run has the parameter {name!r}.{hint} They have: {', '.join(known) or 'none'}"
        )
    return [
        Notebook(
            path, {name: _parse(name, text, declared[name]) for name, text in parameters.items() if name in declared}
        )
        for path, declared in defaults.items()
    ]


def run(notebooks: Sequence[Notebook], corpus: Corpus, source: Mapping[str, Any], out: Path, *, whole: bool) -> None:
    """Execute notebooks on a corpus that was opened with the options in `source`. A `whole` run adds the two pages."""
    options = dict(source)
    given = options.pop("corpus")
    where = {
        "corpus": given if given in SOURCES else str(Path(given).expanduser().resolve()),
        "corpus_options": options,
    }
    out.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # it would report each kernel that we stop
    # The verdicts read the other notebooks' tables, so they run last. The rest start longest first.
    last = [notebook for notebook in notebooks if "verdicts" in notebook.path.stem]
    first = sorted((n for n in notebooks if n not in last), key=lambda n: -_metadata(n.path).get("effort", 0))
    with tempfile.TemporaryDirectory(prefix=".running-", dir=out) as scratch, threadpool_limits(1):
        stage = Path(scratch).resolve()
        pool = ThreadPoolExecutor(options.get("jobs") or min(loky.cpu_count(), 4))
        try:
            running = [pool.submit(_execute, notebook, where, stage, out) for notebook in first]
            running += [pool.submit(_explore, corpus, stage, out)] if whole else []
            for done in as_completed(running):
                done.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            _Kernel.kill_all()  # after a failure or Ctrl-C, the other notebooks need not finish
            pool.shutdown()
        for notebook in last:
            tables = [*([] if whole else out.glob("*.csv")), *stage.glob("*/*.csv")]
            (inputs := stage / ".tables").mkdir()
            for table in tables:
                shutil.copy(table, inputs)
            _execute(notebook, where | {"tables": str(inputs)}, stage, out)
            shutil.rmtree(inputs)
        if whole:
            changed = {name: value for notebook in notebooks for name, value in notebook.overrides.items()}
            page = report_page(sorted(stage.glob("*/notebooks/*.ipynb")), str(corpus), changed)
            (stage / "pages" / "report.html").write_text(page, encoding="utf-8")
        _publish(stage, out)


def _is(path: Path, wanted: str) -> bool:
    return wanted.zfill(2) in (path.name[:2], path.stem[3:], path.stem, path.name)


def _metadata(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())["metadata"].get("sonemap", {})


def _defaults(path: Path) -> dict[str, Any]:
    cells = json.loads(path.read_bytes())["cells"]
    source = "".join(
        line for cell in cells if "parameters" in cell["metadata"].get("tags", ()) for line in cell["source"]
    )
    values = {
        ast.unparse(node.targets[0]): ast.literal_eval(node.value)
        for node in ast.parse(source).body
        if isinstance(node, ast.Assign)
    }
    return {name: value for name, value in values.items() if name not in (*_SET_BY_THE_COMMAND, "tables")}


def _parse(name: str, text: str, default: Any) -> Any:
    """Read a value as the kind of thing that its default is."""
    try:
        if isinstance(default, list):
            return [_parse(name, word, default[0]) for word in re.findall(r"[^\s,\[\]()]+", text) or [""]]
        if isinstance(default, str):
            return text
        return int(text) if text.strip().lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise SonemapError(f"{name} must be a number, like {default!r}, not {text!r}") from None


def _execute(notebook: Notebook, where: dict[str, Any], stage: Path, out: Path) -> None:
    began, name = time.perf_counter(), notebook.path.stem
    executed = stage / name / "notebooks" / notebook.path.name
    executed.parent.mkdir(parents=True)
    outcome = "done"
    try:
        with tempfile.TemporaryDirectory() as scratch:  # papermill takes braces in a path for a template
            source, draft = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
            shutil.copy(notebook.path, source)
            try:
                papermill.execute_notebook(
                    source,
                    draft,
                    where | {"out": str(stage / name)} | notebook.overrides,
                    kernel_name="python3",
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    kernel_manager_class=_Kernel,
                )
            finally:
                _tidy(draft, executed, notebook.overrides)
    except papermill.PapermillExecutionError as error:
        if error.ename != "NotApplicable":
            (out / "notebooks").mkdir(exist_ok=True)
            kept = shutil.copy(executed, out / "notebooks" / f"failed_{notebook.path.name}")
            raise SonemapError(
                f"{name} failed: {error.ename}: {error.evalue}\nNo result was replaced. See {kept}"
            ) from None
        outcome = f"left out. {error.evalue}"
    except DeadKernelError:
        raise SonemapError(f"{name} failed: its Python process died, perhaps for lack of memory") from None
    print(f"{name} ({time.perf_counter() - began:.0f} s): {outcome}", file=sys.stderr)


class _Kernel(AsyncKernelManager):
    """One thread for each notebook, since they run side by side, and the store that this process uses."""

    running: ClassVar[WeakSet["_Kernel"]] = WeakSet()

    def __init__(self, **options: Any) -> None:
        # With no kernel folders to search, "python3" can only mean this interpreter.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        if os.name == "posix":  # sockets in a private folder, rather than ports that two kernels could both pick
            self._sockets = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
            self.transport, self.ip = "ipc", f"{self._sockets.name}/kernel"

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        environment = {**os.environ, **ONE_THREAD, **KEEP_MEMORY, "SONEMAP_CACHE": str(cache_folder())}
        await super().start_kernel(**options | {"env": environment})
        self.running.add(self)

    async def shutdown_kernel(self, **_options: Any) -> None:  # type: ignore[override]
        """Shut down without the usual interrupt, on which an idle kernel may print a stray error."""
        await self.request_shutdown()
        await self.finish_shutdown()

    @classmethod
    def kill_all(cls) -> None:
        for kernel in list(cls.running):
            if process := getattr(kernel.provisioner, "process", None):
                process.kill()


def _tidy(draft: Path, executed: Path, overrides: Mapping[str, Any]) -> None:
    """Drop paths and times from an executed notebook. If it did not apply, end it with the reason."""
    if not draft.exists():
        return
    notebook, cells = nbformat.read(draft, 4), []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if "injected-parameters" in tags:
            cell.source = "\n".join(
                ["# Set for this run", *(f"{name} = {value!r}" for name, value in overrides.items())]
            )
        if "papermill-error-cell-tag" in tags or ("injected-parameters" in tags and not overrides):
            continue
        cell.metadata = {"tags": tags} if tags else {}
        cells.append(cell)
        if cell.cell_type == "code":
            cell.execution_count = sum(earlier.cell_type == "code" for earlier in cells)
            if cell.outputs and cell.outputs[-1].get("ename") == "NotApplicable":
                reason = f"The rest of this notebook is left out. {cell.outputs.pop().evalue}"
                cell.outputs.append(nbformat.v4.new_output("display_data", {"text/plain": reason}))
                break
    notebook.cells = cells
    notebook.metadata = {key: notebook.metadata[key] for key in ("kernelspec", "sonemap") if key in notebook.metadata}
    nbformat.write(nbformat.from_dict(notebook), executed)


def _explore(corpus: Corpus, stage: Path, out: Path) -> None:
    (stage / "pages").mkdir()
    (stage / "pages" / "explorer.html").write_text(explorer_page(corpus, out), encoding="utf-8")


def _publish(stage: Path, out: Path) -> None:
    """Move the results into place, and remove those of an earlier run that were not made again."""
    manifest = json.loads((out / MANIFEST).read_bytes()) if (out / MANIFEST).exists() else {}
    (out / "notebooks").mkdir(exist_ok=True)
    for renamed in manifest.keys() - {path.stem for path in NOTEBOOKS.glob("*.ipynb")} - {"pages"}:
        del manifest[renamed]
        (out / "notebooks" / f"{Path(renamed).name}.ipynb").unlink(missing_ok=True)
    for folder in sorted(stage.iterdir()):
        made = sorted(file.name for file in folder.iterdir() if file.is_file())
        for name in set(manifest.get(folder.name, ())) - set(made):
            (out / Path(name).name).unlink(missing_ok=True)
        for file in [*(folder / name for name in made), *folder.glob("notebooks/*")]:
            file.replace(out / file.relative_to(folder))
        (out / "notebooks" / f"failed_{folder.name}.ipynb").unlink(missing_ok=True)
        manifest[folder.name] = made
    (out / MANIFEST).write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n", encoding="utf-8")
