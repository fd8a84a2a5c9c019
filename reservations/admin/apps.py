import pkgutil
from importlib import import_module

from django.contrib.admin import apps

from reservations import admin as package


class AdminConfig(apps.AdminConfig):
    default_site = "reservations.admin.site.Site"

    def ready(self) -> None:
        super().ready()
        # The site lives in this package, so the package cannot import the modules that register on it.
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
