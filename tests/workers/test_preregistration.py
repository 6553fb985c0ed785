"""A plan is frozen when its study opens, and the report follows it."""

import hashlib
import io
import re
import zipfile
from random import Random
from types import SimpleNamespace

import polars as pl
import pytest

from analysis.errors import InputError
from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.summary import describe
from studies.models import Participant, Trial
from studies.models.study import Outcome
from studies.services.data.dataset import load_trials
from studies.services.data.exports import csv_archive
from studies.services.design.editing import annotate_plan, clone_study, create_study, update_plan, update_study
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.design.status import set_status
from studies.services.design.study_file import export_study, import_study
from studies.services.items.generated.pool import add_generated_items
from studies.services.monitoring.review import exclude_participant
from studies.services.participation import assignment
from studies.services.participation.counting import make_count, make_test_run
from studies.services.preregistration.contrasts import Contrasts
from studies.services.preregistration.freezing import document_of
from tests.support.api import client_of
from tests.support.crowd import add_crowd
from tests.support.designs import take
from tests.support.factories import make_member, make_participant, make_study
from tests.support.survey import edit
from workers.services.current_results import current_results, why_out_of_date
from workers.services.reports import as_randomised, report_page, study_context

ARMS = ("control", "text", "bars")


@pytest.fixture
def draft(db):
    # Agreement needs no model, and a model of these made-up answers would only take time.
    return make_study(items=12, arms=ARMS, status="draft", places=57, primary_outcome="agreement")


def opened(study, people=60, **plan):
    update_plan(study, **plan)
    set_status(study, "open", None)
    add_crowd(study, people)
    return study


def confirmatory(study):
    return current_results(study)["confirmatory"]


def numbers(effects):
    return [[each[name] for name in ("estimate", "low", "high", "p_holm")] for each in effects]


def test_opening_freezes_the_very_document_that_the_draft_gave(draft):
    update_plan(draft, hypotheses="Text <b>raises</b> agreement.")
    before = document_of(draft)
    assert draft.registration is None and "Text &lt;b&gt;raises&lt;/b&gt; agreement." in before
    set_status(draft, "open", None)
    frozen = draft.registration
    assert (frozen.document, frozen.sha256) == (before, hashlib.sha256(before.encode()).hexdigest())
    for secret in (draft.code_completed, str(draft.deck_seed), "The number 3"):
        assert secret not in before
    for status in ("paused", "open"):
        set_status(draft, status, None)
    assert draft.registrations.count() == 1


def test_the_hash_covers_the_items(draft):
    before = document_of(draft)
    draft.items.filter(name="item-3").update(text="Another")
    assert document_of(draft) != before


def test_a_change_before_the_first_consent_is_a_new_version_and_none_is_possible_after(draft):
    set_status(draft, "open", None)
    first = draft.registration.sha256
    update_study(draft, primary_outcome="accuracy")
    assert "The primary outcome is accuracy" in draft.registration.document
    make_participant(draft, trials=4)
    frozen = draft.registration
    with pytest.raises(InputError, match="frozen"):
        update_plan(draft, exclude=["fast"])
    update_study(draft, places=80)
    for status in ("closed", "open"):
        set_status(draft, status, None)
    assert draft.registration == frozen
    assert (
        f"changed 1 time after the study opened. At the opening, its hash was {first}"
        in (confirmatory(draft)["departures"][0])
    )


def test_test_runs_cannot_hide_a_plan_that_was_changed_after_seeing_data(draft):
    set_status(draft, "open", None)
    for _ in range(2):
        take(draft)
    kept, dropped = draft.participants.all()
    for run in (kept, dropped):
        make_test_run(run, None)
    update_plan(draft, hypotheses="What we have just seen.")
    make_count(kept, None)
    assert confirmatory(draft)["departures"][1:3] == [
        "1 participant had begun before the plan was frozen.",
        "The researchers marked 1 run as their own tests, which are in no analysis.",
    ]


def test_a_study_that_already_has_people_never_gains_a_plan(db):
    study = make_study(items=4, status="closed")
    make_participant(study, trials=4)
    set_status(study, "open", None)
    assert study.registration is None and confirmatory(study) is None


def test_the_usual_plan_is_the_comparison_of_arms(draft):
    results = current_results(opened(draft))
    found = results["confirmatory"]
    primary = {each["arm"]: each for each in results["comparison"]["effects"] if each["outcome"] == "agreement"}
    assert [each["name"] for each in found["effects"]] == ["text against control", "bars against control"]
    assert numbers(found["effects"]) == numbers([primary["text"], primary["bars"]])
    assert (found["is_the_comparison"], found["departures"], found["everyone"]) == (True, [], None)


@pytest.mark.django_db(transaction=True)
def test_chosen_contrasts_are_tested_alone_and_lead_the_report(draft, run):
    contrasts = [{"arms": ["text", "bars"], "against": ["control"]}]
    study = opened(draft, contrasts=contrasts, hypotheses="Explanations <i>help</i>.")
    # People in both arms with an explanation now always follow the advice.
    for arm in ARMS[1:]:
        for sign, side in ((90, {"advice__gt": 0}), (-90, {"advice__lt": 0})):
            Trial.objects.filter(arm=arm, **side).update(response_2=sign, response_1=None, timing="together")
    Trial.objects.update(response_1=None, timing="together")
    result = run(study).result
    [effect] = result.summary["confirmatory"]["effects"]
    pairs = [each["estimate"] for each in result.summary["comparison"]["effects"] if each["outcome"] == "agreement"]
    assert (
        effect["estimate"] == pytest.approx(sum(pairs) / 2, abs=0.01) and effect["p_holm"] == effect["p_value"] < 0.01
    )
    page = report_page(result).decode()
    opening = page[: page.index("<nav")]
    assert "“text” and “bars” averaged" in opening and "the study kept to it." in opening
    assert "no hypothesis" not in opening
    assert study.registration.sha256 in page and "Explanations &lt;i&gt;help&lt;/i&gt;." in page
    assert page.count('class="exploratory"') == page.count('<section id="part-') - 1

    assert why_out_of_date(result) == ""
    annotate_plan(study, None, stated_departures="A typo was mended on day two.")
    assert "departures from the plan" in why_out_of_date(result)


def test_rules_exclude_people_on_every_route_and_both_results_are_given(draft, client):
    protocol = draft.protocol
    next(page for page in protocol["pages"] if page["kind"] == "trials")["attention_trials"] = 2
    edit(draft, protocol=protocol)
    draft.items.filter(name__in=["item-0", "item-1"]).update(role="attention")
    study = opened(draft, exclude=["attention", "unfinished"], failed_checks=2)
    finishers = list(study.participants.filter(state="completed").order_by("pk"))
    Participant.objects.filter(pk__in=[each.pk for each in finishers[:4]]).update(attention_failed=2)
    Participant.objects.filter(pk=finishers[4].pk).update(attention_failed=1)
    exclude_participant(finishers[5], "Wrote to say that their name is Planted", None)

    results = current_results(study)
    found = results["confirmatory"]
    assert {reason: sum(by_arm.values()) for reason, by_arm in found["plan"]["excluded"].items()} == {
        "did not finish the trials": 3,
        "failed at least 2 attention checks": 4,
        "was excluded by the researchers, under no rule": 1,
    }
    assert (results["participants"], found["everyone"]["participants"]) == (52, 60)
    assert found["departures"] == ["The researchers excluded 1 person under no rule of the plan."]
    assert "Planted" not in str(results)
    flow = study_context(study).flow.values()
    assert [sum(getattr(each, fate) for each in flow) for fate in ("completed", "excluded", "dropped_out")] == [
        52,
        5,
        3,
    ]

    everyone = describe(load_trials(study, with_excluded=True), as_randomised(study, Settings()), study_context(study))
    assert numbers(found["without_exclusions"]) == numbers(everyone.model_dump()["confirmatory"]["effects"])
    assert numbers(found["without_exclusions"]) != numbers(found["effects"])

    member = make_member(study)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(csv_archive(study, member))))
    people = {
        name: pl.read_csv(archive.read(f"{name}.csv"), infer_schema=False)[:, 0].n_unique()
        for name in ("trials", "participants", "excluded_trials")
    }
    assert people == {"trials": 52, "participants": 52, "excluded_trials": 7}
    client.force_login(member)
    listed = client.get(f"/admin/study/{study.slug}/participants/?show=excluded").text
    assert listed.count("Excluded by the plan") == 7 and len(re.findall(r'href="[^"]*/participants/p-', listed)) == 8
    assert (
        len(client_of(member).get(f"/api/v1/studies/{study.slug}/participants/?excluded=true").json()["results"]) == 8
    )
    served = client_of(member).get(f"/api/v1/studies/{study.slug}/trials/?format=csv").getvalue()
    assert pl.read_csv(served, infer_schema=False)["participant"].n_unique() == 52


def test_a_flag_excludes_only_where_the_plan_makes_a_rule_of_it(db):
    counts = []
    for rules in ([], ["fast"]):
        study = opened(make_study(items=8, status="draft"), 10, exclude=rules)
        Trial.objects.update(response_1_ms=5000)
        Trial.objects.filter(participant=study.participants.first()).update(response_1_ms=200)
        counts.append(load_trials(study).participants)
    assert counts == [10, 9]


@pytest.mark.django_db(transaction=True)
def test_departures_of_size_looks_pools_and_settings_are_listed(draft, run):
    study = opened(draft, 10)
    Trial.objects.update(response_1=None, timing="together")
    page = report_page(run(study).result).decode()
    assert "but states no hypothesis. Only 10 of the planned 57 people had finished" in page
    add_crowd(study, 10)
    other = make_study(items=1)
    update_study(study, pooled_with=[other], analysis_settings={"seed": 7, "by": "block"})
    annotate_plan(study, None, stated_departures="We ran out of money.")
    assert confirmatory(study)["departures"] == [
        "20 people had finished, and the plan was for 57.",
        "The data had been analysed before, when 10 had finished. The p-values hold only if that did not affect when "
        "recruiting stopped.",
        f"The trials of “{other.slug}” were pooled with these, which the plan did not say.",
        "The researchers add: We ran out of money.",
        "The analysis setting “seed” was 7, and was to be 0.",
    ]


def test_a_plan_that_cannot_be_followed_stops_the_opening(draft):
    update_plan(draft, contrasts=[{"arms": ["text"], "against": ["bars"]}], exclude=["attention"])
    draft.arms.filter(name="bars").delete()
    with pytest.raises(InputError, match=r"“text” against “bars”.*failed at least 2 attention checks"):
        set_status(draft, "open", None)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"contrasts": [{"arms": ["a"], "against": ["a"]}]}, "only one side"),
        ({"contrasts": [{"arms": ["a"], "against": ["b"]}, {"arms": ["b"], "against": ["a"]}]}, "the same test"),
        ({"contrasts": []}, "at contrasts"),
        ({"exclude": ["slow"]}, "at exclude"),
        ({"hypotheses": "x" * 10_001}, "at hypotheses"),
        ({"hypothesis": "x"}, "at hypothesis"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(draft, plan, cause):
    with pytest.raises(InputError, match=cause):
        update_plan(draft, **plan)


def test_clones_and_the_study_file_carry_the_plan_but_not_its_freezing(draft):
    update_plan(draft, hypotheses="It helps.", contrasts=[{"arms": ["text"], "against": ["bars"]}], exclude=["fast"])
    set_status(draft, "open", None)
    export_study(draft, file := io.BytesIO())
    for copy in (clone_study(draft, "clone", None), import_study(file, None, "from-file")):
        assert (copy.analysis_plan, copy.registration) == (draft.analysis_plan, None)


@pytest.mark.slow
@pytest.mark.parametrize("design", [name for name, each in STARTING_DESIGNS.items() if len(each.arms) > 1])
def test_the_plan_foresees_what_each_design_measures_and_tests(db, monkeypatch, design):
    seeded = Random(0)
    monkeypatch.setattr(assignment, "secrets", SimpleNamespace(choice=seeded.choice, randbelow=seeded.randrange))
    study = create_study(design, "Title", design=design, kind="simulated", contact="lab", trials_per_participant=8)
    add_generated_items(study, None, 16)
    set_status(study, "open", None)
    edit(study, kind="real", deck_seed=0)
    for person in range(max(3 * study.arms.count(), 12)):
        take(study, person)
    foreseen, measured = Contrasts(study), Design.of(load_trials(study), Settings())
    # Whether there are trials with wrong advice is a matter of luck here.
    for outcome in set(Outcome.values) - {"over-reliance"}:
        for arm in foreseen.arms:
            assert foreseen.measures(outcome, arm) == measured.defines(outcome, arm), (OUTCOMES[outcome].name, arm)
    found = confirmatory(study)
    assert found["is_the_comparison"] and len(found["effects"]) == len(foreseen.planned) > 0
