import pytest

from tests.api.calling import Api
from tests.builders import make_hotel


@pytest.fixture
def api(db):
    return Api(make_hotel())
