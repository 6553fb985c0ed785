import pytest
from django.urls import reverse

from tests.support.factories import make_member, make_study


@pytest.fixture
def study(db):
    return make_study(items=4, status="draft")


@pytest.fixture
def owner(study, client):
    """The study's owner, logged in to `client`. They have no Django permission."""
    user = make_member(study)
    client.force_login(user)
    return user


@pytest.fixture
def at(study):
    return lambda name, *arguments: reverse(f"lab:{name}", args=[study.slug, *arguments])
