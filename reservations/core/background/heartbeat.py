"""Lets long work show that it is still getting somewhere, without knowing who watches.

The work calls `beat` as it goes. Work that hangs stops calling it, which a timer beside it would not.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

INTERVAL_SECONDS = 1.0


@dataclass
class _Listener:
    send: Callable[[], object]
    last_sent: float


_listener: ContextVar[_Listener | None] = ContextVar("heartbeat", default=None)


def beat() -> None:
    """Report progress. It is cheap enough for an inner loop, and does nothing if nobody listens."""
    listener = _listener.get()
    if listener and time.monotonic() - listener.last_sent >= INTERVAL_SECONDS:
        listener.last_sent = time.monotonic()
        listener.send()


def beating(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, with a beat before each."""
    for item in items:
        beat()
        yield item


@contextmanager
def sent_to(send: Callable[[], object]) -> Iterator[None]:
    """Call `send`, at most once in each interval, when the work inside the block beats."""
    token = _listener.set(_Listener(send, time.monotonic()))
    try:
        yield
    finally:
        _listener.reset(token)
