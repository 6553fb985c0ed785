import pytest

from tests.support.factories import make_study


@pytest.fixture
def study(db):
    return make_study(items=3)
