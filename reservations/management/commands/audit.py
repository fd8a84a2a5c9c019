from typing import Any

from django.core.management import BaseCommand, CommandError

from reservations.monitoring import services as monitoring


class Command(BaseCommand):
    help = "Checks every invariant from the rows. Exits with 1, and says what is broken, unless all hold."

    def handle(self, *args: Any, **options: Any) -> None:
        broken = [f"{result.hotel.slug}: {line}" for result in monitoring.run() for line in result.findings]
        if broken:
            self.stdout.write("\n".join(broken))
            raise CommandError("The audit failed.")
        self.stdout.write("Every invariant holds.")
