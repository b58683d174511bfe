"""Connections that threads take turns with, where opening one costs more than a small table's rows."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")


class Pool(Generic[T]):
    """It opens another whenever none is idle. `stack` closes them all."""

    def __init__(self, stack: ExitStack, open_one: Callable[[], AbstractContextManager[T]]) -> None:
        self._stack = stack
        self._open_one = open_one
        self._idle: SimpleQueue[T] = SimpleQueue()

    @contextmanager
    def borrow(self) -> Iterator[T]:
        """One that meets an error is not lent again."""
        try:
            connection = self._idle.get_nowait()
        except Empty:
            connection = self._stack.enter_context(self._open_one())
        yield connection
        self._idle.put(connection)
