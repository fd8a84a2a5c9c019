"""Runs the services, which block, for code in the worker's event loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import close_old_connections

Params = ParamSpec("Params")
Result = TypeVar("Result")

# A connection that worked this lately is not checked first: no database restarts as quickly.
TRUSTED_SECONDS = 0.2


class Threads:
    """A pool of threads, each of which keeps a database connection of its own."""

    def __init__(self, name: str, size: int) -> None:
        self._pool = ThreadPoolExecutor(size, thread_name_prefix=name)
        self._thread = threading.local()

    def run(
        self, service: Callable[Params, Result], *args: Params.args, **kwargs: Params.kwargs
    ) -> asyncio.Future[Result]:
        def connected() -> Result:
            if time.monotonic() > vars(self._thread).pop("sound_until", 0):
                close_old_connections()
            result = service(*args, **kwargs)
            self._thread.sound_until = time.monotonic() + TRUSTED_SECONDS
            return result

        return asyncio.get_running_loop().run_in_executor(self._pool, connected)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
