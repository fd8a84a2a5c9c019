"""Loopback ports for the local servers."""

import random
import socket
from collections.abc import Collection

LOOPBACK = "127.0.0.1"
# Below the range that the kernel lends to outgoing connections, so that none of those can take a
# server's port while it restarts.
QUIET_PORTS = range(20000, 32000)


def check_free(port: int, host: str = LOOPBACK) -> None:
    """Raise OSError unless a server could listen on the port now."""
    socket.create_server((host, port)).close()


def is_free(port: int) -> bool:
    try:
        check_free(port)
    except OSError:
        return False
    return True


def find_free(besides: Collection[int] = ()) -> int:
    candidates = random.SystemRandom().sample(QUIET_PORTS, 500)
    return next(port for port in candidates if port not in besides and is_free(port))


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError:
        return False
    return True
