from django.contrib import admin
from django.urls import path

from hotel import health

urlpatterns = [
    path("healthz", health.web),
    path("healthz/worker", health.worker),
    path("admin/", admin.site.urls),
]
