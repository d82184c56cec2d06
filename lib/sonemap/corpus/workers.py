"""Running one job for each file, on every core or on a Dask cluster, where no file can take the run down.

Each job runs in a helper process that does one job at a time. If the decoder crashes or hangs, the file at fault is
therefore known, and only that helper is lost.
"""

import itertools
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

import loky
from tqdm import tqdm

from sonemap.errors import Failure, SonemapError, UnusableAudio

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc otherwise hands each large array back to the system, and pays for its pages again on the next track.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
WAIT_FOR_WORKERS_S = 60

Name = TypeVar("Name")
_helpers: dict[int, loky.ProcessPoolExecutor] = {}  # by the thread that drives each


class Job(NamedTuple):
    function: Callable[[], Any]
    limit_s: float = math.inf
    warm_up: Callable[[], Any] | None = None  # a new helper runs this first, so that compiling does not count


def run_jobs(
    jobs: Mapping[Name, Job], doing: str, n_processes: int | None = None, scheduler: str | None = None
) -> Generator[tuple[Name, Any]]:
    """Yield each job's name as it finishes, with its result or a `Failure`. By default there is a process to a core."""
    waiting, running = iter(jobs.items()), dict[Future, Name]()
    executors = _cluster(scheduler) if scheduler else _local(n_processes or loky.cpu_count())
    progress = tqdm(desc=doing, total=len(jobs), unit=" tracks", mininterval=0.1 if sys.stderr.isatty() else 10)
    with progress, executors as (executor, count_workers):
        while True:
            for name, job in itertools.islice(waiting, max(2 * count_workers() - len(running), 0)):
                running[executor.submit(_guarded, job)] = name
            if not running:
                return
            for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                if future.cancelled():
                    raise SonemapError("lost the Dask scheduler. Finished tracks are kept: run again to go on")
                progress.update()
                yield running.pop(future), future.result()


@contextmanager
def _local(n_processes: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    # loky renews a helper that has grown, as one does when it imports librosa. Nothing is lost by that.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    threads: list[int] = []
    executor = ThreadPoolExecutor(n_processes, initializer=lambda: threads.append(threading.get_ident()))
    try:
        yield executor, lambda: n_processes
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        for thread in threads:
            _stop_helper(thread)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    try:
        from distributed import Client
    except ImportError:
        raise SonemapError("--scheduler needs Dask: install sonemap[dask]") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SonemapError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def count_workers() -> int:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_S)
        except TimeoutError:
            raise SonemapError(
                f"the Dask scheduler at {address} has no workers: start some with `dask worker`, and run again. "
                "Finished tracks are kept"
            ) from None
        return max(sum(client.nthreads().values()), 1)

    with client:
        yield client.get_executor(pure=False), count_workers


def _guarded(job: Job) -> Any:
    """Run a job in this thread's helper. Whatever goes wrong with a file becomes a `Failure` here."""
    thread = threading.get_ident()
    for _ in range(2):  # a helper may also die through no fault of the file
        is_new = thread not in _helpers
        helper = _start_helper(thread) if is_new else _helpers[thread]
        try:
            if is_new and job.warm_up:
                helper.submit(job.warm_up).result()
            future = helper.submit(job.function)
            if _finishes(future, job.limit_s):
                return future.result()
            _stop_helper(thread)
            return Failure(f"the decoder hung: no answer in {job.limit_s:.0f} s")
        except UnusableAudio as error:
            return Failure(str(error), lasting=True)
        except OSError as error:
            return Failure(f"cannot be read ({error.strerror})")
        except MemoryError:
            return Failure("there was not enough memory to analyse it; try fewer --jobs")
        except pickle.PicklingError:
            return Failure("the function holds something that cannot be sent to another process; create that inside it")
        except loky.BrokenProcessPool:
            if _helpers.get(thread) is not helper:  # the run was interrupted
                raise
            _stop_helper(thread)
    return Failure("its analysis crashed twice, or ran out of memory")


def _finishes(future: Future, limit_s: float) -> bool:
    """Wait a second at a time and count the waits, so that a pause of any length (Ctrl-Z, or sleep) costs just one."""
    waited_s = 0
    while waited_s < limit_s and not wait([future], timeout=1).done:
        waited_s += 1
    return future.done()


def _start_helper(thread: int) -> loky.ProcessPoolExecutor:
    if multiprocessing.current_process().daemon:  # as a Dask worker is, which bars it from having children
        multiprocessing.current_process().daemon = False
    environment = ONE_THREAD | KEEP_MEMORY
    _helpers[thread] = loky.ProcessPoolExecutor(1, initializer=partial(_serve, os.getpid()), env=environment)
    return _helpers[thread]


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
