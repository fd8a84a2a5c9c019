from temporalio import activity

from reservations.mail import delivery
from temporal_app.activities.base import Activities


class MailActivities(Activities):
    @activity.defn(name="send_due_mail")
    async def send_due_mail(self, sender: int) -> int:
        return await self.run(delivery.send_due)
