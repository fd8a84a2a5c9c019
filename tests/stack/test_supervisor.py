import subprocess
import sys

from tests.stack.running import ROOT

SIGNAL_IN_A_FINALISER = """
import signal
from hotel.stack.supervisor import Supervisor

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

with Supervisor() as supervisor:
    Garbage()
    supervisor.watch()
"""


def test_a_stop_signal_is_obeyed_even_where_python_drops_exceptions():
    done = subprocess.run([sys.executable, "-c", SIGNAL_IN_A_FINALISER], cwd=ROOT, timeout=60)
    assert done.returncode == 0
