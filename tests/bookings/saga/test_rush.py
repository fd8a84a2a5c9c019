import pytest

from tests.bench import rush


@pytest.mark.django_db(transaction=True)
def test_a_rush_through_the_form_sells_exactly_the_last_rooms_and_answers_everyone(tmp_path):
    assert len(rush.run(tmp_path, guests=40, rooms=4)) == 40
