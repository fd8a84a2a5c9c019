from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from reservations.core.errors import Invalid
from reservations.models import SetupChange
from reservations.setup.editing import describe_totals
from reservations.setup.hotel_file import loading

MOST_PROBLEMS_SHOWN = 200


class Command(BaseCommand):
    help = "Creates or updates a hotel from a TOML file, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            loaded = loading.load(file)
        except Invalid as error:
            lines = [f"  {problem}" for problem in error.problems[:MOST_PROBLEMS_SHOWN]]
            if more := len(error.problems) - len(lines):
                lines.append(f"  and {more} more")
            raise CommandError("\n".join([f"{file} was not loaded, and nothing changed.", *lines])) from None
        if loaded.is_new:
            counts = Counter(change.subject_meta for change in loaded.changes[1:])
            parts = [f"{meta.verbose_name_plural}: {count}" for meta, count in counts.items()]
            lines = [f"Created {loaded.hotel.slug}.", *parts]
        elif loaded.changes:
            lines = [f"Updated {loaded.hotel.slug}.", *map(_described, loaded.changes)]
        else:
            lines = [f"{loaded.hotel.slug} already matches the file; nothing changed."]
        totals = [describe_totals(loaded.retaxed, loaded.hotel.currency)] if loaded.retaxed else []
        # The load has succeeded, even if this terminal cannot show the hotel's names.
        encoding = self.stdout.encoding or "utf-8"
        report = "\n  ".join([*lines, *loaded.notes, *totals])
        self.stdout.write(report.encode(encoding, "backslashreplace").decode(encoding))


def _described(change: SetupChange) -> str:
    if change.action != SetupChange.Action.CHANGED or not change.values:
        return str(change)
    return f"{change}: " + ", ".join(f"{key} {before!r} -> {after!r}" for key, before, after in change.values)
