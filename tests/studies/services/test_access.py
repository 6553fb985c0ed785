import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import Http404

from studies.models import Role
from studies.services.access import studies_for, study_for
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db


def test_staff_see_their_own_studies_and_superusers_see_all(admin_user):
    own, other = make_study(), make_study()
    assert list(studies_for(make_member(own))) == [own]
    assert set(studies_for(admin_user)) == {own, other}
    assert not studies_for(AnonymousUser())


def test_a_role_in_one_study_gives_nothing_in_another():
    own, other = make_study(), make_study()
    viewer = make_member(own, Role.VIEWER)
    make_member(own, Role.OWNER)
    with pytest.raises(PermissionDenied):
        study_for(viewer, own.slug, Role.EDITOR)
    with pytest.raises(Http404):
        study_for(viewer, other.slug)
