"""Runs the services, which block, for code in the worker's event loop."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, close_old_connections
from temporalio import activity

from reservations.core.errors import BusinessError
from temporal_app.failures import to_temporal

logger = logging.getLogger(__name__)
Params = ParamSpec("Params")
Result = TypeVar("Result")

DATABASE_AWAY = (OperationalError, InterfaceError)
HEARTBEAT_SECONDS = 1
# A connection that worked this lately is not checked first: no database restarts as quickly.
TRUSTED_SECONDS = 0.2


class Threads:
    """Each thread keeps a database connection of its own."""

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

    async def run_as_activity(
        self, service: Callable[Params, Result], *args: Params.args, **kwargs: Params.kwargs
    ) -> Result:
        work = self.run(service, *args, **kwargs)
        try:
            if not activity.info().is_local:
                while not (await asyncio.wait([work], timeout=HEARTBEAT_SECONDS))[0]:
                    activity.heartbeat()
            return await work
        except BusinessError as error:
            raise to_temporal(error) from None
        except Exception as error:
            info = activity.info()
            logger.warning(
                "%s failed in %s, attempt %s: %s",
                info.activity_type,
                info.workflow_id,
                info.attempt,
                type(error).__name__,
                exc_info=not isinstance(error, DATABASE_AWAY),
                extra={"workflow": info.workflow_id},
            )
            raise to_temporal(error) from None
        finally:
            # Drops work that never started. What has started runs on, and the ledger makes that safe.
            work.cancel()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
