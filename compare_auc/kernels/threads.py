"""Run independent jobs on short-lived threads, which leave nothing behind for a fork to break."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any

lazy import joblib

ROWS_WORTH_A_THREAD = 40_000


def count_workers(workers: int | None, rows: float) -> int:
    """The threads asked for, or else one for a small job and one for each usable core for a large one."""
    if workers is not None and workers > 0:
        return workers
    return 1 if rows < ROWS_WORTH_A_THREAD else _usable_cores()


@functools.cache
def _usable_cores() -> int:
    """Unlike the standard library's count, joblib's allows for a container's CPU limit."""
    return joblib.cpu_count()


def each[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> list[Result]:
    """`[function(item) for item in items]`. After an error or Ctrl-C, no further item is started."""
    if workers == 1 or len(items) < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting, errors = list(range(len(items)))[::-1], list[Any]()

    def work() -> None:
        try:
            while not errors and (place := _next_of(waiting)) is not None:
                results[place] = function(items[place])
        except BaseException as error:
            errors.append(error)

    helpers = [threading.Thread(target=work) for _ in range(min(workers, len(items)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()  # the calling thread takes its share, which saves starting one more
    finally:
        waiting.clear()
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
    if errors:
        raise errors[0]
    return results


def _next_of(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
