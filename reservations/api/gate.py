"""What happens to a request before its view: the key, the hotel, and reading the body."""

import json
from http import HTTPStatus
from typing import Any, NoReturn

from django.http import HttpRequest
from ninja.parser import Parser
from ninja.security import HttpBearer

from reservations.api.problems import Rejection
from reservations.models import Hotel
from reservations.staff import api_keys

MAX_BODY_BYTES = 1 << 20
MOST_BYTES_DISCARDED = 128 << 20


class HotelKey(HttpBearer):
    """Leaves the key's hotel in `request.auth`."""

    def authenticate(self, request: HttpRequest, token: str) -> Hotel | None:
        hotel = api_keys.hotel_opened_by(token.strip())
        if hotel:
            assert request.resolver_match
            if hotel.slug != request.resolver_match.kwargs["slug"]:
                raise Rejection(HTTPStatus.NOT_FOUND, "slug", "This key has no hotel of that name.")
            if request.method == "POST":
                _read_body(request)
        return hotel


class StrictJson(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body.decode("utf-8-sig"), parse_constant=_not_json)


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")


def _read_body(request: HttpRequest) -> None:
    # Django takes a body that comes in chunks, with no Content-Length, for an empty one.
    chunked = request.META.get("wsgi.input_terminated") and not request.META.get("CONTENT_LENGTH")
    stream = request.META["wsgi.input"] if chunked else request
    try:
        body = stream.read(MAX_BODY_BYTES + 1)
        # A caller that is cut off while still sending sees a broken pipe, and never reads the answer.
        for _ in range(MOST_BYTES_DISCARDED // MAX_BODY_BYTES):
            if not stream.read(MAX_BODY_BYTES):
                break
    except OSError as error:
        raise Rejection(HTTPStatus.BAD_REQUEST, "body", "The body did not arrive whole.") from error
    if len(body) > MAX_BODY_BYTES:
        raise Rejection(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "body", f"Send at most {MAX_BODY_BYTES} bytes.")
    request._body = body
