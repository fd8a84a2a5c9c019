from collections.abc import Callable
from typing import Any

from temporalio import activity

from reservations.monitoring import services as monitoring
from temporal_app import messages
from temporal_app.database import Threads


class AuditActivities:
    def __init__(self, threads: Threads) -> None:
        self._run = threads.run_as_activity

    def all(self) -> list[Callable[..., Any]]:
        return [self.audit]

    @activity.defn(name=messages.AUDIT)
    async def audit(self, _: None) -> int:
        return await self._run(monitoring.run_unattended)
