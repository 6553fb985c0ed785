"""Real people get in and count, whatever happens to their link, and nobody else takes their place."""

from urllib.parse import urlencode

import pytest

from studies.models import Bonus, Participant
from studies.services.changes import is_frozen
from studies.services.design.editing import update_study
from studies.services.items.editing import remove_item
from studies.services.payment.bonuses import list_bonuses
from tests.support.factories import make_participant
from tests.support.survey import edit, fall_silent, fill
from tests.support.walk import Walker, enter, prolific_ids

pytestmark = pytest.mark.django_db


def address(study):
    return f"/s/{study.slug}/"


def test_prolifics_replacement_for_someone_who_dropped_out_gets_in(study):
    edit(study, places=3)
    for _ in range(3):
        enter(study).go_to("trials")
    assert enter(study).finish().participant.state == "completed"


@pytest.mark.parametrize("status", ["RETURNED", "TIMED-OUT"])
def test_people_whom_prolific_has_replaced_do_not_count_toward_the_safety_cap(study, status):
    gone = enter(study).go_to("trials").participant
    fill(study)
    assert "full" in enter(study).page.title
    Participant.objects.filter(pk=gone.pk).update(platform_status=status)
    assert enter(study).go_to("instructions").participant.state == "active"


@pytest.mark.parametrize("debris", ["?campaign=x", "/", ".", "%22", "?utm_source=" + "x" * 100])
def test_a_link_with_something_stuck_to_its_end_is_the_same_link(study, debris):
    ids = prolific_ids()
    walker = Walker(f"{address(study)}?{urlencode(ids)}{debris}")
    assert (walker.participant.is_preview, walker.participant.submission_id) == (False, ids["SESSION_ID"])
    assert enter(study, **ids).path == walker.path


@pytest.mark.parametrize("cut", [5, 40, 75, 85, 100])
def test_a_link_that_was_cut_short_leads_to_a_run_that_counts(study, cut):
    ids = prolific_ids()
    walker = Walker(f"{address(study)}?{urlencode(ids)}"[:-cut])
    assert not Participant.objects.exists()
    walker.submit(prolific_id=ids["PROLIFIC_PID"])
    assert study.participants.counted().get().platform_id == ids["PROLIFIC_PID"]


def test_someone_who_typed_their_id_goes_on_by_their_own_link_and_by_no_other(study):
    ids, walker = prolific_ids(), Walker(address(study))
    walker.submit(prolific_id=ids["PROLIFIC_PID"])
    walker.go_to("trials")
    fill(study)
    assert enter(study, **ids).path == walker.path
    assert walker.participant.platform_study_id == ids["STUDY_ID"]
    assert enter(study, PROLIFIC_PID=ids["PROLIFIC_PID"]).page.response.status_code == 409


@pytest.mark.parametrize("recruitment", ["prolific", "open_link"])
def test_the_address_offers_to_resume_in_the_same_browser_even_when_full(study, recruitment):
    walker = Walker(address(edit(study, recruitment=recruitment)), keeps_cookies=True)
    walker.submit(prolific_id="e" * 24)
    own_path = walker.go_to("trials").path
    fill(study)
    assert walker.visit(address(study)).title == "You have already started"
    walker.submit()
    assert (walker.path, walker.participant.page) == (own_path, "trials")


def test_two_people_can_share_a_browser(study):
    walker = Walker(address(edit(study, recruitment="open_link")), keeps_cookies=True)
    walker.finish()
    walker.visit(walker.visit(address(study)).between('secondary" href="', '"'))
    walker.finish()
    assert Participant.objects.finishers().count() == 2


def test_pressing_start_again_and_again_takes_no_place(study):
    edit(study, recruitment="open_link", places=1)
    walkers = [Walker(address(study)) for _ in range(5)]
    for walker in walkers:
        walker.submit()
    assert walkers[-1].finish().participant.state == "completed"
    assert walkers[0].submit().title == "This study is full"
    assert walkers[1].submit(form=1).title == "You have chosen not to take part"


@pytest.mark.parametrize("page", ["consent", "instructions"])
def test_someone_idle_who_clicks_during_a_pause_goes_on(study, page):
    walker = enter(study).go_to(page)
    fall_silent(walker)
    edit(study, status="paused")
    assert walker.finish().participant.state == "completed"


def test_someone_turned_away_comes_back_in_once_there_is_room(study):
    ids = prolific_ids()
    walker = enter(study, **ids).go_to("instructions")
    fall_silent(walker)
    edit(study, status="closed")
    walker.submit()
    assert enter(study, **ids).participant.state == "turned_away"
    edit(study, status="open")
    assert enter(study, **ids).finish().participant.state == "completed"


def test_the_design_is_frozen_only_by_consent(study):
    reading = enter(study)
    enter(study).submit(form=1)
    enter(study).withdraw()
    update_study(study, trials_per_participant=2)
    assert reading.finish().participant.trials_done == 2
    assert is_frozen(study)


def test_nobody_consents_to_a_design_that_is_half_rebuilt(study):
    reading = enter(study)
    edit(study, status="paused")
    edit(study, study.items.all(), advice=None)
    assert "changing this study" in reading.submit().text
    for item in study.items.all():
        remove_item(item, None)
    assert reading.submit().title == reading.reload().title == "This study is not open yet"
    assert not is_frozen(study)


def test_staff_who_took_their_own_link_make_it_a_test_run_and_can_undo_that(client, owner, study, at):
    walker = enter(study).finish(response=100)
    path = at("participant", walker.participant.pseudonym)
    client.post(path, {"action": "test_run"})
    assert (is_frozen(study), Bonus.objects.count()) == (False, 0)
    client.post(path, {"action": "count"})
    assert (is_frozen(study), Bonus.objects.count()) == (True, 1)
    Bonus.objects.update(cents=10)
    list_bonuses(study, None)
    assert "cannot be made a test run" in client.post(path, {"action": "test_run"}, follow=True).text


def test_staff_find_a_test_run_and_make_it_count(client, owner, study, at):
    walker = enter(study, PROLIFIC_PID="mock", SESSION_ID="mock").finish()
    person = walker.participant
    assert person.pseudonym in walker.page.text
    found = [
        list(client.get(at("participants"), query).context["rows"])
        for query in ({}, {"show": "test_runs"}, {"q": person.pseudonym})
    ]
    assert found == [[], [person], [person]]
    client.post(at("participant", person.pseudonym), {"action": "count"})
    assert Participant.objects.finishers().get() == Bonus.objects.get().participant == person
    assert study.code_completed in walker.reload().text
    assert "not a test run" in client.post(at("participant", person.pseudonym), {"action": "count"}, follow=True).text


def test_a_test_run_cannot_count_twice_or_under_another_design(client, owner, study, at):
    def refusal(person):
        return client.post(at("participant", person.pseudonym), {"action": "count"}, follow=True).text

    old = enter(study, PROLIFIC_PID="mock").go_to("trials").participant
    edit(study, trials_per_participant=1)
    assert "design has changed" in refusal(old)
    twin = enter(study, PROLIFIC_PID="mock").participant
    Participant.objects.filter(pk=twin.pk).update(platform_id=make_participant(study).platform_id + "/")
    assert "already counts" in refusal(twin)
    assert study.participants.counted().count() == 1
