"""The clean-up of processes that a killed supervisor or postmaster left behind."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hotel.stack.folder import DataFolder

# Unlike a saved process id, a variable in the environment cannot come to mean another program.
MARK = "YADO_CHILD_OF"


def adopt(folder: DataFolder) -> None:
    """End what the folder's last supervisor left, and mark our own children for the next one.

    Call only while holding the folder's lock.
    """
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(MARK) == str(folder.path):
                found.append(process)
    _end(found)
    os.environ[MARK] = str(folder.path)


def end_postgres(cluster: Path) -> None:
    """End every PostgreSQL process of a cluster.

    Backends outlive a killed postmaster, and no new one starts while they hold its shared memory.
    """
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name() == "postgres" and cluster.samefile(process.cwd()):
                found.append(process)
    _end(found)


def _end(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 10
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _is_alive(process: psutil.Process) -> bool:
    # In a container with no init, nobody collects the dead.
    # A zombie keeps its ports until its last thread ends.
    try:
        return bool(
            process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
        )
    except psutil.Error:
        return False
