"""Work that has to happen on the main thread: macOS asks for the camera's permission only there."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


class Errands:
    def __init__(self) -> None:
        self._waiting: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._attended = False

    def run(self, work: Callable[[], T]) -> T:
        """On the thread that attends, or right here if none does."""
        if not self._attended:
            return work()
        outcome: Future[T] = Future()
        self._waiting.put((work, outcome))
        return outcome.result(timeout=60)

    def attend(self, seconds: float) -> None:
        self._attended = True
        with suppress(queue.Empty):
            work, outcome = self._waiting.get(timeout=seconds)
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
