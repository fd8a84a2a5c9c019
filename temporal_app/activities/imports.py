import asyncio
import threading

from temporalio import activity

from reservations.imports import uploads
from temporal_app.activities.base import Activities


class ImportActivities(Activities):
    @activity.defn(name="carry_on_import")
    async def carry_on_import(self, import_id: int) -> None:
        # A thread cannot be cancelled, so it is asked to pause between two bookings.
        pause = threading.Event()
        closing = asyncio.create_task(activity.wait_for_worker_shutdown())
        closing.add_done_callback(lambda _: pause.set())
        try:
            await self.run(uploads.run_import, import_id, pause.is_set)
        finally:
            closing.cancel()
