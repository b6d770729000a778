"""Run tasks on all cores, with results in order and few held at once."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 8  # numpy holds the interpreter's lock too often for more to help


class Progress:
    share: float | None = None  # of the current pass, if its length is known


def thread_count() -> int:
    chosen = os.environ.get("ACTCLI_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(int(chosen), 1) if chosen.isdecimal() else min(cores, _MOST_THREADS)


def in_order(work: Callable[[T], R], tasks: Iterable[T], threaded: bool = True) -> Iterator[R]:
    total = len(tasks) if isinstance(tasks, Sized) else None
    results = _threaded(work, tasks) if threaded and total != 1 else map(work, tasks)
    for done, result in enumerate(results, 1):
        Progress.share = done / total if total and done < total else None
        yield result


def _threaded(work: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor

    import numpy as np

    # Once glibc has freed a block this large, it reuses smaller ones and does not map each anew.
    np.empty(30_000_000, np.uint8)
    threads = thread_count()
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
        pool.shutdown(wait=False, cancel_futures=True)
