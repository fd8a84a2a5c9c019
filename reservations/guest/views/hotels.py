from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from reservations.models import Hotel


def hotel_page(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(get_object_or_404(Hotel, slug=slug).local_name, content_type="text/plain")
