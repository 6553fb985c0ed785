import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from studies.models import Role, Study
from studies.services.payment.bonuses import list_bonuses
from tests.support.api import add_image
from tests.support.crowd import add_crowd, list_paths, study_paths
from tests.support.factories import make_member, make_study
from workers.models import Job

# These need a finished job, and the tests of the results pages have one.
NEED_A_JOB = {"cancel_job", "result_file", "validate"}
EDITORS_PAGES = {"clone", "upload", "norming", "reword", "add_arm", "arm", "factors", "variation", "bonus_list"}


@pytest.fixture
def paths(study):
    add_crowd(study, 40)
    list_bonuses(study, None)
    add_image(study.items.first())
    job = Job.objects.create(study=study, settings={})
    return study_paths(study, item_image=study.items.first().pk, cancel_job=job.pk)


def admin_paths(row):
    prefix = f"admin:studies_{row._meta.model_name}"
    return [reverse(f"{prefix}_{view}", args=[row.pk]) for view in ("change", "history", "delete")]


def test_a_member_of_another_study_is_refused_at_every_url(client, study, paths):
    outsider = make_member(make_study())
    outsider.user_permissions.set(Permission.objects.filter(content_type__app_label__in=["studies", "workers"]))
    client.force_login(outsider)
    person = study.participants.first()
    for path in paths.values():
        assert (client.get(path).status_code, client.post(path).status_code) == (404, 404), path
    for path in admin_paths(study) + admin_paths(person):
        assert {client.get(path).status_code, client.post(path, {"post": "yes"}).status_code} <= {403, 404}, path
    for name in ("index", "all studies", "all participants", "search all participants"):
        page = client.get(list_paths(study)[name]).text
        assert f">{study.slug}<" not in page and person.pseudonym not in page
    ours = {model._meta.model_name for model in admin.site._registry if model._meta.app_label in ("studies", "workers")}
    assert ours == {"study", "participant"}, "add the new model's URLs to this walk"


def test_a_member_who_is_not_staff_is_sent_to_log_in(client, study, paths):
    member = make_member(study)
    User.objects.filter(pk=member.pk).update(is_staff=False)
    client.force_login(member)
    for path in [*paths.values(), reverse("admin:studies_study_add"), reverse("admin:studies_study_import")]:
        assert client.get(path).url.startswith("/admin/login/")


def test_ids_of_another_studys_rows_do_not_work_under_ones_own(client, study, paths):
    own = make_study()
    client.force_login(make_member(own))
    for name in ("item", "item_image", "arm", "participant", "bonus_list"):
        assert client.get(paths[name].replace(f"/{study.slug}/", f"/{own.slug}/")).status_code == 404
    assert client.post(paths["preview"].replace(f"/{study.slug}/", f"/{own.slug}/")).status_code == 404


def test_a_viewer_changes_nothing_and_sees_no_platform_id_or_free_text(client, study, paths):
    person = study.participants.first()
    study.participants.filter(pk=person.pk).update(exclusion_reason="Wrote to us as Ada")
    client.force_login(make_member(study, Role.VIEWER))
    for name, path in paths.items():
        if name not in ("preview", "export"):
            assert client.post(path).status_code == 403, name
    for name, path in (paths | list_paths(study)).items():
        response = client.get(path)
        assert (response.status_code == 403) == (name in EDITORS_PAGES | {"delete"}), name
        if name.startswith("search"):
            assert person.pseudonym not in response.text
        elif not response.streaming:
            private = (person.platform_id, person.submission_id, "slow to load", "as Ada", person.token)
            assert not any(text in response.text for text in private), name


def test_every_page_makes_no_more_queries_for_many_people_than_for_few(client, owner, study, paths):
    def counts():
        found = {}
        for name, path in (paths | list_paths(study)).items():
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code < 400 or name in NEED_A_JOB, name
            found[name] = len(queries)
        return found

    add_crowd(study, 50)
    few = counts()
    add_crowd(study, 200)
    list_bonuses(study, None)
    study.memberships.create(user=make_member(make_study()))
    make_study().memberships.create(user=owner)
    assert {name: count for name, count in counts().items() if count > few[name]} == {}


def test_not_even_a_superuser_can_delete_collected_data(admin_client, study, paths):
    person = study.participants.first()
    for row in (study, person):
        assert admin_client.post(admin_paths(row)[-1], {"post": "yes"}).status_code == 403
        bulk = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
        admin_client.post(reverse(f"admin:studies_{row._meta.model_name}_changelist"), bulk)
    assert "cannot be deleted" in admin_client.post(paths["delete"], follow=True).text
    assert (study.participants.count(), person.trials.count()) == (40, 4)


def test_lists_cannot_be_filtered_by_hidden_columns(client, owner, paths):
    everyone = reverse("admin:studies_participant_changelist")
    assert client.get(everyone, {"token__startswith": "a"}).status_code == 400
    assert client.get(everyone, {"state__exact": "active"}).context["cl"].result_count == 2


def test_rows_of_the_lists_lead_to_the_studys_pages(client, owner, study, paths):
    assert client.get(admin_paths(study)[0]).url == paths["home"]
    assert client.get(admin_paths(study.participants.first())[0]).url == paths["participant"]


def test_only_an_owner_chooses_the_team_and_the_last_owner_stays(client, owner, study, at):
    colleague = User.objects.create_user("colleague", is_staff=True)
    assert "needs an owner" in client.post(at("team"), {"member": owner.pk}).text
    client.post(at("team"), {"member": colleague.pk, "role": Role.OWNER.value})
    client.post(at("team"), {"member": owner.pk, "role": Role.EDITOR.value})
    assert client.post(at("team"), {"member": colleague.pk}).status_code == 403
    client.force_login(colleague)
    client.post(at("team"), {"member": owner.pk})
    assert list(study.memberships.values_list("user", "role")) == [(colleague.pk, Role.OWNER)]
    assert f"Removed {owner} from the team" in client.get(at("log")).text


def test_any_staff_member_creates_a_study_and_owns_it(client, owner):
    form = {"title": "Art", "slug": "art", "advice_source": "ai", "recruitment": "prolific", "kind": "real"}
    home = client.post(reverse("admin:studies_study_add"), form, follow=True)
    assert "Upload the items" in home.text and "Preview exploring" in home.text
    assert Study.objects.get(slug="art").memberships.get(role=Role.OWNER).user == owner
    assert "already exists" in client.post(reverse("admin:studies_study_add"), form).text
