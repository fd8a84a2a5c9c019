"""Django finds the admin's pages through the imports in `reservations/admin/__init__.py`."""

import subprocess
import sys

from django.contrib import admin
from django.contrib.auth.models import Group, User

from reservations.admin.site import staff_site
from reservations.models import RoomType

# In a process of its own, since other tests import modules of the admin.
FIND_UNLISTED = """
import importlib, pkgutil
import django

django.setup()

from django.apps import apps
from django.contrib import admin
import reservations.admin as package
from reservations.admin.pages import PAGES

def registered():
    models = filter(admin.site.is_registered, apps.get_models())
    return {page.name for page in PAGES} | {model.__name__ for model in models}

at_start = registered()
for module in pkgutil.walk_packages(package.__path__, "reservations.admin."):
    importlib.import_module(module.name)
print(*sorted(registered() - at_start))
"""


def test_every_page_and_model_admin_is_registered_at_start_up(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", FIND_UNLISTED], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == [], "import their modules in reservations/admin/__init__.py"


def test_models_are_registered_on_the_site_that_is_served():
    assert admin.site.get_model_admin(RoomType).admin_site is staff_site()
    assert not admin.site.is_registered(User) and not admin.site.is_registered(Group)
