"""The WSGI application, for a server other than `run_web`."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hotel.settings")
application = get_wsgi_application()
