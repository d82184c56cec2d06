"""Executing one notebook, headless, in a kernel of this interpreter."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakSet

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from sonemap.corpus.store import cache_folder
from sonemap.corpus.workers import KEEP_MEMORY, ONE_THREAD
from sonemap.errors import SonemapError
from sonemap.paper.selection import HEADLESS, Notebook


def execute(notebook: Notebook, settings: Mapping[str, Any], executed: Path) -> str:
    """Run a notebook with its overrides and the command's `settings`, save it as `executed`, and say how it went."""
    name = notebook.path.stem
    executed.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:  # papermill takes braces in a path for a template
        source, draft = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
        shutil.copy(notebook.path, source)
        try:
            papermill.execute_notebook(
                source,
                draft,
                {**settings, **notebook.overrides},
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                kernel_manager_class=Kernel,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "NotApplicable":
                return f"left out. {error.evalue}"
            raise SonemapError(f"{name} failed: {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            raise SonemapError(f"{name} failed: its Python process died, perhaps for lack of memory") from None
        finally:
            _tidy(draft, executed, notebook.overrides)
    return "done"


class Kernel(AsyncKernelManager):
    """One thread for each notebook, since they run side by side, and the store that this process uses."""

    running: ClassVar[WeakSet["Kernel"]] = WeakSet()

    def __init__(self, **options: Any) -> None:
        # With no kernel folders to search, "python3" can only mean this interpreter.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        if os.name == "posix":  # sockets in a private folder, rather than ports that two kernels could both pick
            self._sockets = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
            self.transport, self.ip = "ipc", f"{self._sockets.name}/kernel"

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        environment = {**os.environ, **ONE_THREAD, **KEEP_MEMORY, "SONEMAP_CACHE": str(cache_folder()), HEADLESS: "1"}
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
