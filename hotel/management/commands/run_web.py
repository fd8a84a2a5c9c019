import gc
import logging
import selectors
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.core.wsgi import get_wsgi_application
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from hotel.stack.product import check_web_port


class GunicornLogger(Logger):  # type: ignore[misc]
    """A logger that sends gunicorn's errors to our own handler.

    There is no access log: a guest's link is a secret path.
    """

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers = list(logging.root.handlers)


class WebWorker(ThreadWorker):  # type: ignore[misc]
    """gunicorn's threaded worker, which here gives a connection a thread only once it has sent something.

    Browsers open spare connections and say nothing. gunicorn lets each hold a thread for 5 s before it
    sets the connection aside, and has no setting for that time.
    """

    def enqueue_req(self, conn: Any) -> None:
        if conn.initialized or conn.wait_for_data(0):
            super().enqueue_req(conn)
            return
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self.on_pending_socket_readable, conn))


class WebServer(BaseApplication):  # type: ignore[misc]
    """gunicorn, configured from Django's settings."""

    def load_config(self) -> None:
        options = {
            "bind": f"{settings.BIND}:{settings.PORT}",
            "workers": settings.WEB_PROCESSES,
            "worker_class": WebWorker,
            "threads": 8,  # each keeps a database connection
            "preload_app": True,
            "keepalive": 75,  # longer than a proxy's own, which would otherwise reuse a closed connection
            "graceful_timeout": 8,
            "logger_class": GunicornLogger,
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
        WebServer().run()
