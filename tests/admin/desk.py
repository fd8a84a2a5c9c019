"""A clerk's way through the pages, and a clock to move."""

import datetime as dt
from html.parser import HTMLParser
from zoneinfo import ZoneInfo

import time_machine
from django.urls import reverse

from reservations.core.states import Channel
from reservations.frontdesk import services as frontdesk
from reservations.frontdesk.movements import Movement
from tests.builders import caller, day


def at(offset, hour=16, minute=0):
    """That day and time in Tokyo."""
    moment = dt.datetime.combine(day(offset), dt.time(hour, minute), ZoneInfo("Asia/Tokyo"))
    return time_machine.travel(moment.astimezone(dt.UTC).timestamp())


def clerk(key=None):
    return caller(Channel.DESK, key)


def move(booking, movement, key=None, version=None, **choices):
    return frontdesk.record_movement(
        booking, Movement(movement), clerk(key), frontdesk.MovementOptions(**choices), version=version
    )


def url(name, *args):
    return reverse(f"admin:{name}", args=args)


def page_of(booking):
    return url("reservations_booking_change", booking.pk)


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.select, self.textarea = [], None, None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.forms.append((attrs.get("action", ""), {}))
        elif tag == "input" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            blank = "on" if attrs.get("type") == "checkbox" else ""
            self.forms[-1][1].setdefault(attrs["name"], []).append(attrs.get("value", blank))
        elif tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and ("selected" in attrs or self.select not in self.forms[-1][1]):
            self.forms[-1][1][self.select] = [attrs["value"]]
        elif tag == "textarea":
            self.textarea = attrs["name"]

    def handle_data(self, data):
        if self.textarea:
            self.forms[-1][1][self.textarea], self.textarea = [data.removeprefix("\n")], None


def fields(page, action=""):
    """What a browser would send from the page's first posting form with this action."""
    parser = _Forms()
    parser.feed(page.text)
    return next(sent for target, sent in parser.forms if target == action and "_hotel" in sent)


def submit(client, page, changes=None, action=""):
    sent = fields(page, action) | (changes or {})
    return client.post(action or page.request["PATH_INFO"], sent, follow=True)
