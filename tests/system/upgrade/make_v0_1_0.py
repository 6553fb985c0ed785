"""Made the folder v0_1_0. It runs on the code of release 0.1.0 (commit e7cffd4), so its imports are of that release.

    PYTHONPATH=CHECKOUT_OF_0_1_0 python make_v0_1_0.py

Everyone in it is simulated or made up. It needs PostgreSQL's programs, and replaces the folder's files.
"""

# ruff: noqa: E402, I001
import gzip
import json
import os
import re
import tempfile
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import django

os.environ |= {"HACAL_DATA_DIR": tempfile.mkdtemp(), "DJANGO_SETTINGS_MODULE": "hacal_site.settings"}
os.environ["HACAL_ALLOWED_HOSTS"] = "testserver"
django.setup()

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction
from page_trace import stored_trials, trace_to_end

from analysis.policies import PRESETS, Aligned, Responsive, Sigmoid
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, simulate_trials
from studies.models import Bonus, Membership, Participant, Role, Study
from studies.services.bonuses import list_bonuses, mark_paid
from studies.services.design import add_arm, update_study
from studies.services.enrolment import start_preview
from studies.services.launch import set_status
from studies.services.review import exclude_participant
from studies.services.trial_import import new_imported_study, store_trials
from studies.survey.entry import BOT_HEADER, bot_key
from studies.survey.pages import PAGES
from tests.api import add_image, client_of
from tests.factories import make_study
from tests.processes import environment, hacal, postgres
from tests.studies.survey.helpers import edit
from tests.studies.survey.walk import Walker, enter
from workers.models import Result
from workers.services.jobs import queue_job
from workers.services.reports import report_page
from workers.services.runner import run_job
from workers.services.validation import create_validation

FOLDER = Path(__file__).resolve().with_name("v0_1_0")
POLICIES = {
    "identity": PRESETS["identity"],
    "sigmoid": PRESETS["paper"],
    "step": PRESETS["step-0.95"],
    "responsive": Responsive(alpha=1.4, beta=0.3, stretch=(0.1, -0.4), shift=(0.0, 0.2)),
    "aligned": Aligned(advice_weights=(0.1, 0.2, 0.8), answer_weights=(0.0, 0.3, 0.5)),
    "capped": Sigmoid(alpha=3.0, beta=0.5, temperature=1.5, max_distortion=0.2),
}
ADVICE = {"advice": [-1, -0.62, -0.05, 0, 0.3, 0.8, 0.97], "response_1": [0.4, -0.9, 0.7, 0.2, -0.6, 0, 1]}
DESIGNS = {
    "every item": ({"items": 8}, {}),
    "noisy": ({"items": 8}, {"policy": POLICIES["sigmoid"].as_dict(), "noise": 0.4}),
    "responsive": ({"items": 5, "bonus_rule": "none"}, {"policy": POLICIES["responsive"].as_dict()}),
    "some items": ({"items": 40, "trials_per_participant": 6}, {"noise": 0.25}),
    "norming": ({"items": 5, "advice_source": "none"}, {}),
}
SEEDS = [1, 2**63 - 25]


def write_json(name, content):
    (FOLDER / name).write_text(json.dumps(content, indent=1) + "\n")


@transaction.atomic
def record_fixed_seeds():
    runs = []
    for name, (fields, arm) in DESIGNS.items():
        study = make_study(**fields)
        edit(study, study.arms.all(), **{"weight": 1} | arm)
        for seed in SEEDS:
            walker, before = enter(study), []
            while not walker.participant.arm:
                before.append(walker.participant.page)
                walker.submit(source=study.advice_source)
            Participant.objects.filter(pk=walker.participant.pk).update(seed=seed)
            walker.reload()
            steps = before + trace_to_end(walker)
            run = {"design": name, "study": fields, "arm": arm, "seed": seed, "steps": steps}
            runs.append(run | {"trials": stored_trials(walker.participant)})
    write_json("fixed-seeds.json", runs)
    transaction.set_rollback(True)


def stop_at(study, page, further=0):
    walker = enter(study).go_to(page, source=study.advice_source)
    for _ in range(further):
        walker.submit(response=-45)
    return walker


def running_studies():
    """Returns the people who are still inside."""
    study = make_study(slug="numbers", items=8, trials_per_participant=4, places=500, bonus_threshold=0)
    add_image(study.items.get(name="item-0"))
    study.items.filter(name="item-1").update(kind="fields", fields=[["Number", "1"]])
    study.items.filter(name="item-7").update(is_practice=True)
    study.arms.update(noise=0.4)
    update_study(study, texts={"instructions": "Our **own** words, for {trials} trials."}, true_source="a made-up AI")
    for name in ("sigmoid", "step", "responsive", "aligned"):
        add_arm(study, name, POLICIES[name])
    for batch in range(3):
        for _ in range(3):
            walker = stop_at(study, "trials")
            while walker.participant.page == "trials":
                number = walker.page.between("<p>The number ") or walker.page.between("<td>") or 0
                walker.submit(response=80 if walker.page.sides[1] == ["Even", "Odd"][int(number) % 2] else -80)
            walker.finish(age=30 + batch, problem="A made-up problem")
        if batch < 2:
            mark_paid(list_bonuses(study, None)[0], batch == 0, None)
    exclude_participant(walker.participant, "A made-up reason", None)
    enter(study).submit(form=1)
    enter(study).finish(source="people")
    stop_at(study, "trials", 3).withdraw()
    stop_at(study, "debrief").withdraw()
    start_preview(study, study.arms.first())
    retrying = stop_at(study, "check")
    retrying.submit(source="people")
    norming = make_study(slug="norming", items=4, advice_source="none")
    stop_at(norming, "finished")
    return [
        *(stop_at(study, page) for page in PAGES if page != "finished"),
        retrying,
        stop_at(study, "practice", 1),
        *(stop_at(study, "trials", answers) for answers in [1, 1, 2, 3, 3, 4, 5, 5, 6, 7, 7]),
        *(stop_at(norming, "trials", answers) for answers in [0, 1, 3]),
    ]


def analysed_studies():
    logs = new_imported_study(None, "logs", "simulated")
    store_trials(logs, simulate_trials(POPULATIONS["under-use"], 110, trials=24, seed=1))
    settings = Settings(model="paper").model_dump()
    pilot = make_study(slug="pilot", items=4, kind="simulated", analysis_settings=settings)
    update_study(pilot, pooled_with=[logs])
    job = queue_job(pilot)
    run_job(job.pk)
    assert job.result.summary["verdict"] == "gain", "the recommended policy must not be the identity"
    validation = create_validation(job.result.optimisation, "validation", 4, ["aligned"])
    set_status(validation, "open", None)
    for number in range(12):
        walker = enter(validation, headers={BOT_HEADER: bot_key(validation)})
        while walker.page.forms:
            walker.submit(response=(37 * number + 53 * len(walker.seen)) % 199 - 99, response_chosen="on")
    run_job(queue_job(validation).pk)


def shrink_reports():
    """Figures are most of the database. Without them, the fixture is small enough to commit."""
    for result in Result.objects.all():
        page, archive = re.sub(rb'data:[^"]+', b"data:,", report_page(result)), BytesIO()
        with ZipFile(archive, "w", ZIP_DEFLATED) as files:
            files.writestr("report.html", page)
        Result.objects.filter(pk=result.pk).update(report=archive.getvalue())


def served_by_api(user):
    client, replies = client_of(user), {}
    routes = ["", "arms/", "items/", "participants/", "trials/", "jobs/", "models/", "policies/", "results/"]
    for slug, count in {"numbers": 5, "norming": 5, "pilot": 9, "validation": 9}.items():
        for route in routes[:count]:
            path = f"/api/v1/studies/{slug}/{route}"
            replies[path] = client.get(path).json()
    return replies


def back_up():
    call_command("backup", FOLDER / "backup-sqlite.zip")
    data = Path(os.environ["HACAL_DATA_DIR"])
    skipped = ["contenttypes", "auth.permission"]
    # XML, since JSON would cut times to milliseconds.
    call_command("dumpdata", format="xml", output=data / "rows.xml", exclude=skipped)
    with postgres() as server:
        env = environment(data, DATABASE_URL=server.url)
        for command in (["migrate"], ["loaddata", data / "rows.xml"], ["backup", FOLDER / "backup-postgresql.zip"]):
            hacal(*command, env=env)


def main():
    for file in FOLDER.iterdir():
        file.unlink()
    call_command("migrate", verbosity=0)
    record_fixed_seeds()
    inside = running_studies()
    analysed_studies()
    shrink_reports()
    owner = User.objects.create_user("owner", is_staff=True)
    Membership.objects.bulk_create(
        Membership(study=study, user=owner, role=Role.OWNER) for study in Study.objects.all()
    )
    call_command("export_study", "numbers", FOLDER / "study.zip")
    back_up()
    expected = {"api": served_by_api(owner), "advice": ADVICE, "shown": {}, "inside": []}
    expected["bonuses"] = list(Bonus.objects.order_by("pk").values_list("participant__platform_id", "cents", "batch"))
    for name, policy in POLICIES.items():
        write_json(f"policy-{name}.json", policy.as_dict())
        expected["shown"][name] = [policy.show(*pair) for pair in zip(*ADVICE.values(), strict=True)]
    # What this release would have gone on to show and store, had it never been upgraded.
    for walker in inside:
        person = walker.participant
        run = {"path": walker.path, "page": person.page, "assigned": bool(person.arm)}
        run["steps"] = trace_to_end(Walker(walker.path))
        expected["inside"].append(run | {"trials": stored_trials(person), "bonus": walker.participant.bonus.cents})
    (FOLDER / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))


main()
