"""Finds and ends the processes that a killed supervisor or postmaster left behind."""

import json
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from hotel.stack.folder import DataFolder


def record(folder: DataFolder, pids: Iterable[int]) -> None:
    """Notes each child with its start time, since a process id alone may come to mean another program."""
    started = {}
    for pid in pids:
        with suppress(psutil.Error):
            started[pid] = psutil.Process(pid).create_time()
    folder.write(folder.children_file, json.dumps(started))


def end_recorded(folder: DataFolder) -> None:
    """Call only while holding the folder's lock."""
    try:
        started = json.loads(folder.children_file.read_text())
    except (FileNotFoundError, ValueError):
        return
    found = []
    for pid, start in started.items():
        with suppress(psutil.Error):
            process = psutil.Process(int(pid))
            if process.create_time() == start:
                found += [process, *process.children(recursive=True)]
    _end(found)
    folder.children_file.unlink()


def end_postgres(cluster: Path) -> None:
    """Backends outlive a killed postmaster, and no new one starts while they hold its shared memory."""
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
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False
