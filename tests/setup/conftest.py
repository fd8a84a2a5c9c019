import io

import pytest
from django.core.management import call_command


@pytest.fixture(autouse=True)
def uploads(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"
    return settings.MEDIA_ROOT


@pytest.fixture
def load(db, tmp_path):
    """Runs `load_hotel` on the text or bytes, and returns what it printed."""

    def load(content):
        path, printed = tmp_path / "hotel.toml", io.StringIO()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        call_command("load_hotel", path, stdout=printed)
        return printed.getvalue()

    return load
