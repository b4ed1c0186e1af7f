"""Worker processes, for libraries that hold the GIL or cannot be interrupted.

loky's workers never import `__main__`, so they suit notebooks and scripts with no guard.
"""

from __future__ import annotations

import multiprocessing
import multiprocessing.util
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import loky

from subword.errors import Error

T = TypeVar("T")

IDLE_SECONDS = 10
POLL_SECONDS = 0.2

# Python would look for modules in the working folder, where a tokenize.py is likely.
_SAFE_PATH = {"PYTHONSAFEPATH": "1"}

_shared: dict[tuple[int, int], Pool] = {}


class Pool:
    """Processes that start when there is work, and end when there has been none for a while."""

    def __init__(self, size: int) -> None:
        with _inherited_by_children():
            self._executor = loky.ProcessPoolExecutor(
                size,
                timeout=IDLE_SECONDS,
                initializer=signal.signal,
                initargs=(signal.SIGINT, signal.SIG_IGN),
                env=_SAFE_PATH,
            )
        self._is_new = True
        self.is_broken = False
        # A child of multiprocessing runs no atexit hook before it waits for its own children.
        self.close = multiprocessing.util.Finalize(None, self._kill, exitpriority=100)

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        with self._reporting(), _inherited_by_children(self._is_new):
            self._is_new = False
            future: Future[T] = self._executor.submit(function, *arguments)
        return future

    def result(self, future: Future[T]) -> T:
        with self._reporting():
            return future.result()

    def _kill(self) -> None:
        self._executor.shutdown(kill_workers=True)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BrokenExecutor as error:
            self.is_broken = True
            raise Error(
                "a worker process ended early. If memory ran out, use less text or fewer threads"
            ) from error


def _disown_workers() -> None:
    """After a bare fork, multiprocessing would wait at exit for the parent's workers, and fail."""
    children: set[object] = getattr(multiprocessing.process, "_children", set())
    children -= {child for child in children if type(child).__module__.startswith("loky.")}


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_workers)


def can_start() -> bool:
    """A daemon, such as a worker of PyTorch's DataLoader, may have no children."""
    return not multiprocessing.current_process().daemon


def shared_pool(size: int) -> Pool:
    """A pool that outlives the call. A forked child lacks its threads, and so gets another."""
    key = (os.getpid(), size)
    if key not in _shared or _shared[key].is_broken:
        _shared[key] = Pool(size)
    return _shared[key]


def run_apart(function: Callable[[], T], waiting: Callable[[], object]) -> T:
    """Calls `function` in a process of its own, which Ctrl-C ends, and `waiting` now and then."""
    if not can_start():
        return function()
    pool = Pool(1)
    try:
        future = pool.submit(function)
        while wait([future], timeout=POLL_SECONDS).not_done:
            waiting()
        return pool.result(future)
    finally:
        pool.close()


@contextmanager
def _inherited_by_children(needed: bool = True) -> Iterator[None]:
    """Processes that start meanwhile get a safe path, and print nothing on an early Ctrl-C."""
    if not needed:
        yield
        return
    added = {name: value for name, value in _SAFE_PATH.items() if name not in os.environ}
    set_mask: Any = getattr(signal, "pthread_sigmask", None)
    before = set_mask and set_mask(signal.SIG_BLOCK, [signal.SIGINT])
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        if set_mask:
            set_mask(signal.SIG_SETMASK, before)
