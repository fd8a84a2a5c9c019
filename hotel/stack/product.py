"""The web server and the workers, as children of `up`."""

import sys
from pathlib import Path

from django.conf import settings

from hotel.environment import HOME, IN_CHECKOUT
from hotel.stack import ports
from hotel.stack.child import Child
from hotel.stack.errors import StackError

# -P keeps a `hotel` folder in the working directory from standing in for the installed package.
MANAGE: list[str | Path] = (
    [sys.executable, HOME / "manage.py"] if IN_CHECKOUT else [sys.executable, "-P", "-m", "hotel"]
)


def check_web_port() -> None:
    """Raise StackError unless the web server could listen on its port."""
    try:
        ports.check_free(settings.PORT, settings.BIND)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise StackError(
            f"Cannot listen on port {settings.PORT} of {settings.BIND}: {cause}. Set YADO_PORT to another."
        ) from error


class _Command(Child):
    def environment(self) -> dict[str, str]:
        # glibc would give each thread a heap of its own, though Python runs only one of them at a time.
        return {"MALLOC_ARENA_MAX": "2"} | super().environment()


class Web(_Command):
    name = "The web server"

    def command(self) -> list[str | Path]:
        return [*MANAGE, "run_web"]

    def is_ready(self) -> bool:
        return ports.is_listening(settings.PORT, settings.BIND)


class Worker(_Command):
    name = "A worker"
    stop_seconds = 20.0

    def command(self) -> list[str | Path]:
        return [*MANAGE, "run_worker"]
