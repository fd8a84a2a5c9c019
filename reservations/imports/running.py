"""Running an import: booking what its plan lists, one booking at a time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.conf import settings
from django.contrib.auth.models import User

from reservations.core.background.heartbeat import beat, beating
from reservations.core.errors import Invalid, Refused, StockBusy
from reservations.core.states import Reason
from reservations.imports import booking
from reservations.imports.options import Finding, Mappings
from reservations.imports.planning import ImportPlan, PlannedBooking, change_finding, stock_finding
from reservations.models import Hotel, ImportedBooking, ImportMapping
from reservations.monitoring.queries import worker_is_alive

PAUSE_SECONDS = 0.2


@dataclass
class ImportProgress:
    """How many of a file's bookings have been booked, were already here, or were left out."""

    total: int
    booked: int = 0
    known: int = 0
    left_out: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def settled(self) -> int:
        """The number of bookings dealt with so far."""
        return self.booked + self.known + self.left_out


def save_mappings(hotel: Hotel, mappings: Mappings) -> None:
    """Save the mappings that staff chose, for the hotel's later imports."""
    ImportMapping.objects.bulk_create(
        [
            ImportMapping(hotel=hotel, kind=kind, spelling=spelling, target=target)
            for kind, words in mappings.items()
            for spelling, target in words.items()
        ],
        update_conflicts=True,
        unique_fields=["hotel", "kind", "spelling"],
        update_fields=["target"],
    )


class ImportRun:
    """An iterable that makes a plan's bookings, and yields the progress after each.

    It is safe to stop between any two bookings, or in the middle of one.
    """

    def __init__(self, hotel: Hotel, plan: ImportPlan, user: User | None = None) -> None:
        self._hotel, self._plan, self._user = hotel, plan, user
        self._wait_seconds_left: float = settings.SAGA_STOCK_WAIT_SECONDS
        left_out = plan.reading.unreadable_bookings + len(plan.changed)
        self.progress = ImportProgress(
            total=len(plan.new) + plan.known + left_out,
            known=plan.known,
            left_out=left_out,
            findings=[*plan.reading.findings, *plan.changed],
        )

    def __iter__(self) -> Iterator[ImportProgress]:
        # Those that did not fit in the plan get a try too, but last, so they cannot take another's stock.
        for planned in beating(sorted(self._plan.new, key=lambda planned: planned.refusal is not None)):
            if findings := self._import_one(planned):
                self.progress.left_out += 1
                self.progress.findings += findings
            yield self.progress
        self.progress.findings.sort(key=lambda finding: finding.row)

    def _import_one(self, planned: PlannedBooking) -> list[Finding]:
        """Make one booking and count it, or return the findings that say why it was left out."""
        file_booking = planned.file_booking
        try:
            earlier = self._book(planned)
        except Invalid as error:
            return [file_booking.locate(problem) for problem in error.problems]
        except Refused as refusal:
            if refusal.reason == Reason.SYSTEM_ERROR:
                raise
            return [stock_finding(file_booking, planned.refusal or refusal.reason)]
        if earlier is None:
            self.progress.booked += 1
        elif earlier.fingerprint == file_booking.fingerprint:
            self.progress.known += 1
        else:
            return [change_finding(file_booking, earlier.booking.reference, ["…"])]
        return []

    def _book(self, planned: PlannedBooking) -> ImportedBooking | None:
        """Book in the planned units, or else in any. Return the earlier import of it, if there is one."""
        hotel, file_booking, key, user = self._hotel, planned.file_booking, planned.key, self._user
        if planned.units:
            try:
                return booking.book(hotel, file_booking, key, planned.units, user, may_wait=False)
            except (Refused, Invalid):
                # The planned room was taken or retired meanwhile; another may do.
                pass
        while True:
            beat()
            try:
                may_wait = self._wait_seconds_left > 0 and worker_is_alive()
                return booking.book(hotel, file_booking, key, {}, user, may_wait=may_wait)
            except StockBusy:
                time.sleep(PAUSE_SECONDS)
                self._wait_seconds_left -= PAUSE_SECONDS
