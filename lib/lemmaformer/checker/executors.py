"""Independent tasks on a `concurrent.futures` executor: local processes, or a Dask cluster."""

import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain, islice
from multiprocessing import active_children, get_context, parent_process
from threading import Lock, Thread
from typing import Any, TypeVar

from lemmaformer.errors import InputError
from lemmaformer.processes import collect_seldom, job_count

Argument = TypeVar("Argument")
Result = TypeVar("Result")
Submit = Callable[[Callable[[], Any]], Any]
Runner = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

CONNECT_SECONDS = 10
WORKER_SECONDS = 30
MOST_ON_WINDOWS = 61
"""Windows cannot wait for more processes at once."""

_TURN = Lock()


def run_tasks(
    function: Callable[[Argument], Result],
    tasks: Iterable[Argument],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task, in order. Closing the generator cancels the rest.

    The tasks run on the Dask cluster whose scheduler has the address `scheduler`, or else in `jobs`
    local processes. One job is this process. The function, tasks and results must pickle. A task
    starts as soon as it is made, so making the later ones overlaps with running the first.
    """
    with runner(jobs, scheduler) as run:
        yield from run(function, tasks)


@contextmanager
def runner(jobs: int, scheduler: str | None) -> Iterator[Runner]:
    """Yield a `run_tasks` that may be called many times, and keeps its workers between calls."""
    jobs = job_count(jobs)
    with ExitStack() as stack:

        @cache
        def submitter() -> Submit:
            return stack.enter_context(
                _processes(jobs) if scheduler is None else _cluster(scheduler)
            )

        def run(
            function: Callable[[Argument], Result], tasks: Iterable[Argument]
        ) -> Iterator[Result]:
            rest = iter(tasks)
            first = list(islice(rest, 2)) if jobs > 1 else []
            if scheduler is None and len(first) < 2:
                return map(function, chain(first, rest))
            submit = submitter()
            futures = [submit(partial(_alone, function, task)) for task in chain(first, rest)]
            return (future.result() for future in futures)

        yield run


def _alone(function: Callable[[Argument], Result], task: Argument) -> Result:
    """Arb and mpmath keep one precision a process, so the threads of a Dask worker take turns."""
    with _TURN:
        return function(task)


def _start_worker() -> None:
    """End on Ctrl-C without a traceback, and end with the parent, even if that is killed."""

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _processes(jobs: int) -> Iterator[Submit]:
    workers = min(jobs, MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
    others = set(active_children())
    executor = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        yield executor.submit
    except (SystemExit, KeyboardInterrupt):
        for worker in set(active_children()) - others:
            worker.terminate()
        raise
    except BrokenExecutor:
        raise InputError(
            "a worker process ended before its task did, perhaps for lack of memory. Use fewer "
            'jobs. In a script, make the call under `if __name__ == "__main__":`.'
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[Submit]:
    """Dask itself runs the tasks of a lost worker again, and drops those of a closed client.

    No future is cancelled: the scheduler would tell every client, and one that is just connecting
    fails on that message. The futures of `get_executor` print a traceback when they are dropped.
    """
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import get_address_host
    except ImportError:
        raise InputError(
            "a scheduler needs Dask, which is not installed. Run: pip install 'lemmaformer[dask]'"
        ) from None
    try:
        get_address_host(scheduler)
    except ValueError:
        raise InputError(
            f"{scheduler!r} is not the address of a scheduler. Write it as tcp://HOST:PORT."
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise InputError(
            f"no Dask scheduler answers at {scheduler!r} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the Dask cluster has no worker. Start one with `dask worker {scheduler}`."
            ) from None
        try:
            yield partial(client.submit, pure=False)
        except KilledWorker:
            raise InputError(
                "one task ended every Dask worker that took it, perhaps for lack of memory. "
                "Give the workers a higher --memory-limit."
            ) from None
        except CancelledError:
            raise InputError(
                f"the Dask scheduler at {scheduler!r} was lost before the work was done. "
                "Start it again, and repeat the command."
            ) from None
