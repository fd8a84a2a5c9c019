import gc
import logging
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.core.wsgi import get_wsgi_application
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers import gthread

from hotel.stack.product import check_web_port


class SharedLog(Logger):  # type: ignore[misc]
    """Sends gunicorn's errors to our own handler. There is no access log: a guest's link is a secret path."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers = list(logging.root.handlers)


class Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        options = {
            "bind": f"{settings.BIND}:{settings.PORT}",
            "workers": settings.WEB_PROCESSES,
            "worker_class": "gthread",
            "threads": 8,  # each keeps a database connection
            "preload_app": True,
            "keepalive": 75,  # longer than a proxy's own, which would otherwise reuse a closed connection
            "graceful_timeout": 8,
            "logger_class": SharedLog,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_wsgi_application()
        # Collecting garbage would write to what is loaded, and give every process its own copy.
        gc.freeze()
        return application


class Command(BaseCommand):
    help = "Serves the pages and the API with gunicorn, on YADO_PORT."

    def handle(self, *args: Any, **options: Any) -> None:
        check_web_port()
        # Browsers open spare connections and say nothing. By default each holds a thread for 5 s.
        gthread.DEFAULT_WORKER_DATA_TIMEOUT = 0
        Server().run()
