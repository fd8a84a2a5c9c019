import datetime as dt

import pytest

from reservations.core.background import retries
from tests.temporal_app.harness import Faults, Workflows


@pytest.fixture
def faults(monkeypatch, settings):
    settings.SAGA_FIRST_RETRY_SECONDS = 0.01
    monkeypatch.setattr(retries, "FIRST_DELAY", dt.timedelta(seconds=0.1))
    faults = Faults(monkeypatch)
    yield faults
    faults.close()


@pytest.fixture
def workflows(temporal_address):
    return Workflows()
