from collections.abc import Callable
from typing import Any

from temporalio import activity

from reservations.mail import delivery
from temporal_app import messages
from temporal_app.database import Threads


class MailActivities:
    def __init__(self, threads: Threads) -> None:
        self._run = threads.run_as_activity

    def all(self) -> list[Callable[..., Any]]:
        return [self.send_due]

    @activity.defn(name=messages.SEND_DUE_MAIL)
    async def send_due(self, sender: int) -> int:
        return await self._run(delivery.send_due)
