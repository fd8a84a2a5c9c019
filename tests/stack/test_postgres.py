import psycopg
import pytest
from django.db import connection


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
