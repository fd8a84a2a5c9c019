import asyncio
import threading
from collections.abc import Callable
from typing import Any

from temporalio import activity

from reservations.imports import uploads
from temporal_app import messages
from temporal_app.database import Threads


class ImportActivities:
    def __init__(self, threads: Threads) -> None:
        self._run = threads.run_as_activity

    def all(self) -> list[Callable[..., Any]]:
        return [self.carry_on]

    @activity.defn(name=messages.CARRY_ON_IMPORT)
    async def carry_on(self, import_id: int) -> None:
        # A thread cannot be cancelled, so it is asked to pause between two bookings.
        pause = threading.Event()
        closing = asyncio.create_task(activity.wait_for_worker_shutdown())
        closing.add_done_callback(lambda _: pause.set())
        try:
            await self._run(uploads.carry_on, import_id, pause.is_set)
        finally:
            closing.cancel()
