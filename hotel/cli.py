"""The entry point behind both `manage.py` and the installed `yado` command."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hotel.settings")
    execute_from_command_line(sys.argv)
