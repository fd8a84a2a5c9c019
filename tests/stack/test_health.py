"""A hotel is told the truth about its disk, its backups, its database and its Temporal."""

import datetime as dt
import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import psycopg
import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from hotel.stack import binaries, child, database, ports, temporal
from hotel.stack.errors import StackError
from hotel.stack.folder import DataFolder
from reservations.core.states import Queue
from reservations.frontdesk import attention
from reservations.monitoring.services import report_alive
from tests.builders import book, make_hotel
from tests.stack.running import Stack, database_url, eventually, program

TOKEN = "t" * 20


def titles(hotel):
    return " ".join(notice.title for notice in attention.needing_attention(hotel))


@pytest.fixture
def metrics(client, settings):
    settings.METRICS_TOKEN = TOKEN
    return lambda: client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text


@pytest.mark.parametrize("setting", ["temp_file_limit = 0", "transaction_read_only = on"])
def test_both_checks_fail_when_the_database_can_make_no_file_or_is_read_only(db, client, setting):
    report_alive([Queue.BOOKINGS])

    def statuses():
        return [client.get(address).status_code for address in ("/healthz", "/healthz/worker")]

    assert statuses() == [200, 200]
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL {setting}")
    assert statuses() == [503, 503]


def test_low_space_shows_on_today_and_as_a_metric(db, metrics, monkeypatch):
    hotel = make_hotel()
    for free, is_told in ((2 * 10**9, False), (5 * 10**8, True)):
        monkeypatch.setattr(shutil, "disk_usage", lambda path, free=free: SimpleNamespace(free=free))
        assert ("nearly full" in titles(hotel)) == is_told
    assert "yado_disk_free_bytes 5e+08" in metrics()


def test_a_missing_a_failed_and_an_old_backup_are_noticed(
    transactional_db, metrics, tmp_path, time_machine, settings
):
    settings.LOCAL_POSTGRES = False
    hotel = make_hotel()
    book(hotel)

    def told():
        return "backup" in titles(hotel), "yado_backup_overdue 1.0" in metrics()

    assert told() == (False, False)
    time_machine.move_to(timezone.now() + dt.timedelta(days=2))
    assert told() == (True, True)
    call_command("backup", tmp_path / "good.zip")
    assert told() == (False, False)
    with pytest.raises(StackError):
        call_command("backup", tmp_path / "missing/bad.zip")
    assert told() == (True, True) and "The last backup failed" in titles(hotel)
    call_command("backup", tmp_path / "good.zip")
    time_machine.move_to(timezone.now() + dt.timedelta(hours=37))
    assert told() == (True, True)
    settings.BACKUP_WITHIN_HOURS = 0
    assert told() == (False, False)


def test_up_backs_up_daily_mends_a_lost_password_and_shows_the_public_no_temporal_ui(migrated):
    with Stack(migrated, YADO_DAILY_BACKUPS="2", YADO_PUBLIC_URL="http://inn.example") as stack:
        folder = DataFolder(stack.data)

        def backups():
            return sorted(file.name for file in folder.backups.glob("*.zip"))

        stack.start("--services-only")
        (first,) = eventually(backups, "the first backup")
        assert not ports.is_listening(folder.port("temporal_ui")) and "Temporal UI" not in stack.output()
        folder.password_file.unlink()
        assert str(folder.password_file) in stack.manage("audit", check=False).stderr
        stack.stop()

        for days in (2, 3, 4):
            old = shutil.copy(folder.backups / first, folder.backups / f"yado-2020-01-0{9 - days}.zip")
            os.utime(old, (time.time() - days * 86400,) * 2)
        (folder.backups / first).unlink()
        stack.start("--services-only")
        assert "postgres-password was lost" in stack.output()
        eventually(lambda: len(backups()) == 2, "the oldest to go")
        assert backups()[0] == "yado-2020-01-07.zip"
        stack.manage("audit")


@pytest.fixture
def pooler_url(transactional_db, tmp_path):
    """The test's database, behind PgBouncer in transaction mode."""
    place, port = connection.settings_dict, ports.find_free()
    server = "host={HOST} port={PORT} dbname={NAME} user={USER} password={PASSWORD}".format_map(place)
    (tmp_path / "pooler.ini").write_text(
        f"[databases]\nyado = {server}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
    )
    # It refuses to run as root.
    command = [program("pgbouncer"), *["--user=nobody"] * (os.geteuid() == 0), tmp_path / "pooler.ini"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: process.poll() is not None or ports.is_listening(port), "PgBouncer")
            yield f"postgres://yado@127.0.0.1:{port}/yado"
        finally:
            process.kill()


def test_up_refuses_a_pooler_in_transaction_mode_and_leaves_no_lock(pooler_url, tmp_path):
    done = Stack(tmp_path, DATABASE_URL=pooler_url).manage("up", check=False)
    assert done.returncode == 1 and "pooler in transaction mode" in done.stderr
    with psycopg.connect(database_url()) as link:
        assert link.execute("SELECT pg_try_advisory_lock(%s)", [database.MIGRATION_LOCK]).fetchone()[0]


def test_up_says_when_it_waits_for_another_to_migrate(transactional_db, tmp_path, temporal_address):
    stack = Stack(tmp_path, DATABASE_URL=database_url(), TEMPORAL_ADDRESS=temporal_address)
    with psycopg.connect(database_url()) as other:
        other.execute("SELECT pg_advisory_lock(%s)", [database.MIGRATION_LOCK])
        command = [*stack.program, "up", "--services-only"]
        with subprocess.Popen(command, env=stack.env, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert f"pg_terminate_backend({other.info.backend_pid})" in process.stderr.readline()
            finally:
                process.kill()


def test_a_store_that_another_version_made_is_replaced_and_its_own_is_kept(tmp_path):
    server = temporal.Temporal(DataFolder(tmp_path))
    with server.running():
        pass
    server.prepare()
    assert server.store.exists()
    server.works_marker.write_text("temporal version 1.5.1")
    server.prepare()
    assert not server.store.exists()


def test_a_temporal_on_the_path_that_lacks_a_flag_is_passed_over(tmp_path, monkeypatch):
    bundled, old = temporal.find_program(), tmp_path / "temporal"
    old.write_text("#!/bin/sh\necho 'Error: unknown flag' >&2; exit 1\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert temporal.find_program().name == bundled.name and temporal.find_program() != old
    with pytest.raises(StackError, match=f"{old} is too old"):
        binaries.find_temporal([*temporal.START, "--a-flag-that-none-has"])


def test_a_log_is_rotated_while_its_child_writes(tmp_path, monkeypatch):
    class Talker(child.Child):
        name, log = "Talker", tmp_path / "talker.log"

        def command(self):
            return ["sh", "-c", "while echo 0123456789; do sleep 0.001; done"]

    monkeypatch.setattr(child, "LOG_BYTES", 1100)
    with Talker().running() as talker:
        for _ in range(2):
            eventually(lambda: talker.log.stat().st_size > 3000)
            talker.rotate_log()
            assert talker.log.stat().st_size < 3000
            assert talker.log.with_suffix(".old").read_text() == "0123456789\n" * 100
