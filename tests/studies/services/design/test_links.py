from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from analysis.errors import InputError
from studies.models import Role
from studies.services.audit import log_action
from studies.services.design.editing import update_study
from studies.services.items.norming import read_norms
from studies.services.team import set_role
from tests.support.factories import make_member, make_participant, make_study
from workers.services.current_results import current_results


@pytest.fixture
def theirs(db):
    return make_study(slug="their-study")


@pytest.fixture
def viewer(study, theirs):
    """A viewer of `study`, who has linked a study of their own to it in both ways."""
    user = make_member(theirs)
    study.memberships.create(user=user, role=Role.VIEWER)
    update_study(theirs, user, pooled_with=[study], keeps_out=[study])
    return user


def test_a_removed_viewer_reads_no_more_through_their_own_study(client, owner, study, theirs, viewer, at):
    make_participant(theirs, trials=4)
    make_participant(study, trials=4)
    assert current_results(theirs)["participants"] == 2
    assert "this link has ended: their-study pools" in client.post(at("team"), {"member": viewer.pk}, follow=True).text
    make_participant(study, trials=4)
    assert current_results(theirs)["participants"] == 1
    assert not theirs.keeps_out.exists()
    assert theirs.audit_entries.filter(action__startswith="Ended a link").count() == 2
    with pytest.raises(InputError, match="that you belong to"):
        update_study(theirs, viewer, pooled_with=[study])


def test_a_colleague_on_both_teams_keeps_the_keep_out_list_but_not_the_pool(owner, study, theirs, viewer):
    theirs.memberships.create(user=owner, role=Role.OWNER)
    set_role(study, viewer, None, owner)
    assert (theirs.pooled_with.count(), theirs.keeps_out.count()) == (0, 1)


def test_other_changes_of_the_team_leave_links_alone(owner, study, theirs, viewer):
    set_role(study, make_member(study), None, owner)
    set_role(study, viewer, Role.EDITOR, owner)
    assert (theirs.pooled_with.count(), theirs.keeps_out.count()) == (1, 1)


def test_owners_see_who_pools_their_study_and_can_end_it(client, owner, study, theirs, viewer, at):
    outsider = make_member(theirs)
    page = client.get(at("team")).text
    assert "their-study pools the trials" in page and f"not on this one: {outsider}<" in page
    assert "Made a link: their-study pools the trials" in client.get(at("log")).text
    client.post(at("team"), {"end_link": f"pooled_with:{theirs.pk}"})
    assert (theirs.pooled_with.count(), theirs.keeps_out.count()) == (0, 1)
    client.force_login(make_member(study, Role.EDITOR))
    assert "their-study" not in client.get(at("team")).text
    assert client.post(at("team"), {"end_link": f"keeps_out:{theirs.pk}"}).status_code == 403


def test_a_former_superuser_loses_their_pool(admin_client, study, theirs):
    user = make_member(theirs, is_superuser=True)
    update_study(theirs, user, pooled_with=[study])
    path = reverse("admin:auth_user_change", args=[user.pk])
    joined = {"date_joined_0": "2026-01-01", "date_joined_1": "12:00"}
    admin_client.post(path, {"username": user.username, "is_active": "on", "is_staff": "on"} | joined)
    assert not theirs.pooled_with.exists()


def test_a_removed_viewer_takes_no_more_norming_advice(owner, study, theirs, viewer):
    update_study(study, advice_source="none")
    set_role(study, viewer, None, owner)
    with pytest.raises(InputError, match="that you belong to"):
        read_norms(theirs, study, viewer)


def test_the_upgrade_ends_only_the_pools_of_people_who_were_removed_before_it(owner, study, theirs, viewer):
    sound = make_study()
    make_member(sound)
    sound.pooled_with.add(study)
    study.memberships.filter(user=viewer).delete()
    log_action(study, owner, f"Removed {viewer} from the team")
    import_module("studies.migrations.0006_end_old_pools").end_old_pools(apps, None)
    assert list(study.pooled_into.all()) == [sound]
