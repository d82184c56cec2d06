"""Executing one notebook, headless, in a kernel of this interpreter."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from sonemap.errors import SonemapError
from sonemap.paper.jupyter import Kernel
from sonemap.paper.selection import Notebook

_FRESH_START = "fresh-start"  # tags the cell that clears the variables of the kernel's last notebook


def execute(notebook: Notebook, settings: Mapping[str, Any], executed: Path, kernel: Kernel) -> str:
    """Run a notebook with its overrides and the command's `settings`, save it as `executed`, and say how it went."""
    name = notebook.path.stem
    executed.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:  # papermill takes braces in a path for a template
        source, draft = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
        content = nbformat.read(notebook.path, 4)
        content.cells.insert(0, nbformat.v4.new_code_cell("%reset -f", metadata={"tags": [_FRESH_START]}))
        nbformat.write(content, source)
        try:
            papermill.execute_notebook(
                source,
                draft,
                {**settings, **notebook.overrides},
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                km=kernel,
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
        if {"papermill-error-cell-tag", _FRESH_START} & set(tags) or ("injected-parameters" in tags and not overrides):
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
