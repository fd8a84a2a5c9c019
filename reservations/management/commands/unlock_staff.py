from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from reservations.staff import lockout, two_step


class Command(BaseCommand):
    help = "Lets someone sign in again after too many failed tries, or after losing their phone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--lost-phone", action="store_true", help="also turn two-step sign-in off")

    def handle(self, *args: Any, username: str, lost_phone: bool, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"There is no user named {username!r}.")
        lockout.unlock(username)
        self.stdout.write(f"Unlocked {username}.")
        if lost_phone:
            two_step.turn_off(user)
            self.stdout.write("Two-step sign-in is off.")
