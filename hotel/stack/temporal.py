"""The data folder's own Temporal server."""

import os
from pathlib import Path

from hotel.stack import binaries, ports
from hotel.stack.child import Child
from hotel.stack.folder import DataFolder

TUNING = (
    "--sqlite-pragma=journal_mode=WAL",
    "--sqlite-pragma=synchronous=FULL",  # NORMAL would not sync commits
    "--dynamic-config-value=history.transferProcessorMaxPollRPS=1000",
)


class Temporal(Child):
    name = "Temporal"
    stop_seconds = 3.0  # every commit is synced, so there is nothing to wait for

    def __init__(self, folder: DataFolder, namespace: str = "default") -> None:
        self.folder = folder
        self.namespace = namespace
        self.program = binaries.find_temporal()
        self.store = folder.temporal / "temporal.db"
        # The store is named from here, since the server reads a path as a URL and would cut it at ? or #.
        self.cwd = folder.temporal
        self.log = folder.logs / "temporal.log"
        self.port = folder.free_port("temporal")
        self.ui_port = folder.free_port("temporal_ui")
        self.address = f"{ports.LOOPBACK}:{self.port}"
        self.ui_url = f"http://{ports.LOOPBACK}:{self.ui_port}"
        self.opened: int | None = None

    def prepare(self) -> None:
        self.folder.create(self.folder.temporal, self.folder.logs)
        self.opened = None

    def environment(self) -> dict[str, str]:
        # The user's own TEMPORAL_ variables are meant for clients of other servers.
        own = {name: value for name, value in os.environ.items() if not name.startswith("TEMPORAL_")}
        return own | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}

    def command(self) -> list[str | Path]:
        return [
            self.program,
            "server",
            "start-dev",
            f"--ip={ports.LOOPBACK}",
            f"--port={self.port}",
            f"--ui-port={self.ui_port}",
            f"--namespace={self.namespace}",
            f"--db-filename={self.store.name}",
            "--ui-disable-news-fetch",
            "--disable-config-file",
            "--log-level=error",
            *TUNING,
        ]

    def is_ready(self) -> bool:
        return ports.is_listening(self.port)

    def fault(self) -> str | None:
        # The server would go on writing to a deleted file, and lose that work at its next start.
        try:
            current = self.store.stat().st_ino
        except FileNotFoundError:
            current = None
        self.opened = self.opened or current
        return "lost its store" if current != self.opened else super().fault()
