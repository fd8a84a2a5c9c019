import datetime as dt
import os
import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from reservations.bookings import listing
from reservations.core.spreadsheets.writing import FORMATS
from reservations.core.states import BookingStatus
from reservations.exports.queries import export_rows
from reservations.exports.rows import COLUMNS
from reservations.management.hotels import hotel_named


class Command(BaseCommand):
    help = "Writes a hotel's bookings as CSV or xlsx, in the form that import_bookings reads."

    def add_arguments(self, parser: CommandParser) -> None:
        day = dt.date.fromisoformat
        parser.add_argument("--hotel", required=True, metavar="SLUG")
        parser.add_argument("--output", type=Path, metavar="FILE", help="in place of standard output")
        parser.add_argument("--format", choices=FORMATS, help="by default csv, or the extension of FILE")
        parser.add_argument("--status", choices=[status.value for status in BookingStatus])
        parser.add_argument("--from", dest="first", type=day, metavar="DATE", help="with a night on or after")
        parser.add_argument("--to", dest="leaving", type=day, metavar="DATE", help="with a night before")

    def handle(self, *args: Any, output: Path | None, **options: Any) -> None:
        filters = {name: options[name] for name in ("status", "first", "leaving")}
        bookings = listing.matching(hotel_named(options["hotel"]), **filters)
        extension = options["format"] or ("xlsx" if output and output.suffix.lower() == ".xlsx" else "csv")
        chunks = FORMATS[extension].chunks(COLUMNS, export_rows(bookings))
        try:
            if output:
                # The file holds guests' details, so only its owner may read it.
                with open(output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.writelines(chunks)
            else:
                sys.stdout.buffer.writelines(chunks)
                sys.stdout.buffer.flush()
        except OSError as error:
            raise CommandError(f"Cannot write {output or 'the export'}: {error.strerror}") from None
