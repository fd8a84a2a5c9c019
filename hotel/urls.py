from django.contrib import admin
from django.urls import path

from hotel import health

urlpatterns = [
    path("healthz", health.web),
    path("admin/", admin.site.urls),
]
