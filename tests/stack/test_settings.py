import os
import runpy
import subprocess

import pytest

from hotel import environment
from hotel.stack.errors import StackError
from hotel.stack.folder import DataFolder
from tests.stack.running import Stack


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(content):
        (tmp_path / ".env").write_bytes(content)
        monkeypatch.setenv("YADO_ENV_FILE", str(tmp_path / ".env"))
        try:
            environment.load_file()
            return os.environ.get("YADO_SAMPLE")
        finally:
            os.environ.pop("YADO_SAMPLE", None)

    return load


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (b"\xef\xbb\xbfYADO_SAMPLE=a b\r\n", "a b"),
        (b"  export YADO_SAMPLE = a#b  # why\n", "a#b"),
        (b'YADO_SAMPLE="a # b" # why', "a # b"),
        (b"YADO_SAMPLE='$a'", "$a"),
        (b"YADO_SAMPLE= # none yet", ""),
        (b"# YADO_SAMPLE=a", None),
    ],
)
def test_an_env_file_is_read_as_people_type_it(load, content, value):
    assert load(content) == value


@pytest.mark.parametrize(
    ("content", "message"), [(b"\nYADO_SAMPLE: a", "Line 2 of"), ("YADO_SAMPLE=a".encode("utf-16"), "UTF-8")]
)
def test_an_env_file_that_cannot_be_read_is_refused(load, content, message):
    with pytest.raises(StackError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (environment.port, "80000"),
        (environment.count, "0"),
        (environment.seconds, "nan"),
        (environment.flag, "ture"),
        (environment.origin, "book.example.com"),
        (environment.origin, "https://example.com/book"),
        (environment.address, "http://localhost:7233"),
        (environment.database, "sqlite:///yado.db"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, parse, text):
    monkeypatch.setenv("YADO_SAMPLE", text)
    with pytest.raises(StackError, match="YADO_SAMPLE is not valid"):
        environment.read("YADO_SAMPLE", parse, None)


@pytest.mark.parametrize("name", ["FIRST_RETRY", "MAX_RETRY", "ATTEMPT"])
def test_a_saga_time_of_zero_is_refused(monkeypatch, name):
    monkeypatch.setenv(f"YADO_SAGA_{name}_SECONDS", "0")
    with pytest.raises(StackError, match=f"YADO_SAGA_{name}_SECONDS is not valid"):
        runpy.run_path(environment.PACKAGE_DIR / "settings.py")


def test_an_https_address_passes_the_deployment_checks(tmp_path):
    stack = Stack(tmp_path, YADO_PUBLIC_URL="https://book.example.com")
    assert "no issues" in stack.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_a_copied_data_folder_does_not_reach_the_servers_of_its_original(tmp_path):
    original, copy = DataFolder(tmp_path / "original"), DataFolder(tmp_path / "copy")
    names = ("postgres", "temporal")
    before = [original.port(name) for name in names]
    subprocess.run(["cp", "-a", original.path, copy.path], check=True)
    assert [copy.port(name) for name in names] != before
    assert [original.port(name) for name in names] == before
