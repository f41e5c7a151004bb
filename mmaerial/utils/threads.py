"""Work in threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def lasting_pool(purpose: str, threads: int) -> ThreadPoolExecutor:
    """Threads that never end. A runtime sets each new one up, and a fork while one winds down can inherit its locks."""
    return ThreadPoolExecutor(threads, purpose)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lasting_pool.cache_clear)


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int) -> Iterator[Result]:
    """An ordered map in threads that, unlike ``Executor.map``, takes only ``ahead`` items in advance."""
    pool = lasting_pool("inference", threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            while running and (len(running) > ahead or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait([future for future in running if not future.cancel()])


def usable_cores() -> int:
    """Within the affinity mask and a container's CPU quota, both of which OpenCV reads."""
    return cv2.getNumberOfCPUs()
