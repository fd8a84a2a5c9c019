"""Whether anything is there to carry out requests."""

import datetime as dt

from django.db.models.functions import Now

from reservations.core.states import Queue
from reservations.models import WorkerReport

SILENCE_ALLOWED = dt.timedelta(seconds=15)


def worker_is_alive(queue: Queue = Queue.BOOKINGS) -> bool:
    return WorkerReport.objects.filter(queue=queue, seen_at__gt=Now() - SILENCE_ALLOWED).exists()
