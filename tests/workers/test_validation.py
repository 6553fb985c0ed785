import json
import re
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from django.urls import reverse
from django.utils import timezone

from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, parse_policy
from analysis.report.numbers import gain_in
from analysis.settings import Settings
from analysis.simulation import Items, Population, simulate_trials
from studies.models import Item, Role, Study
from studies.services.data.trial_import import store_trials
from studies.services.design.arms import update_arm
from studies.services.design.editing import update_study
from studies.services.participation.erasure import erase_participant
from tests.support.api import client_of
from tests.support.factories import make_member, make_participant, make_study
from workers.runner import run_job
from workers.services.validation import count_reused_items, create_validation, validation_plan
from workers.sweep import sweep

# A job's heartbeat has a connection of its own, which must see what the test has written.
pytestmark = pytest.mark.django_db(transaction=True)

TIMID = Population(credulity=0.4)
SHOWN, KEPT_BACK = 200, 400


def collect(study, trials):
    """Store simulated people's trials as if they had taken the survey."""
    items = list(study.items.all())
    study.items.all().delete()
    store_trials(study, trials)
    Item.objects.bulk_create(items)
    study.participants.update(is_imported=False)


def simulated(people, pool, first_item, seed, **options):
    table = simulate_trials(
        TIMID, people, seed=seed, pool=Items.draw(pool, np.random.default_rng(pool)), **options
    ).table
    item = pl.format("item-{}", pl.col("item").cast(pl.Int64) + first_item)
    return table.with_columns(item=item, participant=f"{seed}-" + pl.col("participant"))


@pytest.fixture
def source(run):
    settings = Settings(model="paper").model_dump()
    study = make_study(items=SHOWN + KEPT_BACK, kind="simulated", trials_per_participant=32, analysis_settings=settings)
    study.items.filter(name__in=[f"item-{n}" for n in range(SHOWN, SHOWN + KEPT_BACK)]).update(is_kept_back=True)
    collect(study, Trials(simulated(60, SHOWN, 0, 0, explores=True).with_columns(arm=pl.lit("baseline"))))
    study.optimisation = run(study).result.optimisation
    return study


def fill(validation, people_per_arm, seed, obeys=True):
    arms = [
        simulated(
            people_per_arm,
            KEPT_BACK,
            SHOWN,
            seed + number,
            policy=parse_policy(arm.policy) if obeys else PRESETS["identity"],
        ).with_columns(arm=pl.lit(arm.name))
        for number, arm in enumerate(validation.arms.all())
    ]
    collect(validation, Trials(pl.concat(arms)))


def analysed_by_the_sweep(study):
    sweep()
    queued = list(study.jobs.filter(state="queued"))
    for job in queued:
        run_job(job.pk)
    return len(queued)


def test_the_plan_agrees_with_the_report_follows_the_ticked_arms_and_makes_that_draft(client, source):
    viewer = make_member(source, Role.VIEWER)
    client.force_login(owner := make_member(source))
    url = reverse("lab:validate", args=[source.slug, source.optimisation.pk])
    page = client.get(url)
    two = page.context["plan"].advised
    sizes = pl.read_csv(ZipFile(BytesIO(source.optimisation.result.report)).read("tables/study-sizes.csv"))
    assert sizes.filter(Note="Advised").row(0)[:3] == (two.people_per_arm, two.to_recruit, two.cost_cents / 100)

    ticked = f"{url}?items=kept-back&dropout=20&cost=2.50&extra_arms=aligned&extra_arms=step-0.95"
    page = client.get(ticked)
    four = page.context["plan"].advised
    assert page.context["form"]["people_per_arm"].value() > two.people_per_arm
    assert four.to_recruit == 4 * np.ceil(four.people_per_arm / 0.8)
    assert f"${2.5 * four.to_recruit:,.2f}" in page.text

    assert "out of date" not in page.text
    source.participants.filter(pk=source.participants.first().pk).update(exclusion_reason="Too quick")
    assert "out of date" in client.get(url).text

    assert "already exists" in client.post(ticked, {"slug": source.slug, "people_per_arm": 40}).text
    overview = client.post(ticked, {"slug": "check", "people_per_arm": 40}, follow=True).text
    check = Study.objects.get(slug="check")
    assert list(check.arms.values_list("name", flat=True)) == ["baseline", "optimised", "honest", "step-0.95"]
    assert parse_policy(check.arms.get(name="optimised").policy) == source.optimisation.found.fitted_policy
    assert (check.status, check.places, check.primary_scope, check.retrain_every) == ("draft", 160, "new-items", None)
    assert (check.items.count(), count_reused_items(check), list(check.keeps_out.all())) == (KEPT_BACK, 0, [source])
    assert dict(check.memberships.values_list("user", "role")) == {owner.pk: Role.OWNER, viewer.pk: Role.VIEWER}
    assert check.title != source.title
    assert source.get_absolute_url() in overview
    assert check.get_absolute_url() in client.get(source.get_absolute_url()).text

    update_arm(check.arms.get(name="optimised"), policy=PRESETS["paper"])
    assert set(validation_plan(check).predictions) == {"honest", "step-0.95"}

    source.items.filter(name=f"item-{SHOWN}").update(text="The number 2")
    assert create_validation(source.optimisation, "without-twin", 40).items.count() == KEPT_BACK - 1
    reusing = create_validation(source.optimisation, "reusing", 40, items="reused")
    assert (reusing.primary_scope, count_reused_items(reusing)) == ("these-items", SHOWN)
    fresh = create_validation(source.optimisation, "fresh", 40, items="new")
    assert not fresh.items.exists()
    renamed = source.items.get(name="item-3")
    renamed.pk, renamed.study, renamed.name = None, fresh, "looks new"
    renamed.save()
    assert "1 of these items also helped to choose the policy" in client.get(fresh.get_absolute_url()).text


def test_the_verdict_waits_for_the_planned_size_and_every_route_gives_the_same_one(client, source, run):
    owner = make_member(source)
    client.force_login(owner)

    def everywhere(study):
        results = client_of(owner).get(f"/api/v1/studies/{study.slug}/results/").json()
        pages = [client.get(reverse(name, args=[study.slug])).text for name in ("lab:home", "lab:results")]
        report = re.search(r'href="([^"]+report.html)"', pages[1])[1]
        return results, [*pages, client.get(report).text], report.removesuffix("report.html")

    check, failing = (create_validation(source.optimisation, slug, 400) for slug in ("check", "failing"))
    Study.objects.update(status="closed")
    fill(check, 60, seed=1)
    assert analysed_by_the_sweep(check) == 0
    run(check)
    results, pages, _ = everywhere(check)
    assert (results["verdict"], results["gain"], results["recommended_policy"]["kind"]) == (None, None, "identity")
    assert all("No verdict yet: 120 of the planned 800" in page for page in pages)

    update_study(check, places=120)
    straggler = make_participant(check, state="active", page="trials")
    assert analysed_by_the_sweep(check) == 0
    straggler.delete()
    assert (analysed_by_the_sweep(check), analysed_by_the_sweep(check)) == (1, 0)
    results, pages, files = everywhere(check)
    tested, predicted = source.optimisation.found.fitted_policy, source.optimisation.found.gain
    assert (results["verdict"], results["model"], results["out_of_date"]) == ("gain", None, False)
    assert results["validation"]["tested"][0]["predicted"] == predicted.model_dump()
    for page in pages:
        assert "The study confirmed a gain" in page and "first planned for 800" in page
        assert f"{results['gain']['estimate']:+.4f}" in page and str(gain_in("log-loss", predicted)) in page
    [listed] = client_of(owner).get("/api/v1/studies/check/policies/").json()["results"]
    served = [results["recommended_policy"], listed["recommended_policy"], client.get(f"{files}policy.json").json()]
    assert [parse_policy(each) for each in served] == [tested] * 3

    check.participants.update(finished_at=timezone.now())
    erase_participant(check.participants.first())
    later = everywhere(check)[0]
    assert (later["verdict"], later["gain"], later["out_of_date"]) == ("gain", results["gain"], True)

    update_study(failing, places=40)
    fill(failing, 20, seed=3, obeys=False)
    assert analysed_by_the_sweep(failing) == 1
    results, pages, files = everywhere(failing)
    assert (results["verdict"], results["recommended_policy"]["kind"]) == ("no_evidence", "identity")
    assert all("did not confirm a gain" in page and "predicted to help" not in page for page in pages)
    assert parse_policy(json.loads(client.get(f"{files}candidate.json").content)) == tested


@pytest.mark.slow
def test_a_validation_shows_advice_as_the_model_saw_it_and_its_arms_differ_in_nothing_else(source):
    source.arms.update(display="frequency", advice_source="expert", is_baseline=False)
    source.arms.create(name="alone", timing="never", is_baseline=True)
    Study.objects.filter(pk=source.pk).update(protocol=source.protocol | {"conditions_vary": "by_trial"})
    source.optimisation.result.job.study.refresh_from_db()
    validation = create_validation(source.optimisation, "second", 10)
    assert set(validation.arms.values_list("timing", "display", "advice_source")) == {("after", "frequency", "expert")}
    assert validation_plan(validation) is not None
    validation.primary_outcome = "time"
    assert validation_plan(validation) is None
    validation.refresh_from_db()
    validation.arms.filter(is_baseline=False).update(display="bar")
    assert validation_plan(validation) is None
