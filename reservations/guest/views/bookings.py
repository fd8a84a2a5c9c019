from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from reservations.models import Booking


def status(request: HttpRequest, token: str) -> HttpResponse:
    return HttpResponse(get_object_or_404(Booking, token=token).status, content_type="text/plain")
