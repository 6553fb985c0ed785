import json
import re
from base64 import b64decode
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.urls import reverse

from analysis.settings import Settings
from studies.models import Role, Study
from tests.support.factories import make_member, make_participant, make_study
from workers.admin.charts import charts
from workers.models import Job, Result
from workers.runner import run_job
from workers.services.current_results import current_results
from workers.services.reports import report_archive

# A job's heartbeat has a connection of its own, which must see what the test has written.
pytestmark = pytest.mark.django_db(transaction=True)


def settings_sent(client, url, **changes):
    form = client.get(url).context["form"]
    return {field.name: field.value() for field in form if field.value() not in (None, False)} | {"seed": 0} | changes


def test_an_editor_starts_and_cancels_a_job_and_a_viewer_only_watches(client):
    study = make_study()
    url = reverse("lab:results", args=[study.slug])
    client.force_login(make_member(study, Role.EDITOR))
    page = client.post(url, settings_sent(client, url, objective="accuracy", retrain_every=20), follow=True)
    job = Job.objects.get()
    assert (job.settings["objective"], job.study.retrain_every) == ("accuracy", 20)
    assert "No worker is running" in page.text
    client.post(reverse("lab:cancel_job", args=[study.slug, job.pk]))
    assert Job.objects.get().state == "cancelled"

    client.force_login(make_member(study, Role.VIEWER))
    assert "Cancelled" in client.get(url).text
    assert client.post(url).status_code == 403


def test_a_bad_setting_is_shown_and_starts_nothing(admin_client):
    url = reverse("lab:results", args=[make_study().slug])
    page = admin_client.post(url, settings_sent(admin_client, url, max_distortion=7))
    assert list(page.context["form"].errors) == ["max_distortion"]
    assert not Job.objects.exists()


def test_a_result_downloads_for_its_team_alone(client, trainable_study):
    study, outsider = trainable_study, make_member(make_study())
    client.force_login(make_member(study))
    url = reverse("lab:results", args=[study.slug])
    client.post(url, settings_sent(client, url))
    run_job(study.jobs.first().pk)
    links = re.findall(rf'href="({url}[^"]+)"', client.get(url).text)
    files = {link.rpartition("/")[2]: client.get(link).content for link in links}
    results = json.loads(files["results.json"])
    assert json.loads(files["policy.json"])["kind"] == results["recommended_policy"]["kind"]
    assert json.loads(files["candidate.json"])["alpha"] == results["fitted_policy"]["alpha"]
    assert ZipFile(BytesIO(files["report.zip"])).read("report.html") == files["report.html"]

    client.force_login(outsider)
    through_own_study = [link.replace(study.slug, outsider.memberships.get().study.slug) for link in links]
    assert {client.get(link).status_code for link in links + through_own_study} == {404}


@pytest.mark.parametrize(
    ("summary", "has_policy", "expected"),
    [
        ({"format": "slider"}, True, ["at-a-glance", "primary-outcome", "policy-curves"]),
        ({"format": "slider"}, False, ["at-a-glance", "primary-outcome"]),
        ({}, True, ["policy-curves", "advice-distribution"]),
    ],
    ids=["a policy", "a comparison", "release 0.1.0"],
)
def test_the_page_takes_the_figures_that_matter_from_the_stored_report(summary, has_policy, expected):
    names = ["advice-distribution", "policy-curves", "primary-outcome", "at-a-glance", "over-trials"]
    result = Result(summary=summary, report=report_archive({f"figures/{name}.svg": name.encode() for name in names}))
    assert [
        b64decode(each.address.split(",")[1]).decode() for each in charts(result, has_policy=has_policy)
    ] == expected


def test_staff_explore_the_theory(admin_client):
    figures = [
        admin_client.get(reverse("theory"), {"epsilon": e, "human_exponent": 1}).context["figure"]
        for e in (0, 0.1, "x")
    ]
    assert figures[0] != figures[1]
    assert figures[2] is None


def test_a_change_of_settings_marks_the_result_and_its_report(admin_client, run):
    study = make_study()
    make_participant(study, trials=4)
    url = reverse("lab:results", args=[study.slug])
    job = run(study, "train", Settings(seed=5))

    def marked():
        file = f"{url}jobs/{job.pk}/report."
        zipped = ZipFile(BytesIO(admin_client.get(file + "zip").content)).read("report.html").decode()
        pages = (admin_client.get(url).text, admin_client.get(file + "html").text, zipped)
        return {"the analysis settings have changed" in page for page in pages}

    assert marked() == {False}
    admin_client.post(url, settings_sent(admin_client, url, objective="accuracy", save=""))
    assert marked() == {True}
    admin_client.post(url, settings_sent(admin_client, url, objective="log-loss", seed=5, save=""))
    assert marked() == {False}


def test_every_report_keeps_its_link(admin_client):
    study = make_study()
    jobs = Job.objects.bulk_create(Job(study=study, settings={}, state="done") for _ in range(11))
    url = reverse("lab:results", args=[study.slug])
    assert 'href="?page=2"' in admin_client.get(url).text
    assert f"jobs/{jobs[0].pk}/report.html" in admin_client.get(url, {"page": 2}).text


def test_staff_choose_the_baseline_of_imported_arms_which_are_not_called_randomised(admin_client, run, tmp_path):
    rows = (f"p{n},{'abc'[n % 3]},{k % 2},-0.{n},0.5,0.{k}\n" for n in range(9) for k in range(4))
    (tmp_path / "trials.csv").write_text("participant,arm,label,response_1,advice,response_2\n" + "".join(rows))
    call_command("import_trials", tmp_path / "trials.csv", study="logs", baseline_arm="b")
    study, arms = Study.objects.get(), reverse("lab:arms", args=["logs"])
    result = run(study).result
    assert (result.summary["comparison"]["baseline_arm"], result.summary["comparison"]["randomised"]) == ("b", False)
    assert "put in one arm at random" not in admin_client.get(arms).text
    admin_client.post(arms, {"baseline": "c"})
    assert "the baseline arm has changed" in admin_client.get(reverse("lab:results", args=["logs"])).text
    assert current_results(Study.objects.get())["comparison"]["baseline_arm"] == "c"

    surveyed = make_study(arms=("first", "second"))
    admin_client.post(reverse("lab:arms", args=[surveyed.slug]), {"baseline": "second"})
    assert surveyed.arms.get(is_baseline=True).name == "first"
