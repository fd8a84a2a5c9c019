"""The worker's endless loops, which outlive any outage of PostgreSQL or Temporal."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

import psycopg
from django.db import connection
from psycopg import sql

logger = logging.getLogger(__name__)
POLL_SECONDS = 1.0


async def repeat(
    name: str, task: Callable[[], Awaitable[object]], seconds: float, wake: asyncio.Event | None = None
) -> None:
    """Run the task every so often, when woken, and soon after a failure. Log a run of failures once."""
    wake, failing = wake or asyncio.Event(), False
    while True:
        wake.clear()
        try:
            await task()
        except Exception as error:
            if not failing:
                logger.warning("Cannot %s, and will keep trying: %s", name, first_line(error))
            failing = True
        else:
            if failing:
                logger.info("Can %s again", name)
            failing = False
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS if failing else seconds):
                await wake.wait()


async def listen(wakers: dict[str, asyncio.Event]) -> None:
    """Set a channel's event at each of its PostgreSQL notifications, until the connection is lost."""
    params = connection.get_connection_params()
    # Django's cursor class is for blocking connections.
    del params["cursor_factory"]
    async with await psycopg.AsyncConnection.connect(**params, autocommit=True) as link:
        for channel, wake in wakers.items():
            await link.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
            wake.set()
        async for notification in link.notifies():
            wakers[notification.channel].set()


def first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
