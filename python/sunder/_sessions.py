"""The engine's sessions, which keep devices, handles and compiled kernels between calls.

One job runs at a time in a process: it takes all the cores or the whole GPU anyway.
"""

import atexit
import ctypes
import functools
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from sunder import _core
from sunder._progress import ProgressLine, describe

T = TypeVar("T")
MOST_KEPT = 4
SECONDS_TO_STOP = 0.8


class Machine(NamedTuple):
    """What a session is opened with. 0 is the default, and -1 any GPU."""

    device: str = "auto"
    collectives: str = "auto"
    gpu: int = -1
    threads: int = 0
    memory: int = 0
    gpu_memory: int = 0


turn = threading.Lock()
kept: dict[Machine, _core.Session] = {}


def session_for(machine: Machine) -> _core.Session:
    session = kept.pop(machine, None) or _core.Session(*machine, None)
    kept[machine] = session
    if len(kept) > MOST_KEPT:
        kept.pop(next(iter(kept)), None)
    return session


@functools.cache
def worker() -> queue.SimpleQueue[Callable[[], None]]:
    """One thread serves all calls: CUDA takes as long to set one up as a small job takes."""
    tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    threading.Thread(target=serve, name="sunder", daemon=True).start()
    return tasks


def in_turn(session: _core.Session, work: Callable[[], T], is_quick: bool) -> T:
    """Does `work`, which blocks in the engine, so that Ctrl-C ends the wait within a second.

    A step that cannot be interrupted then finishes in the background, and the next call waits.
    """
    if is_quick:
        with turn:
            session.withdraw_stop()
            return work()
    outcome: list[T] = []
    failure: list[BaseException] = []
    is_cancelled = threading.Event()
    has_turn = threading.Event()
    is_done = threading.Event()

    def serve() -> None:
        with turn:
            session.withdraw_stop()
            has_turn.set()
            try:
                if not is_cancelled.is_set():
                    outcome.append(work())
            except BaseException as error:
                failure.append(error)
            has_turn.clear()
        is_done.set()

    line = ProgressLine()
    began = time.monotonic()
    try:
        worker().put(serve)
        while not is_done.wait(0.1):
            if has_turn.is_set() and time.monotonic() > began + 1:
                line.show(describe(session.progress()))
    except BaseException:
        is_cancelled.set()
        if has_turn.is_set():
            session.stop()
            is_done.wait(SECONDS_TO_STOP)
        raise
    finally:
        line.show("")
    if failure:
        raise failure.pop()
    return outcome.pop()


def forget_after_fork() -> None:
    """The parent's sessions have no threads here, so they can be neither used nor destroyed."""
    global turn
    turn = threading.Lock()
    worker.cache_clear()
    for session in kept.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
    kept.clear()


def close() -> None:
    """No job may be running while the interpreter is taken apart."""
    for session in kept.values():
        session.stop()
    with turn:
        kept.clear()


os.register_at_fork(after_in_child=forget_after_fork)
atexit.register(close)
