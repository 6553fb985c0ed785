import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from analysis.errors import InputError
from analysis.policies.kinds import PRESETS
from studies.models import Participant, Study
from studies.services.checklist import checklist, obstacles
from studies.services.design import arms
from studies.services.design import editing as design
from studies.services.design.status import set_status
from studies.services.design.study_settings import ITEM_FIELDS, LINKS
from studies.services.items import editing as items
from studies.services.monitoring.next_step import next_step, with_progress
from studies.services.participation.admission import Arrival, admit
from studies.services.participation.answering import answer
from studies.services.participation.links import start_preview
from studies.services.participation.storage.runs import find_run
from tests.support.factories import make_member, make_participant, make_study

CHANGES = {
    "question": lambda study: design.update_study(study, question="Another?"),
    "texts": lambda study: design.update_study(study, texts={"consent": "Other terms"}),
    "bonus": lambda study: design.update_study(study, bonus_max_cents=1),
    "add arm": lambda study: arms.add_arm(study, "bolder", PRESETS["paper"]),
    "change arm": lambda study: arms.update_arm(study.arms.first(), noise=0.4),
    "remove arm": lambda study: arms.remove_arm(study.arms.first()),
    "change item": lambda study: items.update_item(study.items.first(), None, label=1),
    "reword": lambda study: items.reword_option(study, "Odd", "Uneven", None),
    "remove item": lambda study: items.remove_item(study.items.first(), None),
    "replace items": lambda study: items.replace_items(study, [], None, None),
}


def everything_in(study):
    return [list(rows.values()) for rows in (Study.objects.filter(pk=study.pk), study.arms, study.items)]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_design_with_participants_is_frozen_and_its_clone_is_not(study, change):
    make_participant(study)
    before = everything_in(study)
    with pytest.raises(InputError, match="frozen"):
        change(study)
    clone = design.clone_study(study, "clone", None)
    start_preview(clone, clone.arms.first())
    change(clone)
    assert Study.objects.get(slug="clone").revision == 1
    assert everything_in(study) == before


def test_places_and_pay_can_change_while_people_take_part(study):
    make_participant(study)
    design.update_study(study, places=7, base_pay_cents=250, question=study.question)
    assert (study.places, study.base_pay_cents, study.revision) == (7, 250, 1)
    assert study.audit_entries.get().action == "Changed: places, base pay"


@pytest.mark.parametrize("changes", [{"status": "open"}, {"kind": "simulated"}, {"revision": 0}, {"check_attempts": 1}])
def test_unsound_changes_are_refused(study, changes):
    before = everything_in(study)
    with pytest.raises(InputError):
        design.update_study(study, **changes)
    assert everything_in(study) == before


@pytest.mark.postgres
def test_a_change_waits_for_a_first_participant_who_is_entering_and_is_then_refused(transactional_db):
    study, entered = make_study(items=2), threading.Event()

    def change():
        entered.wait()
        try:
            design.update_study(study, question="Another?")
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        changing = pool.submit(change)
        with transaction.atomic():
            answer(find_run(admit(study, Arrival("a" * 24)).token), {"step": "0", "consent": "yes"})
            entered.set()
            with pytest.raises(TimeoutError):
                changing.result(0.5)
        with pytest.raises(InputError, match="frozen"):
            changing.result()


def test_a_clone_is_a_draft_with_its_own_codes_and_owner(study):
    earlier = make_study()
    design.update_study(study, keeps_out=[earlier], pooled_with=[earlier], true_source="a coin")
    set_status(study, "open", None)
    user = make_member(study)
    clone = design.clone_study(study, "clone", user)
    assert (clone.status, clone.true_source, clone.memberships.get().user) == ("draft", "a coin", user)
    assert list(clone.items.values(*ITEM_FIELDS)) == list(study.items.values(*ITEM_FIELDS))
    assert (list(clone.keeps_out.all()), list(clone.pooled_with.all())) == ([earlier], [])
    assert clone.code_completed != study.code_completed


@pytest.mark.parametrize("link", LINKS)
def test_links_need_membership_and_the_same_kind_and_keep_what_the_user_cannot_see(study, owner, link):
    hidden, stranger, shared, simulated = make_study(), make_study(), make_study(), make_study(kind="simulated")
    for other in (shared, simulated):
        other.memberships.create(user=owner)
    getattr(study, link).add(hidden)
    for other in (stranger, simulated, study):
        with pytest.raises(InputError, match="linked only"):
            design.update_study(study, owner, **{link: [other]})
    design.update_study(study, owner, **{link: [shared]})
    assert set(getattr(study, link).all()) == {hidden, shared}
    design.update_study(study, owner, **{link: []})
    assert set(getattr(study, link).all()) == {hidden}


def test_a_new_baseline_takes_over(study):
    arms.add_arm(study, "new", is_baseline=True)
    assert study.arms.get(is_baseline=True).name == "new"


@pytest.mark.parametrize(
    ("fields", "need"),
    [
        ({"items": 0}, "Items for the trials"),
        ({"question": ""}, "A question"),
        ({"contact": ""}, "A contact"),
        ({"arms": ()}, "A policy for every arm"),
        ({"code_full": "X", "code_completed": "X"}, "A different completion code"),
        ({"base_pay_cents": 133}, "Prolific's minimum"),
    ],
)
def test_the_checklist_stops_an_unready_study_from_opening(db, fields, need):
    study = make_study(**{"items": 4, "status": "draft"} | fields)
    with pytest.raises(InputError, match=need):
        set_status(study, "open", None)
    assert Study.objects.get().status == "draft"


def test_too_few_items_for_the_trials_is_pointed_out_without_blocking(db):
    study = make_study(items=4, trials_per_participant=5, status="draft")
    [check] = [check for check in checklist(study) if "all 5 trials" in check.text]
    assert (check.passed, check.blocks, "to do 4." in check.text) == (False, False, True)


def test_only_a_norming_study_opens_without_advice(study):
    study.items.update(advice=None)
    assert obstacles(study) == ["Advice on every item"]
    design.update_study(study, advice_source="none")
    assert obstacles(study) == []


def test_the_checklist_warns_of_deception_without_blocking(study):
    arms.add_arm(study, "bolder", PRESETS["paper"])
    design.update_study(study, stated_accuracy=55)
    warnings = " ".join(check.text for check in checklist(study) if not check.passed)
    assert "Ethics approval" in warnings and "stated accuracy (55%)" in warnings
    assert obstacles(study) == []


def test_an_open_study_cannot_be_edited_into_one_that_could_not_open(study):
    set_status(study, "open", None)
    with pytest.raises(InputError, match="Pause the study first"):
        items.update_item(study.items.first(), None, advice=None)
    assert not study.items.filter(advice=None).exists()


def test_a_study_goes_from_draft_to_closed_and_always_has_a_next_step(study):
    steps = []
    for status in ("draft", "open", "paused", "closed"):
        set_status(study, status, None)
        steps.append(next_step(with_progress(Study.objects.all()).get()).text.split()[0])
    assert (steps, study.revision) == (["Preview", "Share", "Open", "See"], 3)
    with pytest.raises(InputError, match="cannot go from closed to draft"):
        set_status(study, "draft", None)


def test_a_study_that_collected_nothing_can_be_deleted(client, owner, study, at):
    make_participant(study, trials=2, is_preview=True)
    assert client.post(at("delete")).url == "/admin/"
    assert not Study.objects.exists()


def test_a_study_that_visitors_only_looked_at_can_be_deleted(db):
    study = make_study(items=2)
    Participant.objects.create(study=study, state="declined")
    design.delete_study(study)
    assert not Study.objects.exists()
