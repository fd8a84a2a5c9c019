"""Room photos, and nothing else that lies in the uploads."""

import datetime as dt
from pathlib import PurePosixPath

from django.conf import settings
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe
from django.views.static import serve

from reservations.models import RoomPhoto

# No SVG, which can carry scripts.
TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".jfif": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".gif": "image/gif",
}
CACHED_FOR = dt.timedelta(hours=1)


@require_safe
def photo(request: HttpRequest, name: str) -> HttpResponseBase:
    content_type = TYPES.get(PurePosixPath(name).suffix.lower())
    if not content_type or "\0" in name or not RoomPhoto.objects.filter(image=name).exists():
        raise Http404
    response = serve(request, name, document_root=str(settings.MEDIA_ROOT))
    response["Content-Type"] = content_type
    patch_cache_control(response, public=True, max_age=int(CACHED_FOR.total_seconds()))
    return response
