"""This machine's processors and memory, and threads that wait for other programs."""

import gc
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from lemmaformer.errors import InputError


def cores() -> int:
    """Count the processors that this process may use."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def collect_seldom() -> None:
    """Tune the garbage collector of a process that is ours alone.

    A network is a great many small objects with no cycles, and looking for some takes up to a
    sixth of the time at Python's own threshold.
    """
    gc.set_threshold(100_000)


def job_count(jobs: int | None) -> int:
    """Return the number of jobs that was asked for, or else one a core."""
    if jobs is not None and jobs < 1:
        raise InputError(f"cannot run {jobs} jobs. Ask for 1 or more.")
    return jobs or cores()


@contextmanager
def threads(count: int) -> Iterator[Callable[..., Future[Any]]]:
    """Yield the `submit` of a pool of threads, each of which may start a program and wait for it.

    If the block is interrupted, those programs are ended, and the threads clean up after them.
    """
    others = set(psutil.Process().children(recursive=True))
    futures: list[Future[Any]] = []

    def submit(*task: Any) -> Future[Any]:
        futures.append(pool.submit(*task))
        return futures[-1]

    with ThreadPoolExecutor(max(count, 1)) as pool:
        try:
            yield submit
        except BaseException:
            while running := [f for f in futures if not (f.cancel() or f.done())]:
                for child in set(psutil.Process().children(recursive=True)) - others:
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                wait(running, timeout=0.2)
            raise
