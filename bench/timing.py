"""Clocks, and Markdown tables."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil


def cpu_seconds(*functions: Callable[[], object], repeats: int = 9, warm_up: bool = True) -> list[float]:
    """Return each function's least CPU time, with that of any process it runs. They take turns."""
    for function in functions if warm_up else ():
        function()
    least = [float("inf")] * len(functions)
    for _ in range(repeats):
        for at, function in enumerate(functions):
            began = _cpu_clock()
            function()
            least[at] = min(least[at], _cpu_clock() - began)
    return least


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def process(*arguments: object, cache: Path | None = None, **environment: str) -> tuple[float, float]:
    """Run Python. Return the wall time in seconds, and the peak memory of it and its children together in MB."""
    variables = os.environ | environment | ({"SONEMAP_CACHE": str(cache)} if cache else {})
    command, began, peak = [sys.executable, *map(str, arguments)], time.perf_counter(), 0
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as child:
        while True:
            try:
                errors = child.communicate(timeout=0.1)[1]
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.Error):
                    family = [parent := psutil.Process(child.pid), *parent.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
    if child.returncode:
        raise RuntimeError(errors)
    return time.perf_counter() - began, peak / 1e6


def sonemap(*arguments: object, cache: Path | None = None, **environment: str) -> tuple[float, float]:
    return process("-m", "sonemap", *arguments, cache=cache, **environment)


def cost(seconds: float, megabytes: float) -> str:
    return f"{seconds:.{2 if seconds < 10 else 0}f} s, {megabytes:,.0f} MB"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
