"""Work in the background that nobody has to wait for."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import islice
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


def started(call: Callable[[], T]) -> Future[T]:
    """A pool would make Ctrl-C wait for a blocked read, or for the end of throttling."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return result


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Produces the next item while the caller works on this one."""
    coming = started(lambda: list(islice(items, 1)))
    while produced := coming.result():
        coming = started(lambda: list(islice(items, 1)))
        yield produced.pop()
