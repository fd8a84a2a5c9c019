"""A stay as an iCalendar file (RFC 5545). It leaves out the private link, since calendars get shared."""

import datetime as dt
import re
from collections.abc import Iterator

from django.utils.translation import gettext

from reservations.core.states import HOLDING
from reservations.models import Booking

LINE_OCTETS = 75


def calendar_file(booking: Booking) -> str:
    hotel = booking.hotel
    description = [
        gettext("Booking %(reference)s") % {"reference": booking.reference},
        gettext("Check-in from %(time)s") % {"time": f"{hotel.check_in_time:%H:%M}"},
        gettext("Check-out by %(time)s") % {"time": f"{hotel.check_out_time:%H:%M}"},
        hotel.phone,
    ]
    properties = {
        "UID": f"{booking.reference}@{hotel.slug}.yado",
        "SEQUENCE": booking.version,
        "DTSTAMP": f"{booking.updated_at.astimezone(dt.UTC):%Y%m%dT%H%M%SZ}",
        # Whole days stay on the hotel's dates wherever the reader is. The end is excluded, like check-out.
        "DTSTART;VALUE=DATE": f"{booking.check_in:%Y%m%d}",
        "DTEND;VALUE=DATE": f"{booking.check_out:%Y%m%d}",
        "SUMMARY": _text(hotel.local_name),
        "LOCATION": _text(hotel.local_address),
        "DESCRIPTION": _text("\n".join(filter(None, description))),
        "STATUS": "CONFIRMED" if booking.status in HOLDING else "CANCELLED",
        "TRANSP": "TRANSPARENT",
    }
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Yado//Reservations//EN", "BEGIN:VEVENT"),
        *(f"{name}:{value}" for name, value in properties.items() if value),
        *("END:VEVENT", "END:VCALENDAR"),
    ]
    return "".join(f"{piece}\r\n" for line in lines for piece in _folded(line))


def _text(text: str) -> str:
    return r"\n".join(re.sub(r"[\\;,]", r"\\\g<0>", text).splitlines())


def _folded(line: str) -> Iterator[str]:
    piece = ""
    for character in line:
        if len((piece + character).encode()) > LINE_OCTETS:
            yield piece
            piece = " "
        piece += character
    yield piece
