from temporalio import activity

from reservations.monitoring import services as monitoring
from temporal_app.activities.base import Activities


class AuditActivities(Activities):
    @activity.defn(name="audit")
    async def audit(self, _: None) -> int:
        return await self.run(monitoring.run_unattended)
