"""Addresses for monitors and load balancers."""

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from reservations.selectors.workers import worker_is_alive


@never_cache
def web(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


@never_cache
def worker(request: HttpRequest) -> HttpResponse:
    if worker_is_alive():
        return HttpResponse("ok\n", content_type="text/plain")
    return HttpResponse(
        "no worker has reported lately\n", status=503, content_type="text/plain", headers={"Retry-After": "3"}
    )
