from django.db import models
from django.utils import timezone

from reservations.models.hotels import Hotel


class AuditResult(models.Model):
    """What the latest audit found at one hotel."""

    hotel = models.OneToOneField(Hotel, models.CASCADE, primary_key=True, related_name="audit_result")
    checked_at = models.DateTimeField(default=timezone.now)
    # One line for each check that failed; empty when every invariant holds.
    findings = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"{self.hotel} {self.checked_at}"
