import copy
import io
import json

import pytest

from reservations.models import Booking
from tests.api.calling import body, fields_named
from tests.builders import day

FULL = body(portions=2, cars=1, language="en", expected_total="27000")
FULL["guest"] |= {"phone": "0123", "allergies": "None", "notes": "Late"}
FULL["rooms"][0] |= {"child_ages": [4], "check_in": str(day(0)), "check_out": str(day(2))}
FULL["dinners"][0]["sitting"] = ""
FULL["parking"][0] |= {"plate": "AB 12", "check_in": str(day(0)), "check_out": str(day(2))}
NEVER_RIGHT = [True, 2.0, -1, 10**400, "a\x00b", "\ud800", "x" * 5000, {"x": 1}, [[[]]]]


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for name, child in children:
        yield (*path, name)
        yield from places(child, (*path, name))


def with_value(path, value):
    changed = parent = copy.deepcopy(FULL)
    for name in path[:-1]:
        parent = parent[name]
    parent[path[-1]] = value
    return changed


def test_a_wrong_value_anywhere_is_refused_by_name_and_stores_nothing(api):
    for path in places(FULL):
        where = ".".join(map(str, path))
        for value in NEVER_RIGHT:
            named = fields_named(api.post("/bookings", with_value(path, value)), 422)
            assert any(name.startswith(where) or where.startswith(name) for name in named), (where, named)
    assert not Booking.objects.exists()
    assert api.book(FULL)["status"] == "confirmed"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("check_in",), 20270310),
        (("check_in",), "2027-02-30"),
        (("check_in",), "0001-01-01"),
        (("check_out",), "9999-12-31"),
        (("check_out",), f"{day(2)}T00:00:00"),
        (("rooms", 0, "check_out"), "9999-12-31"),
        (("rooms", 0, "adults"), "2"),
        (("rooms", 0, "adluts"), 2),
        (("dinners", 0, "sitting"), "25:00"),
        (("guest", "email"), "nobody"),
        (("expected_total",), "NaN"),
        (("dinner",), []),
    ],
)
def test_the_error_names_exactly_the_field(api, path, value):
    assert fields_named(api.post("/bookings", with_value(path, value)), 422) == [".".join(map(str, path))]


@pytest.mark.parametrize("key", ["\ud800", "\x00", "k" * 100_000], ids=["surrogate", "nul", "long"])
def test_a_strange_unknown_key_gets_a_short_answer(api, key):
    reply = api.post("/bookings", FULL | {key: 1})
    assert fields_named(reply, 422) and len(reply.content) < 1000


@pytest.mark.parametrize(
    "content",
    [b"", b"{", b"a=1", b'{"a": "\xff"}', b'{"a": NaN}', b"[" * 100_000, b"9" * 5000, "{}".encode("utf-16")],
    ids=lambda content: repr(content[:10]),
)
def test_a_body_that_is_not_json_gets_400(api, content):
    assert fields_named(api.post("/bookings", content), 400) == ["body"]


@pytest.mark.parametrize("content", [b"null", b"[]", b"1", b'"text"'])
def test_json_that_is_not_an_object_gets_422(api, content):
    assert fields_named(api.post("/bookings", content), 422) == ["body"]


def test_a_byte_order_mark_and_a_body_sent_in_chunks_are_read(api):
    content = json.dumps(body()).encode("utf-8-sig")
    chunked = {"wsgi.input": io.BytesIO(content), "wsgi.input_terminated": True, "HTTP_IDEMPOTENCY_KEY": "k"}
    assert api.client.generic("POST", f"{api.base}/bookings", **chunked).status_code == 202


def test_a_body_is_not_read_without_a_key(api):
    sent = io.BytesIO(b" " * 5_000_000)
    chunked = {"wsgi.input": sent, "wsgi.input_terminated": True, "HTTP_AUTHORIZATION": "Bearer wrong"}
    assert (api.client.generic("POST", f"{api.base}/bookings", **chunked).status_code, sent.tell()) == (
        401,
        0,
    )


def test_a_body_over_the_limit_gets_413(api):
    assert fields_named(api.post("/bookings", b" " * (2**20 + 1)), 413) == ["body"]


def test_a_body_over_the_limit_is_read_to_its_end_so_that_the_caller_hears_the_answer(api):
    sent = io.BytesIO(b" " * 5_000_000)
    reply = api.client.generic(
        "POST", f"{api.base}/bookings", CONTENT_LENGTH="5000000", **{"wsgi.input": sent}
    )
    assert (reply.status_code, sent.read()) == (413, b"")


@pytest.mark.parametrize(("key", "status"), [("", 400), ("k" * 256, 422), ("a\x00", 422)])
def test_the_idempotency_key_is_checked(api, key, status):
    assert fields_named(api.post("/bookings", body(), key), status) == ["Idempotency-Key"]


def test_a_post_with_no_idempotency_key_gets_400(api):
    reply = api.client.post(f"{api.base}/bookings", body(), "application/json")
    assert fields_named(reply, 400) == ["Idempotency-Key"]


@pytest.mark.parametrize(
    ("address", "field"),
    [
        ("availability?to=2027-03-10", "from"),
        ("availability?from=2027-03-10&to=2027-03-10", "to"),
        ("availability?from=0001-01-01&to=9999-12-31", "to"),
        ("availability?from=1800000000&to=2027-03-10", "from"),
        ("bookings?q=%00", "q"),
        ("bookings?limit=0", "limit"),
        ("bookings?status=lost", "status"),
        ("bookings?status=pending&status=confirmed", "status"),
        ("bookings?cursor=1", "cursor"),
        ("bookings?changed_since=2027-03-10T00:00:00", "changed_since"),
        ("bookings?changed_since=0001-01-01T00:00:00%2B09:00", "changed_since"),
        ("bookings?changedsince=1", "changedsince"),
    ],
)
def test_a_wrong_parameter_is_named(api, address, field):
    assert fields_named(api.client.get(f"{api.base}/{address}"), 422) == [field]


def test_wrong_addresses_and_methods_are_problems_too(api):
    assert (
        fields_named(api.get("/bookings/%00"), 404)
        == fields_named(api.get("/bookings/%FF"), 404)
        == ["reference"]
    )
    for address in ("/api/", "/api/v2/hotels", f"{api.base}/bookings/"):
        assert fields_named(api.client.post(address), 404) == ["path"]
    reply = api.client.delete(f"{api.base}/bookings")
    assert fields_named(reply, 405) == ["method"] and "POST" in reply["Allow"]
    assert fields_named(api.client.get("/api/v1/"), 404) == []
    assert fields_named(api.client.get(f"{api.base}/bookings?" + "a=1&" * 2000), 400) == []
