"""Work in the background that nobody has to wait for."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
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


def one_ahead(items: Iterator[T], is_costly: Callable[[T], bool]) -> Iterator[T]:
    """Starts at once. While the caller works on one costly item, it produces the next."""

    def produce() -> list[T]:
        some = []
        for item in items:
            some.append(item)
            if is_costly(item):
                break
        return some

    def consume(coming: Future[list[T]]) -> Iterator[T]:
        while produced := coming.result():
            coming = started(produce)
            yield from produced

    return consume(started(produce))
