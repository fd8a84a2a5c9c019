"""The data folder's own Temporal server."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from hotel.stack import binaries, ports
from hotel.stack.child import Child
from hotel.stack.folder import DataFolder

START = ("server", "start-dev", "--ui-disable-news-fetch", "--disable-config-file", "--log-level=error")
TUNING = (
    "--sqlite-pragma=journal_mode=WAL",
    "--sqlite-pragma=synchronous=FULL",  # NORMAL would not sync commits
    "--dynamic-config-value=history.transferProcessorMaxPollRPS=1000",
    # No timer fires sooner than this. The default, a second, would slow every wait for stock.
    '--dynamic-config-value=history.timerProcessorMaxTimeShift="50ms"',
    # By default every workflow of the last hour stays cached, and a full heap is collected without pause.
    "--dynamic-config-value=history.hostLevelCacheMaxSize=500",
)
# Collects garbage less often, for as long as the heap is small.
GO_TUNING = {"GOGC": "400", "GOMEMLIMIT": "170MiB"}


def find_program() -> Path:
    return binaries.find_temporal([*START, *TUNING])


class Temporal(Child):
    """The folder's Temporal development server, with its store in SQLite."""

    name = "Temporal"
    stop_seconds = 3.0  # every commit is synced, so there is nothing to wait for

    def __init__(self, folder: DataFolder, namespace: str = "default", *, with_ui: bool = True) -> None:
        self.folder, self.with_ui = folder, with_ui
        self.namespace = namespace
        self.program = find_program()
        self.store = folder.temporal / "temporal.db"
        self.works_marker = folder.temporal / "store-works"
        # The store is named from here, since the server reads a path as a URL and would cut it at ? or #.
        self.cwd = folder.temporal
        self.log = folder.logs / "temporal.log"
        self.port = folder.free_port("temporal")
        self.ui_port = folder.free_port("temporal_ui")
        self.address = f"{ports.LOOPBACK}:{self.port}"
        self.ui_url = f"http://{ports.LOOPBACK}:{self.ui_port}"

    def prepare(self) -> None:
        self.folder.create(self.folder.temporal, self.folder.logs)
        self.version = subprocess.run([self.program, "--version"], capture_output=True).stdout
        # A store that is half made or damaged fails every start, and the server never migrates one that
        # another version made. PostgreSQL has all that it would hold.
        made_by = self.works_marker.read_bytes() if self.works_marker.exists() else None
        if not (made_by == self.version and self.store.exists()):
            for file in (self.works_marker, *self.folder.temporal.glob(f"{self.store.name}*")):
                file.unlink(missing_ok=True)
        self.served = False

    def environment(self) -> dict[str, str]:
        # The user's own TEMPORAL_ variables are meant for clients of other servers.
        own = {name: value for name, value in os.environ.items() if not name.startswith("TEMPORAL_")}
        return own | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"} | GO_TUNING

    def command(self) -> list[str | Path]:
        return [
            self.program,
            *START,
            f"--ip={ports.LOOPBACK}",
            f"--port={self.port}",
            f"--ui-port={self.ui_port}" if self.with_ui else "--headless",
            f"--namespace={self.namespace}",
            f"--db-filename={self.store.name}",
            *TUNING,
        ]

    def is_ready(self) -> bool:
        if not self.served and ports.is_listening(self.port):
            self.served, self.opened = True, self._store_identity()
            with suppress(OSError):
                self.works_marker.write_bytes(self.version)
        return self.served

    def failure(self) -> str | None:
        if failure := super().failure():
            if self.process.returncode > 0 and not self.served:
                self.works_marker.unlink(missing_ok=True)
            return failure
        # The server would go on writing to a deleted file, and lose that work at its next start.
        if self.is_ready() and (not self.opened or self._store_identity() != self.opened):
            return "lost its store"
        return None

    def _store_identity(self) -> int | None:
        try:
            return self.store.stat().st_ino
        except FileNotFoundError:
            return None
