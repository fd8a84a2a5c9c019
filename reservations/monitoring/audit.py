"""The audit, which checks every invariant on one snapshot so that running bookings raise no false alarm."""

from dataclasses import dataclass

from django.db import connection
from django.utils import timezone

from reservations.core.background.heartbeat import beating
from reservations.core.db.snapshots import snapshot
from reservations.monitoring.invariants import CHECKS

MOST_EXAMPLES = 10


@dataclass(frozen=True, order=True)
class AuditFinding:
    """One failed check at one hotel, with the number of breaches and a few examples."""

    hotel_id: int
    invariant: int
    breach: str
    count: int
    examples: list[str]

    def __str__(self) -> str:
        more = f" and {self.count - len(self.examples)} more" if self.count > len(self.examples) else ""
        return f"Invariant {self.invariant}. {self.breach}: {', '.join(self.examples)}{more}"


def findings() -> list[AuditFinding]:
    """Run every check over all hotels, and return those that fail. Empty when every invariant holds."""
    found = []
    with snapshot(), connection.cursor() as cursor:
        # These read whole tables once: they gain from memory, and not from being compiled.
        cursor.execute("SET LOCAL work_mem = '64MB'; SET LOCAL jit = off")
        for check in beating(CHECKS):
            cursor.execute(
                f"""SELECT hotel_id, count(*), (array_agg(what ORDER BY what))[:{MOST_EXAMPLES}]
                FROM ({check.sql}) AS breach(hotel_id, what) GROUP BY hotel_id""",
                {"today": timezone.now().date()},
            )
            found += [
                AuditFinding(hotel_id, check.invariant, check.breach, count, examples)
                for hotel_id, count, examples in cursor.fetchall()
            ]
    return sorted(found)
