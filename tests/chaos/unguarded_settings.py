from hotel.settings import *  # noqa: F403

INSTALLED_APPS += ["tests.chaos.unguarded.Unguarded"]  # noqa: F405
