"""A stay as an iCalendar file (RFC 5545). It leaves out the private link, since calendars get shared."""

import datetime as dt

from django.utils.translation import gettext
from icalendar import Calendar, Event

from reservations.core.states import HOLDING
from reservations.models import Booking


def calendar_file(booking: Booking) -> bytes:
    """Return a calendar with the stay as its one event, in the active language."""
    hotel = booking.hotel
    description = [
        gettext("Booking %(reference)s") % {"reference": booking.reference},
        gettext("Check-in from %(time)s") % {"time": f"{hotel.check_in_time:%H:%M}"},
        gettext("Check-out by %(time)s") % {"time": f"{hotel.check_out_time:%H:%M}"},
        hotel.phone,
    ]
    properties = {
        "uid": f"{booking.reference}@{hotel.slug}.yado",
        "sequence": booking.version,
        "dtstamp": booking.updated_at.astimezone(dt.UTC),
        # Whole days stay on the hotel's dates wherever the reader is. The end is excluded, like check-out.
        "dtstart": booking.check_in,
        "dtend": booking.check_out,
        "summary": hotel.local_name,
        "location": hotel.local_address,
        "description": "\n".join(filter(None, description)),
        "status": "CONFIRMED" if booking.status in HOLDING else "CANCELLED",
        "transp": "TRANSPARENT",
    }
    event = Event()
    for name, value in properties.items():
        if value:
            event.add(name, value)
    calendar = Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//Yado//Reservations//EN")
    calendar.add_component(event)
    return bytes(calendar.to_ical())
