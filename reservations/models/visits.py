from django.db import models
from django.utils import timezone

from reservations.models.operations import Operation


class CountedRequest(models.Model):
    """One use of the open forms, counted for a day against a visitor or a recipient."""

    # A keyed hash, so that the table holds no addresses.
    subject = models.CharField(max_length=64, db_index=True)
    operation = models.ForeignKey(Operation, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.subject
