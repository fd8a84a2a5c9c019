"""Storing the audit's results for the admin, and the workers' reports that they are alive."""

import logging

from django.db.models.functions import Now
from django.utils import timezone

from reservations.core.states import Queue
from reservations.models import AuditResult, Hotel, WorkerReport
from reservations.monitoring import audit

logger = logging.getLogger(__name__)


def run() -> list[AuditResult]:
    """Run the audit, and store one result for each hotel in place of the last."""
    began, found = timezone.now(), audit.findings()
    results = [
        AuditResult(
            hotel=hotel, checked_at=began, findings=[str(one) for one in found if one.hotel_id == hotel.pk]
        )
        for hotel in Hotel.objects.order_by("pk")
    ]
    return AuditResult.objects.bulk_create(
        results, update_conflicts=True, unique_fields=["hotel"], update_fields=["checked_at", "findings"]
    )


def run_unattended() -> int:
    """Run the audit, log each check that failed, and return how many did."""
    lines = [(result.hotel.slug, line) for result in run() for line in result.findings]
    for slug, line in lines:
        logger.error("The audit of %s failed. %s", slug, line)
    return len(lines)


def report_alive(queues: list[Queue]) -> None:
    """Record that a worker is serving these queues now."""
    WorkerReport.objects.bulk_create(
        [WorkerReport(queue=queue, seen_at=Now()) for queue in sorted(queues)],
        update_conflicts=True,
        unique_fields=["queue"],
        update_fields=["seen_at"],
    )
