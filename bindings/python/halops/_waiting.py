"""Long native calls, during which Ctrl-C still works."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[int, int], None]

QUIET_SECONDS = 1


def interruptibly(work: Callable[[Progress], T]) -> T:
    """Does the work on another thread, as Python takes a signal only between its own steps.

    The work may report how many programs are compiled, which a terminal then shows. Once it is interrupted, it ends at
    its next report.
    """
    result: Future[T] = Future()
    abandoned = threading.Event()
    counts = (0, 0)

    def report(done: int, total: int) -> None:
        nonlocal counts
        counts = done, total
        if abandoned.is_set():
            raise CancelledError

    def finish() -> None:
        try:
            result.set_result(work(report))
        except BaseException as error:
            result.set_exception(error)

    start, has_shown = time.monotonic(), False
    try:
        threading.Thread(target=finish, name="halops", daemon=False).start()
        while not wait([result], timeout=0.1).done:
            if (
                counts[0] < counts[1]
                and time.monotonic() > start + QUIET_SECONDS
                and sys.stderr
                and sys.stderr.isatty()
            ):
                print(f"\rhalops: compiled {counts[0]} of {counts[1]} kernels", end="", file=sys.stderr, flush=True)
                has_shown = True
    finally:
        abandoned.set()
        if has_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
    return result.result()
