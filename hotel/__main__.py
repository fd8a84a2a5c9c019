"""The entry point of `python -m hotel`."""

from hotel.cli import main

main()
