from typing import Any

from django.core.management import BaseCommand

from reservations.sample import demo


class Command(BaseCommand):
    help = "Adds a sample inn with bookings around today, unless it is there already."

    def handle(self, *args: Any, **options: Any) -> None:
        hotel = demo.load()
        self.stdout.write(f"The sample hotel, {hotel.name}, has {hotel.bookings.count()} bookings.")
        if night := demo.night_without_parking(hotel):
            self.stdout.write(
                f"Its car park is full on {night} ({night:%A}). Book that night with dinner and a car"
                " to see the room and the dinner given back."
            )
