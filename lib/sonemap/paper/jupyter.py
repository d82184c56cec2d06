"""The Jupyter kernels of a run. Each serves one notebook after another, since its imports take longer than most do."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from sonemap.corpus.store import cache_folder
from sonemap.corpus.workers import KEEP_MEMORY, ONE_THREAD
from sonemap.paper.selection import HEADLESS


class Kernel(AsyncKernelManager):
    """This interpreter on one thread, since notebooks run side by side, with the store that this process uses."""

    def __init__(self) -> None:
        # With no kernel folders to search, "python3" can only mean this interpreter.
        super().__init__(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":  # sockets in a private folder, rather than ports that two kernels could both pick
            self._sockets = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
            self.transport, self.ip = "ipc", f"{self._sockets.name}/kernel"

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        environment = {**os.environ, **ONE_THREAD, **KEEP_MEMORY, "SONEMAP_CACHE": str(cache_folder()), HEADLESS: "1"}
        await super().start_kernel(**options | {"env": environment})


class Kernels:
    """Lends kernels, and starts a new one only when all are busy."""

    def __init__(self) -> None:
        self._all: list[Kernel] = []
        self._idle: list[Kernel] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Kernel]:
        with self._lock:
            if not self._idle:
                self._all.append(Kernel())
                self._idle.append(self._all[-1])
            kernel = self._idle.pop()
        yield kernel
        self._idle.append(kernel)

    def close(self) -> None:
        """End them all, busy or not."""
        for kernel in self._all:
            if process := getattr(kernel.provisioner, "process", None):
                process.kill()
                process.wait()
            kernel.cleanup_connection_file()
