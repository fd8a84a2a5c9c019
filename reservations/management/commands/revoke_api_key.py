from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from reservations.management.hotels import hotel_named
from reservations.staff import api_keys


class Command(BaseCommand):
    help = "Stops an API key from working, at once and for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="The key's name, or its first 12 characters or more.")
        parser.add_argument("--hotel", required=True, metavar="SLUG")

    def handle(self, *args: Any, name: str, hotel: str, **options: Any) -> None:
        live = list(hotel_named(hotel).api_keys.filter(revoked_at=None))
        meant = [key for key in live if name == key.name or name.startswith(key.beginning)]
        if len(meant) != 1:
            fault = "Several keys have that name; give the start of one" if meant else "No such key is in use"
            listed = "".join(f"\n  {key.beginning}  {key.name}" for key in meant or live)
            raise CommandError(f"{fault}.{listed}")
        api_keys.revoke(meant[0])
        self.stdout.write(f"Revoked {meant[0].name} ({meant[0].beginning}).")
