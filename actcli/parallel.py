"""Run tasks on all cores, with results in order and few held at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 8  # numpy holds the interpreter's lock too often for more to help


class Progress:
    """How far the work has come. Only the command line reads this, so calls may overlap."""

    share: float | None = None  # of the outermost pass whose length is known


def thread_count() -> int:
    chosen = os.environ.get("ACTCLI_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(max(int(chosen[:9]), 1), 8 * cores) if chosen.isdecimal() else min(cores, _MOST_THREADS)


def in_order(work: Callable[[T], R], tasks: Iterable[T], threaded: bool = True) -> Iterator[R]:
    """Like `map`, but on a pool of threads, and with the share that is done kept in `Progress`.

    Args:
        work: what to do with one task.
        tasks: taken only a few ahead of the results, so that memory stays constant.
        threaded: if not, all the work is done on the caller's thread.
    """
    total = len(tasks) if isinstance(tasks, Sized) else None
    if total == 1:
        return map(work, tasks)
    import numpy as np

    # Once glibc has freed a block this large, it reuses smaller ones and does not map each anew.
    np.empty(30_000_000, np.uint8)
    threads = thread_count() if threaded else 1
    results = _threaded(work, tasks, threads) if threads > 1 else map(work, tasks)
    return _with_progress(results, total) if total else results


def _with_progress(results: Iterator[R], total: int) -> Iterator[R]:
    if Progress.share is not None:  # this pass is part of another one
        yield from results
        return
    Progress.share = 0.0
    try:
        for done, result in enumerate(results, 1):
            Progress.share = done / total if done < total else None
            yield result
    finally:
        Progress.share = None


def _threaded(work: Callable[[T], R], tasks: Iterable[T], threads: int) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)  # an interrupt must not wait for the work
