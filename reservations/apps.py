"""The app's configuration, and that of Django's admin."""

from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class ReservationsConfig(AppConfig):
    default = True
    name = "reservations"
    verbose_name = _("Reservations")

    def ready(self) -> None:
        from reservations.staff import roles

        post_migrate.connect(roles.sync_roles, sender=self)


class AdminConfig(admin_apps.AdminConfig):
    """Django's admin, with the staff site as `admin.site`."""

    default = False
    default_site = "reservations.admin.site.staff_site"
