"""The steps before a view: checking the key and the hotel, and reading the body."""

import json
from collections.abc import Callable
from functools import cached_property, wraps
from http import HTTPStatus
from typing import Any, NoReturn

from django.http import HttpRequest, HttpResponseBase
from ninja.parser import Parser
from ninja.security import HttpBearer

from reservations.api.problems import Rejection
from reservations.models import Hotel
from reservations.staff import api_keys

MAX_BODY_BYTES = 1 << 20
MOST_BYTES_DISCARDED = 128 << 20


class HotelKey(HttpBearer):
    """Authentication by API key, which leaves the key's hotel in `request.auth`."""

    def authenticate(self, request: HttpRequest, token: str) -> Hotel | None:
        hotel = api_keys.hotel_for_key(token.strip())
        if hotel:
            assert request.resolver_match
            if hotel.slug != request.resolver_match.kwargs["slug"]:
                raise Rejection(HTTPStatus.NOT_FOUND, "slug", "This key has no hotel of that name.")
        return hotel


class ApiRequest:
    """A wrapper round Django's request whose `body` has the API's size limit, and may come in chunks."""

    def __init__(self, request: HttpRequest) -> None:
        self.wrapped = request

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)

    @cached_property
    def body(self) -> bytes:
        """Read the body, or raise Rejection. Ninja asks for it only after it has checked the key."""
        environ = self.wrapped.META
        # Django takes a body that comes in chunks, with no Content-Length, for an empty one.
        chunked = environ.get("wsgi.input_terminated") and not environ.get("CONTENT_LENGTH")
        stream = environ["wsgi.input"] if chunked else self.wrapped
        try:
            body: bytes = stream.read(MAX_BODY_BYTES + 1)
            # A caller that is cut off while still sending sees a broken pipe, and never reads the answer.
            for _ in range(MOST_BYTES_DISCARDED // MAX_BODY_BYTES):
                if not stream.read(MAX_BODY_BYTES):
                    break
        except OSError as error:
            raise Rejection(HTTPStatus.BAD_REQUEST, "body", "The body did not arrive whole.") from error
        if len(body) > MAX_BODY_BYTES:
            message = f"Send at most {MAX_BODY_BYTES} bytes."
            raise Rejection(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "body", message)
        return body


def with_api_request(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Wrap one of Ninja's views so that it gets an `ApiRequest`."""

    @wraps(view)
    def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        return view(ApiRequest(request), **arguments)

    return wrapper


class StrictJson(Parser):
    """A JSON parser that takes only UTF-8, with or without a byte order mark, and no NaN or Infinity."""

    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body.decode("utf-8-sig"), parse_constant=_not_json)


def _not_json(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
