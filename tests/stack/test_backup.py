import json
import threading
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection

from hotel.backup import tables
from hotel.stack import binaries
from hotel.stack.errors import StackError
from hotel.stack.folder import DataFolder
from reservations.core.stay import Guest
from reservations.models import Booking
from reservations.monitoring import backups
from tests.builders import book, left, make_hotel, request_booking, stay
from tests.stack.running import Stack, eventually

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def folder(settings, tmp_path, monkeypatch):
    """A data folder whose database is the tests' own, as with DATABASE_URL."""
    folder = DataFolder(tmp_path / "data")
    folder.create(folder.uploads / "rooms")
    (folder.uploads / "rooms/海.jpg").write_bytes(b"a view")
    settings.DATA_DIR, settings.MEDIA_ROOT, settings.LOCAL_POSTGRES = folder.path, folder.uploads, False
    monkeypatch.setenv("YADO_CHILD_OF", "")
    return folder


@pytest.fixture
def hotel():
    hotel = make_hotel(rooms=3)
    book(hotel, stay(portions=2, cars=1), guest=Guest(name="Émile \\N 佐藤", email="e@example.com"))
    return hotel


@pytest.fixture
def file(folder, hotel, tmp_path):
    call_command("backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def every_row():
    names = set(connection.introspection.table_names()) - {"django_migrations", "reservations_backupreport"}
    return {name: tables.run("SELECT t::text FROM {} t ORDER BY 1", name) for name in names}


def saved_rows(file):
    with ZipFile(file) as archive:
        tables = {name for name in archive.namelist() if name.startswith("tables/")}
        return {name: archive.read(name) for name in tables - {"tables/reservations_backupreport"}}


def rewrite(file, changes):
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(file, "w") as archive:
        for name in members | changes:
            archive.writestr(name, changes[name](members.get(name)) if name in changes else members[name])


def in_manifest(**values):
    return {"manifest.json": lambda text: json.dumps(json.loads(text) | values)}


def test_a_restore_brings_back_every_row_and_file_and_the_guards(file, folder, hotel, settings):
    before = every_row()
    book(hotel)
    (folder.uploads / "rooms/海.jpg").rename(folder.uploads / "later.jpg")
    with pytest.raises(StackError, match="--overwrite"):
        call_command("restore", file)
    assert Booking.objects.count() == 2

    call_command("restore", file, "--overwrite")

    assert every_row() == before and backups.backup_state().last_good
    assert [(path.name, path.read_bytes()) for path in folder.uploads.rglob("*.jpg")] == [
        ("海.jpg", b"a view")
    ]
    assert folder.secret_key() == settings.SECRET_KEY
    assert file.stat().st_mode & 0o777 == 0o600
    assert book(hotel).status == "confirmed"
    with pytest.raises(IntegrityError, match="only by the booking services"):
        tables.run("UPDATE reservations_booking SET reference = reference")


def test_a_booking_made_during_a_backup_is_wholly_left_out(file, hotel, tmp_path, monkeypatch):
    copy_out = tables.copy_out

    def book_meanwhile(table, member):
        if table.name == "reservations_booking":
            rival = threading.Thread(target=lambda: (book(hotel), connection.close()))
            rival.start()
            rival.join()
        copy_out(table, member)

    monkeypatch.setattr(tables, "copy_out", book_meanwhile)
    call_command("backup", tmp_path / "busy.zip")
    assert Booking.objects.count() == 2
    assert saved_rows(tmp_path / "busy.zip") == saved_rows(file)
    assert saved_rows(file)["tables/reservations_booking"].count(b"\n") == 1


def test_a_file_that_cannot_be_restored_harms_nothing(file, folder, hotel):
    book(hotel)
    good, before = file.read_bytes(), every_row()
    flipped = good.index(b"secret-key") + 20
    damages = [
        ("damaged", lambda: file.write_bytes(b"")),
        ("damaged", lambda: file.write_bytes(good[: len(good) // 2])),
        ("damaged", lambda: file.write_bytes(good[:flipped] + b"\0\1\2" + good[flipped + 3 :])),
        ("damaged", lambda: rewrite(file, {"uploads/../escaped": lambda _: b""})),
        ("later release", lambda: rewrite(file, in_manifest(format=2))),
        ("later release", lambda: rewrite(file, in_manifest(migrations=[["reservations", "9999_next"]]))),
        ("foreign key", lambda: rewrite(file, {"tables/reservations_hotel": lambda _: b""})),
        ("No such file", file.unlink),
    ]
    for message, damage in damages:
        file.write_bytes(good)
        damage()
        with pytest.raises(StackError, match=message):
            call_command("restore", file, "--overwrite")
    assert every_row() == before and backups.backup_state().last_good
    assert not folder.secret_file.exists()


def test_a_failed_backup_leaves_the_last_one_alone(file, monkeypatch):
    def fill_the_disk(table, member):
        raise OSError(28, "No space left on device")

    before = file.read_bytes(), set(file.parent.iterdir())
    monkeypatch.setattr(tables, "copy_out", fill_the_disk)
    with pytest.raises(StackError, match="No space left"):
        call_command("backup", file)
    assert (file.read_bytes(), set(file.parent.iterdir())) == before


def test_a_new_folder_carries_on_from_a_backup_on_the_wheels_postgres(folder, hotel, tmp_path):
    waiting = request_booking(hotel).booking
    call_command("backup", tmp_path / "backup.zip")
    *_, in_the_wheel = binaries.postgres_folders()
    with Stack(tmp_path / "elsewhere", YADO_POSTGRES_BIN=str(max(in_the_wheel))) as stack:
        stack.manage("restore", tmp_path / "backup.zip")
        stack.start()
        status = f"print(Booking.objects.get(pk={waiting.pk}).status)"
        eventually(lambda: "confirmed" in stack.manage("shell", "-c", status).stdout, "the booking to settle")
        stack.stop()
        stack.manage("backup", tmp_path / "stopped.zip")
    call_command("restore", tmp_path / "stopped.zip", "--overwrite")
    assert left(hotel, 0, 1) == [(1, 2, 0)]


def test_a_backup_with_a_passphrase_gives_nothing_away_and_opens_only_with_it(
    folder, hotel, tmp_path, settings
):
    settings.BACKUP_PASSPHRASE, file, before = "café on the harbour", tmp_path / "backup", every_row()
    call_command("backup", file)
    whole = file.read_bytes()
    assert not any(plain in whole for plain in (b"manifest.json", b"PK\x03\x04", b"a view"))
    book(hotel)
    for passphrase, content, cause in (
        ("", whole, "is encrypted. Set YADO_BACKUP_PASSPHRASE"),
        ("another passphrase", whole, "it is wrong, or the file is damaged"),
        (settings.BACKUP_PASSPHRASE, whole[:-100], "it is wrong, or the file is damaged"),
        (settings.BACKUP_PASSPHRASE, whole[:30], "it is wrong, or the file is damaged"),
    ):
        settings.BACKUP_PASSPHRASE = passphrase
        file.write_bytes(content)
        with pytest.raises(StackError, match=cause):
            call_command("restore", file, "--overwrite")
    assert Booking.objects.count() == 2
    # The same words, as another keyboard spells the accent.
    settings.BACKUP_PASSPHRASE = "cafe\u0301 on the harbour"
    file.write_bytes(whole)
    call_command("restore", file, "--overwrite")
    assert every_row() == before
