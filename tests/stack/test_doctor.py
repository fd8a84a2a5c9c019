"""Each test breaks one thing in a sound set-up. Every server here is the test's own, on loopback."""

import datetime as dt
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from hotel.backup.tables import run
from hotel.doctor import machine, postgres, servers, work
from hotel.doctor.findings import FailedCheck
from hotel.stack import ports
from reservations.bookings.saga import services as saga
from reservations.bookings.saga import settling
from reservations.core.states import Queue, Step
from reservations.mail.queries import SMTP_BACKEND
from reservations.models import AuditResult, Mail
from reservations.monitoring.services import report_alive
from tests.builders import make_hotel, request_booking
from tests.mail.conftest import smtp  # noqa: F401
from tests.stack.running import Stack


def said(check):
    return " ".join(
        f"{'FAULT' if isinstance(found, FailedCheck) else 'advice'} {found.message} {found.remedy}"
        for found in check()
    )


@contextmanager
def answering(status):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"


def test_a_running_stack_passes_and_a_stopped_one_does_not(migrated):
    with Stack(migrated) as stack:
        stack.start()
        report = stack.manage("doctor").stdout
        assert report.endswith("Nothing to mend.\n") and "no hotel yet" in report and "EMAIL_URL" in report
    done = stack.manage("doctor", check=False)
    assert (done.returncode, done.stderr) == (1, "3 to mend.\n")
    faults = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert faults == ["PostgreSQL:", "Temporal:", "Public"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"DEBUG": True}, "YADO_DEBUG"),
        ({"PUBLIC_URL": "http://book.example.com"}, "unencrypted"),
        ({"PUBLIC_URL": "http://127.0.0.1:8000", "BIND": "0.0.0.0"}, "Set YADO_PUBLIC_URL"),
        ({"TRUSTED_PROXIES": 0}, "YADO_TRUSTED_PROXIES"),
        ({"SECRET_KEY": "secret"}, "YADO_SECRET_KEY"),
    ],
)
def test_a_wrong_setting_is_named(settings, changes, words):
    settings.PUBLIC_URL, settings.TRUSTED_PROXIES = "https://book.example.com", 1
    assert said(machine.configuration) == ""
    for name, value in changes.items():
        setattr(settings, name, value)
    assert words in said(machine.configuration)


def test_a_machine_with_no_local_server_needs_no_data_folder_yet(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "not" / "yet"
    assert "is not a folder" in said(machine.data_folder)
    settings.LOCAL_POSTGRES = settings.LOCAL_TEMPORAL = False
    assert said(machine.data_folder) == ""


def test_faults_of_the_data_folder_are_found(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**10))
    assert said(machine.data_folder) == said(machine.programs) == ""
    tmp_path.chmod(0o755)
    for name in ("uploads", "secret-key"):
        (tmp_path / name).touch()
        (tmp_path / name).chmod(0o644)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5 * 10**6))
    for words in (f"cannot write in {tmp_path}/uploads", f"chmod o-rw {tmp_path}/secret-key", "5 MB free"):
        assert words in said(machine.data_folder)
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres/PG_VERSION").write_text("99\n")
    assert "made by PostgreSQL 99" in said(machine.programs)


def test_a_database_behind_or_ahead_of_the_code_is_found(db):
    assert said(postgres.access) == ""
    MigrationRecorder(connection).record_unapplied("sessions", "0001_initial")
    assert "Run `migrate`" in said(postgres.access)
    MigrationRecorder(connection).record_applied("reservations", "9999_next")
    assert "later release" in said(postgres.access)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("synchronous_commit = off", "Set synchronous_commit = on"),
        ("transaction_read_only = on", "read-only"),
        ("default_transaction_isolation = 'repeatable read'", "'read committed'"),
    ],
)
def test_a_harmful_database_setting_is_found(db, setting, words):
    assert words not in said(postgres.behaviour)
    run(f"SET LOCAL {setting}")
    assert words in said(postgres.behaviour)


def test_a_wrong_clock_and_scarce_connections_are_found(db, time_machine, monkeypatch):
    time_machine.move_to(dt.datetime.now(dt.UTC) + dt.timedelta(hours=1))
    monkeypatch.setattr(postgres, "BUSY_SHARE", 0)
    assert "NTP" in said(postgres.behaviour) and "max_connections" in said(postgres.behaviour)


def test_a_database_that_is_missing_or_not_in_utf8_is_found(transactional_db, settings, monkeypatch):
    settings.LOCAL_POSTGRES = False
    run("CREATE DATABASE ascii TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE 'C'")
    for name, check, words in (("nil", postgres.access, "not exist"), ("ascii", postgres.behaviour, "UTF-8")):
        with monkeypatch.context() as patch:
            connection.close()
            patch.setitem(connection.settings_dict, "NAME", name)
            try:
                assert words in said(check)
            finally:
                connection.close()
    run("DROP DATABASE ascii")


def test_lost_notifications_are_found(db, monkeypatch):
    """The test's transaction never commits, so what it announces never arrives."""
    monkeypatch.setattr(postgres, "NOTIFY_SECONDS", 0.1)
    assert "pooler" in said(postgres.notifications)


def test_a_wrong_namespace_or_address_of_temporal_is_found(temporal_address, settings):
    settings.LOCAL_TEMPORAL = False
    assert said(servers.temporal) == ""
    settings.TEMPORAL_NAMESPACE = "elsewhere"
    assert "has no namespace elsewhere" in said(servers.temporal)
    settings.TEMPORAL_ADDRESS = f"127.0.0.1:{ports.find_free()}"
    assert "Check TEMPORAL_ADDRESS" in said(servers.temporal)


@pytest.mark.usefixtures("smtp")
def test_a_mail_server_that_will_not_serve_is_found(settings):
    assert (settings.EMAIL_BACKEND, said(servers.mail)) == (SMTP_BACKEND, "")
    settings.EMAIL_USE_TLS = True
    assert "STARTTLS" in said(servers.mail)


def test_a_proxy_that_leads_nowhere_is_found(settings):
    with answering(502) as address:
        settings.PUBLIC_URL = f"http://{address}"
        assert "answers 502" in said(servers.public_address)


def test_a_proxy_that_does_not_say_it_spoke_https_is_found(settings, monkeypatch):
    monkeypatch.setattr("http.client.HTTPSConnection", servers.http.client.HTTPConnection)
    with answering(301) as address:
        settings.PUBLIC_URL = f"https://{address}"
        assert "X-Forwarded-Proto" in said(servers.public_address)


def test_a_missing_worker_and_a_request_that_hangs_are_found(db, time_machine):
    report_alive([Queue.BOOKINGS])
    assert f"queue {Queue.BACKGROUND}" in said(work.workers)
    report_alive(list(Queue))
    request_booking(make_hotel())
    assert said(work.workers) == ""
    time_machine.move_to(dt.datetime.now(dt.UTC) + dt.timedelta(minutes=7))
    assert "running for 7 minutes" in said(work.workers)


def test_trouble_in_a_hotel_is_found(db):
    hotel = make_hotel()
    assert said(work.hotels) == ""
    operation = request_booking(hotel)
    saga.reserve(operation.uuid, Step.ROOM)
    settling.settle(operation.uuid)
    AuditResult.objects.create(hotel=hotel, findings=["Invariant 1."])
    Mail.objects.create(hotel=hotel, state="waiting")
    hotel.room_types.get().photos.create(image="rooms/gone.jpg")
    for words in ("Run `audit`", "(1 open)", "(1 waiting)", "rooms/gone.jpg"):
        assert words in said(work.hotels)
