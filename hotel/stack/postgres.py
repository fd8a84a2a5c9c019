"""The data folder's own PostgreSQL."""

import locale
import logging
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg
from psycopg import conninfo, pq, sql

from hotel.stack import binaries, orphans, unprivileged
from hotel.stack.child import Child
from hotel.stack.errors import StackError
from hotel.stack.folder import DataFolder
from hotel.stack.ports import LOOPBACK

logger = logging.getLogger(__name__)

# Whatever else may come to listen on the port is never sent the password itself.
_SAFE_LOGIN: dict[str, Any] = {"require_auth": "scram-sha-256", "sslmode": "disable", "gssencmode": "disable"}
# libpq gives no code for a failed connection. The local server speaks English.
WRONG_PASSWORD = "password authentication failed"
USER = "yado"
DATABASE = "postgres"  # the one that initdb makes: the cluster serves nothing else
SERVER_SETTINGS = {
    # A password over loopback keeps other local users out, and has no limit on the folder's path.
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    "max_connections": "200",
    # Full within the first few thousand bookings, so memory then stays level. The kernel caches the rest.
    "shared_buffers": "32MB",
    # Recovery after a crash replays the log since the last checkpoint, and steps retry for only 3 s.
    "checkpoint_timeout": "60s",
    "max_wal_size": "256MB",
    "log_checkpoints": "off",
    # Errors and their statements can quote guests' details. Yado logs each one's code instead.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    # Compiling a query takes longer than any of ours runs.
    "jit": "off",
    # The default is for spinning disks, and has a week's report read every booking there ever was.
    "random_page_cost": "1.1",
}


def database_settings(folder: DataFolder) -> dict[str, Any]:
    """Return Django's settings for the folder's cluster."""
    return {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": LOOPBACK,
        "PORT": folder.port("postgres"),
        "NAME": DATABASE,
        "USER": USER,
        "PASSWORD": folder.postgres_password(),
        "OPTIONS": dict(_SAFE_LOGIN),
    }


class Postgres(Child):
    """The folder's PostgreSQL server.

    Start it only while holding the folder's lock, since it ends any other server on the cluster.
    """

    name = "PostgreSQL"
    stop_signal = signal.SIGINT  # a clean shutdown that does not wait for clients
    cwd = Path("/")  # the caller's may be one that the server's account cannot enter

    def __init__(self, folder: DataFolder, programs: Path | None = None) -> None:
        self.folder = folder
        self.cluster = folder.postgres
        self.log = folder.logs / "postgres.log"
        version_file = self.cluster / "PG_VERSION"
        major = int(version_file.read_text()) if version_file.exists() else None
        self.programs = binaries.find_postgres(major, only=programs)
        folder.create(folder.logs)
        if not major:
            self._create_cluster()
        self.prefix = unprivileged.command_prefix(self.cluster)

    @cached_property
    def port(self) -> int:
        return self.folder.free_port("postgres")

    def _create_cluster(self) -> None:
        if self.cluster.exists() and any(self.cluster.iterdir()):
            raise StackError(f"{self.cluster} holds files but no PostgreSQL cluster. Move it away.")
        # Built aside, so that an interrupted first start leaves no half of a cluster.
        draft = self.cluster.with_name("postgres.new")
        orphans.end_postgres(draft)
        shutil.rmtree(draft, ignore_errors=True)
        self.folder.create(draft)
        self.folder.postgres_password()
        done = subprocess.run(
            [
                *unprivileged.command_prefix(draft),
                self.programs / "initdb",
                f"--pgdata={draft}",
                f"--username={USER}",
                f"--pwfile={self.folder.password_file}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                # Byte order never changes with the C library; matching É with é needs a UTF-8 ctype.
                "--locale=C",
                f"--lc-ctype={_utf8_locale()}",
            ],
            env=self.environment(),
            cwd="/",
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise StackError(f"PostgreSQL could not create {self.cluster}: {' '.join(done.stderr.split())}")
        draft.replace(self.cluster)

    def environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not name.startswith("PG")} | {
            "LC_ALL": "C",
            "TZ": "UTC",
        }

    def prepare(self) -> None:
        orphans.end_postgres(self.cluster)
        # After a crash or a reboot, the process id in it may belong to something else.
        (self.cluster / "postmaster.pid").unlink(missing_ok=True)

    def command(self) -> list[str | Path]:
        options = [f"--{name}={value}" for name, value in SERVER_SETTINGS.items()]
        return [*self.prefix, self.programs / "postgres", "-D", self.cluster, f"--port={self.port}", *options]

    def wait_until_ready(self) -> None:
        """Wait for the server, and give it the folder's password if that has been lost and made again."""
        super().wait_until_ready()
        password = self.folder.postgres_password()
        try:
            psycopg.connect(
                host=LOOPBACK, port=self.port, user=USER, dbname=DATABASE, password=password, **_SAFE_LOGIN
            ).close()
        except psycopg.OperationalError as error:
            if WRONG_PASSWORD not in str(error):
                raise StackError(f"Cannot use the PostgreSQL of {self.folder.path}: {error}") from error
            logger.warning(
                "%s was lost or changed. PostgreSQL is given the new one.", self.folder.password_file
            )
            self._set_password(password)

    def _set_password(self, password: str) -> None:
        self.ask_to_stop()
        self.wait_until_stopped(time.monotonic())
        statement = sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(USER), password).as_string()
        # Alone, the server asks for no password.
        alone: list[str | Path] = [
            *self.prefix,
            self.programs / "postgres",
            "--single",
            "-D",
            self.cluster,
            DATABASE,
        ]
        subprocess.run(alone, input=statement.encode(), env=self.environment(), cwd="/", capture_output=True)
        self.start()
        super().wait_until_ready()

    def is_ready(self) -> bool:
        address = conninfo.make_conninfo(
            host=LOOPBACK, port=self.port, user=USER, dbname=DATABASE, connect_timeout=2, sslmode="disable"
        )
        return pq.PGconn.ping(address.encode()) == pq.Ping.OK


def _utf8_locale() -> str:
    before = locale.setlocale(locale.LC_CTYPE)
    try:
        for name in ("C.UTF-8", "en_US.UTF-8"):
            with suppress(locale.Error):
                locale.setlocale(locale.LC_CTYPE, name)
                return name
    finally:
        locale.setlocale(locale.LC_CTYPE, before)
    raise StackError("PostgreSQL needs the locale C.UTF-8 or en_US.UTF-8, and this machine has neither.")
