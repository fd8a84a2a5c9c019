"""Connections that drop in mid-request. test_up.py has the database that is away altogether."""

import pytest
from django.db import connection, transaction
from django.http import HttpResponse
from django.urls import include, path

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.urls(__name__)]


def run(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


@transaction.atomic
def drop_connection(request):
    run("SELECT pg_terminate_backend(pg_backend_pid())")


def drop_before_the_session_is_saved(request):
    request.session["seen"] = True
    with connection.get_new_connection(connection.get_connection_params()) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [connection.connection.info.backend_pid])
    return HttpResponse()


urlpatterns = [
    path("drop", drop_connection),
    path("api/drop", drop_connection),
    path("late", drop_before_the_session_is_saved),
    path("bug/<token>", lambda request, token: run("SELECT 1 / 0")),
    path("", include("hotel.urls")),  # the error pages link to these
]


@pytest.fixture
def client(client):
    client.raise_request_exception = False
    yield client
    connection.close()


@pytest.mark.parametrize("address", ["/drop", "/late"])
def test_a_page_that_loses_its_connection_asks_the_guest_to_send_it_again(client, address):
    response = client.post(address)
    assert (response.status_code, response["Retry-After"]) == (503, "3")
    assert "send your form again" in response.text


def test_an_api_call_that_loses_its_connection_gets_a_problem(client):
    response = client.post("/api/drop")
    assert (response["Content-Type"], response["Retry-After"]) == ("application/problem+json", "3")
    assert response.json()["status"] == response.status_code == 503


def test_a_bug_is_no_outage_and_its_log_hides_the_path(client, caplog):
    assert client.get("/bug/s3cret").status_code == 500
    assert caplog.messages == ["Internal Server Error: /bug/<token>"]
