"""Everything that release 0.1.0 stored still opens, and people who were inside finish as they would have.

The backup that is restored is of the database that the tests run on, so `make test-servers` covers PostgreSQL.
"""

import gzip
import json
from io import BytesIO, StringIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection

from studies.models import Bonus, Participant, Study
from studies.services.payment.bonuses import RESTORED, bonuses_due
from tests.support.api import client_of
from tests.support.crowd import study_paths
from tests.support.processes import environment, hacal
from tests.support.walk import Walker, enter
from tests.system.upgrade.page_trace import stored_trials, trace_to_end

RELEASE = Path(__file__).with_name("v0_1_0")
EXPECTED = json.loads(gzip.decompress((RELEASE / "expected.json.gz").read_bytes()))

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module", autouse=True)
def restored(django_db_setup, django_db_blocker):
    """Restore once for the module. Each test's own changes are rolled back."""
    with django_db_blocker.unblock():
        call_command("restore", RELEASE / f"backup-{connection.vendor}.zip", replace=True, stdout=StringIO())
    yield
    with django_db_blocker.unblock():
        call_command("flush", interactive=False)


@pytest.fixture
def owner(client):
    user = User.objects.get(username="owner")
    client.force_login(user)
    return user


def recorded(slug, route):
    return EXPECTED["api"][f"/api/v1/studies/{slug}/{route}"]


def differences(old, new, place=""):
    """Where a value of the old reply is missing or changed. New keys are allowed."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in differences(old[key], new.get(key, "missing"), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for n, pair in enumerate(zip(old, new, strict=True)) for at in differences(*pair, f"{place}.{n}")]
    return [] if old == new else [f"{place}: {old!r:.80} became {new!r:.80}"]


def test_the_api_serves_every_value_that_it_served_before(owner):
    api = client_of(owner)
    for path, before in EXPECTED["api"].items():
        if path.endswith("norming/participants/"):
            # The release wrongly gave these people no trials.
            for row in before["results"]:
                row["trials"] = Participant.objects.get(pseudonym=row["participant"]).trials.count()
        assert differences(before, api.get(path).json(), path) == []


def test_people_inside_finish_with_the_same_steps_sides_advice_and_bonus():
    for run in EXPECTED["inside"]:
        walker = Walker(run["path"])
        assert walker.participant.page == run["page"]
        steps, person = trace_to_end(walker), walker.participant
        assert walker.page.between("<code>") == person.study.code_completed
        if run["assigned"]:
            assert (steps, stored_trials(person), person.bonus.cents) == (run["steps"], run["trials"], run["bonus"])
        else:
            # Their arm and seed are drawn after the upgrade, so only the pages can be compared.
            assert [line.split(" | ")[0] for line in steps] == [line.split(" | ")[0] for line in run["steps"]]
            assert person.trials.finished().count() == person.trials_done == 4


def test_a_running_study_takes_new_people_and_shows_its_picture():
    study = Study.objects.get(slug="numbers")
    assert enter(study).finish().participant.trials_done == 4
    assert study.items.get(kind="image").image.read().startswith(b"\xff\xd8")


def test_existing_studies_neither_explore_nor_keep_items_back():
    settings = Study.objects.filter(arms__isnull=False).values_list(
        "kept_back_share", "primary_scope", "arms__explores"
    )
    assert set(settings) == {(0, "new-items", False)}


def test_bonuses_keep_their_amounts_and_lists(client, owner):
    bonuses = (
        Bonus.objects.exclude(participant__state="active")
        .order_by("pk")
        .values_list("participant__platform_id", "cents", "batch")
    )
    assert [list(row) for row in bonuses] == EXPECTED["bonuses"]
    paid, exported = Study.objects.get(slug="numbers").bonus_batches.order_by("pk")
    assert (bool(paid.paid_at), exported.paid_at) == (True, None)
    page = client.get(f"/admin/study/numbers/bonuses/{exported.pk}/").text
    lines = [f"{person},{cents / 100:.2f}" for person, cents, batch in EXPECTED["bonuses"] if batch == exported.pk]
    assert len(lines) == 3
    assert "\n".join(lines) in page


def test_people_on_the_closing_pages_are_owed_their_bonus_without_coming_back():
    closing = ("done", "ratings", "about_you", "problems", "debrief")
    earned = {run["path"].split("/")[3]: run["bonus"] for run in EXPECTED["inside"] if run["page"] in closing}
    assert earned
    assert dict(Bonus.objects.filter(participant__state="active").values_list("participant__token", "cents")) == earned


def test_a_restore_holds_every_unpaid_bonus_for_review(client, owner):
    study = Study.objects.get(slug="numbers")
    ready, held = bonuses_due(study)
    assert (ready, set(held.values())) == ([], {RESTORED})
    exported = study.bonus_batches.get(paid_at=None)
    assert "may have been paid since" in client.get(f"/admin/study/numbers/bonuses/{exported.pk}/").text


def test_every_admin_page_opens(client, owner):
    for name, path in study_paths(Study.objects.get(slug="numbers")).items():
        if name not in ("cancel_job", "result_file", "validate", "item_image"):
            assert client.get(path, follow=True).status_code == 200, name
    for slug in ("norming", "logs", "pilot", "validation"):
        for page in ("", "settings/", "items/", "arms/", "monitor/", "results/", "printout/"):
            assert client.get(f"/admin/study/{slug}/{page}").status_code == 200, (slug, page)


@pytest.mark.parametrize("slug", ["pilot", "validation"])
def test_results_and_their_files_open_and_are_not_out_of_date(client, owner, slug):
    before, results = recorded(slug, "results/"), f"/admin/study/{slug}/results/"
    page, files = client.get(results).text, f"{results}jobs/{before['job']}/"
    assert f"{before['observed']['accuracy_after']:.1%}" in page
    assert "out of date" not in page
    assert f"{files}report.html" in page
    report = client.get(f"{files}report.html").content
    assert f"({slug})".encode() in report
    assert ZipFile(BytesIO(client.get(f"{files}report.zip").content)).read("report.html") == report
    summary = {key: value for key, value in before.items() if key not in ("job", "out_of_date")}
    assert differences(summary, client.get(f"{files}results.json").json()) == []


def test_a_stored_policy_is_served_and_applied_as_before(client, owner):
    [stored] = recorded("pilot", "policies/")["results"]
    policy = {key: value for key, value in stored["recommended_policy"].items() if value is not None}
    assert policy["kind"] == "sigmoid"
    assert client.get(f"/admin/study/pilot/results/jobs/{stored['job']}/policy.json").json() == policy
    api, advice = client_of(owner), {"advice": [-0.3, 0.6], "scale": "signed"}
    by_id = api.post(f"/api/v1/studies/pilot/policies/{stored['id']}/apply/", advice).json()
    assert by_id["advice_shown"] == api.post("/api/v1/apply/", advice | {"policy": policy}).json()["advice_shown"]


def test_a_validation_study_can_be_planned_from_a_stored_result(client, owner):
    [stored] = recorded("pilot", "policies/")["results"]
    plan = f"/admin/study/pilot/results/validate/{stored['id']}/"
    assert "Run the analysis again to plan from it" in client.get(plan).text
    assert client.post(plan, {"slug": "again", "people_per_arm": 30}).status_code == 302
    assert (
        Study.objects.get(slug="again").arms.get(name="optimised").policy["alpha"] == stored["fitted_policy"]["alpha"]
    )
    assert "validation study" in client.get("/admin/study/validation/results/").text


@pytest.mark.parametrize("kind", EXPECTED["shown"])
def test_each_kind_of_policy_file_shows_the_same_advice(owner, kind):
    body = EXPECTED["advice"] | {"scale": "signed", "policy": json.loads((RELEASE / f"policy-{kind}.json").read_text())}
    assert client_of(owner).post("/api/v1/apply/", body).json()["advice_shown"] == EXPECTED["shown"][kind]


def test_the_study_file_imports_as_the_same_design(client, owner):
    with (RELEASE / "study.zip").open("rb") as file:
        assert client.post("/admin/studies/study/import/", {"file": file, "slug": "copy"}).status_code == 302
    api = client_of(owner)
    for route in ("arms/", "items/"):
        copy, original = (api.get(f"/api/v1/studies/{slug}/{route}").json()["results"] for slug in ("copy", "numbers"))
        assert [row | {"id": 0} for row in copy] == [row | {"id": 0} for row in original]
    arm = Study.objects.get(slug="copy").arms.last()
    walker = Walker(client.post(f"/admin/study/copy/arms/{arm.pk}/preview/")["Location"]).finish()
    assert "Our <strong>own</strong> words, for 4 trials" in walker.seen[1].html
    assert Participant.objects.get(study__slug="copy").trials_done == 4
    assert arm.study.kept_back_share == 0


@pytest.mark.slow
def test_an_embedded_database_is_upgraded_by_the_first_command(tmp_path):
    (tmp_path / "hacal.sqlite3").write_bytes(ZipFile(RELEASE / "backup-sqlite.zip").read("database.sqlite3"))
    hacal("export_study", "norming", tmp_path / "norming.zip", env=environment(tmp_path))
    assert len(json.loads(ZipFile(tmp_path / "norming.zip").read("study.json"))["items"]) == 4
