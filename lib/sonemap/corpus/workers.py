"""Running one job per file, on every core or on a Dask cluster, where no file can take the run down.

Each job runs in a helper process that does one job at a time. If the decoder crashes or hangs, the file at fault is
therefore known, and only that helper is lost.
"""

import itertools
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import loky

from sonemap.errors import SonemapError, UnusableAudio

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc otherwise hands each large array back to the system, and pays for its pages again on the next track.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}

T = TypeVar("T")
_helpers: dict[int, loky.ProcessPoolExecutor] = {}  # by the thread that drives each


@dataclass(frozen=True)
class Workers:
    """Where jobs run: in `jobs` local processes (by default one per core), or on the cluster at `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None

    def run(self, jobs: Iterable[tuple[T, Callable[[], Any], float]]) -> Generator[tuple[T, Any]]:
        """Take (name, function, time limit in s). Yield each name as it finishes, with a result or `UnusableAudio`."""
        waiting = iter(jobs)
        with self._executor() as (executor, width):
            running: dict[Future, T] = {}
            while True:
                for name, function, limit_s in itertools.islice(waiting, max(2 * width() - len(running), 0)):
                    running[executor.submit(_guarded, function, limit_s)] = name
                if not running:
                    return
                for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                    if future.cancelled():
                        raise SonemapError("lost the Dask scheduler. Finished tracks are kept: run again to go on")
                    yield running.pop(future), future.result()

    @contextmanager
    def _executor(self) -> Iterator[tuple[Executor, Callable[[], int]]]:
        if self.scheduler:
            with _connect(self.scheduler) as client:
                yield client.get_executor(pure=False), lambda: max(sum(client.nthreads().values()), 1)
            return
        # loky renews a helper that has grown, as one does when it imports librosa. Nothing is lost by that.
        warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
        width, threads = self.jobs or loky.cpu_count(), []
        executor = ThreadPoolExecutor(width, initializer=lambda: threads.append(threading.get_ident()))
        try:
            yield executor, lambda: width
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            for thread in threads:
                _stop_helper(thread)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SonemapError("--scheduler needs Dask: install sonemap[dask]") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SonemapError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise SonemapError(f"the Dask scheduler at {address} has no workers: start some with `dask worker`") from None
    return client


def _guarded(function: Callable[[], Any], limit_s: float) -> Any:
    thread = threading.get_ident()
    for _ in range(2):  # a helper may also die through no fault of the file
        if thread not in _helpers:
            if multiprocessing.current_process().daemon:  # as a Dask worker is, which bars it from having children
                multiprocessing.current_process().daemon = False
            _helpers[thread] = loky.ProcessPoolExecutor(
                1, initializer=partial(_serve, os.getpid()), env=ONE_THREAD | KEEP_MEMORY
            )
        helper = _helpers[thread]
        future = helper.submit(function)
        if not wait([future], timeout=limit_s).done:
            _stop_helper(thread)
            return UnusableAudio(f"the decoder hung: no answer in {limit_s:.0f} s")
        try:
            return future.result()
        except UnusableAudio as error:
            return error
        except loky.process_executor.TerminatedWorkerError:
            if _helpers.get(thread) is not helper:  # the run was interrupted
                raise
            _stop_helper(thread)
    return UnusableAudio("crashed the decoder, twice")


def _stop_helper(thread: int) -> None:
    if helper := _helpers.pop(thread, None):
        helper.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
