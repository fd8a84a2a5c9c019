import os
import shutil

import psutil
import psycopg
import pytest
from django.db import connection

from hotel.stack.folder import DataFolder
from hotel.stack.postgres import Postgres


@pytest.mark.django_db
def test_the_cluster_matches_accented_letters_in_either_case():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 'ÉMILE' ILIKE 'émile', upper('é')")
        assert cursor.fetchone() == (True, "É")


@pytest.mark.django_db
def test_the_cluster_lets_nobody_in_without_the_password():
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(
            host="127.0.0.1", port=connection.settings_dict["PORT"], user="yado", dbname="postgres"
        )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has to give up its rights")
def test_root_runs_it_under_a_private_folder_where_namespaces_are_forbidden(tmp_path, monkeypatch):
    (tmp_path / "unshare").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    tmp_path.chmod(0o700)
    with Postgres(DataFolder(tmp_path / "data")).running() as server:
        assert psutil.Process(server.process.pid).uids().effective != 0
    assert [path.stat().st_mode & 0o777 for path in (tmp_path, tmp_path / "data")] == [0o700, 0o700]
