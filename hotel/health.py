"""Health checks for monitors and load balancers."""

from collections.abc import Callable

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from reservations.monitoring.queries import worker_is_alive


def any_host(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Let the monitoring addresses answer to any host name.

    Monitors call each machine by its own address, which is not among the allowed hosts.
    """

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path_info in ("/healthz", "/healthz/worker", "/metrics"):
            request.META["HTTP_HOST"] = "localhost"
        return get_response(request)

    return respond


@never_cache
def web(request: HttpRequest) -> HttpResponse:
    """Answer 200 if this process can reach the database."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


@never_cache
def worker(request: HttpRequest) -> HttpResponse:
    """Answer 200 if a worker has reported lately, and otherwise 503."""
    if worker_is_alive():
        return HttpResponse("ok\n", content_type="text/plain")
    return HttpResponse(
        "no worker has reported lately\n", status=503, content_type="text/plain", headers={"Retry-After": "3"}
    )
