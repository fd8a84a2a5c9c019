"""The project's top-level addresses."""

from django.contrib import admin
from django.urls import include, path

from hotel import health, metrics

urlpatterns = [
    path("healthz", health.web),
    path("healthz/worker", health.worker),
    path("metrics", metrics.page),
    path("api/", include("reservations.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("reservations.web.urls")),
]
