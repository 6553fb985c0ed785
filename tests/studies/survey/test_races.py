"""These run on whichever database the tests use. `make test-servers` runs them on PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from studies.models import Bonus, Demographics, Participant, Trial
from tests.support.factories import make_study
from tests.support.processes import wait_for
from tests.support.survey import at_once
from tests.support.walk import Walker, enter, prolific_ids

pytestmark = pytest.mark.django_db(transaction=True)


def tabs_of(walker, count):
    return [Walker(walker.path) for _ in range(count)]


@pytest.mark.parametrize("places", [1, 100])
def test_twenty_entries_at_once_with_one_id_make_one_participant_in_one_arm(places):
    study = make_study(items=1, arms=("baseline", "other"), places=places)
    tabs = at_once(*[partial(enter, study, **prolific_ids())] * 20)
    assert {tab.path for tab in tabs} == {f"/s/p/{Participant.objects.get().token}/"}
    before = tabs[0].go_to("check").participant
    pages = at_once(*[tab.submit for tab in tabs_of(tabs[0], 20)])
    person = Participant.objects.get()
    assert (person.step, person.check_attempts) == (before.step + 1, 1)
    assert person.arm
    assert {page.title for page in pages} == {"Before you start"}


def test_entries_at_once_never_make_the_database_log_an_id(study):
    ids, inserts = prolific_ids(), []

    def note(execute, statement, *rest):
        inserts.extend([statement] * statement.startswith("INSERT"))
        return execute(statement, *rest)

    def watched_entry():
        with connection.execute_wrapper(note):
            enter(study, **ids)

    at_once(*[watched_entry] * 10)
    # PostgreSQL logs the key of every insert that it refuses.
    assert len(inserts) == 1


def test_a_rush_neither_overfills_the_study_nor_unbalances_its_arms():
    study = make_study(items=1, arms=("baseline", "other"), places=12, recruitment="open_link")
    walkers = at_once(*[partial(enter, study)] * 20)
    at_once(*[walker.submit for walker in walkers])
    admitted = [walker for walker in walkers if walker.page.forms]
    assert len(admitted) == Participant.objects.filter(consented_at__isnull=False).count() == 12
    at_once(*[walker.go_to("check").submit for walker in admitted])
    assert Counter(Participant.objects.values_list("arm__name", flat=True)) == {"baseline": 6, "other": 6, None: 8}


def test_a_rush_in_one_arm_deals_each_hand_once():
    study = make_study(items=3, trials_per_participant=1)
    at_once(*[enter(study).go_to("check").submit for _ in range(8)])
    assert sorted(Participant.objects.values_list("hand", flat=True)) == list(range(8))


def test_of_ten_answers_at_once_one_is_stored_and_all_are_shown_that_one(study):
    walker = enter(study).go_to("trials")
    step = walker.participant.step
    pages = at_once(*[partial(tab.submit, response=n + 1) for n, tab in enumerate(tabs_of(walker, 10))])
    assert {page.forms[0]["inputs"][-1]["value"] for page in pages} == {str(abs(Trial.objects.get().response_1))}
    pages = at_once(*[partial(tab.submit, response=n + 1) for n, tab in enumerate(tabs_of(walker, 10))])
    winners = [n + 1 for n, page in enumerate(pages) if "already saved" not in page.text]
    assert winners == [abs(Trial.objects.get().response_2)]
    assert (walker.participant.step, walker.participant.trials_done) == (step + 2, 1)


def test_ten_finishes_at_once_make_one_completion_and_one_bonus(study):
    walker = enter(study).go_to("debrief")
    step = walker.participant.step
    pages = at_once(*[tab.submit for tab in tabs_of(walker, 10)])
    assert {page.between("<code>") for page in pages} == {study.code_completed}
    assert (walker.participant.state, walker.participant.step, Bonus.objects.count()) == ("completed", step + 1, 1)


@pytest.mark.parametrize(("page", "further"), [("belief", 0), ("trials", 0), ("trials", 1), ("debrief", 0)])
def test_an_answer_that_races_a_withdrawal_leaves_nothing_behind(study, page, further):
    for _ in range(4):
        walker = enter(study).go_to(page)
        for _ in range(further):
            walker.submit()
        at_once(Walker(walker.path).withdraw, walker.submit)
        assert (walker.participant.state, walker.participant.trials_done) == ("withdrawn", 0)
    assert (Trial.objects.count(), Demographics.objects.count()) == (0, 0)
    assert Bonus.objects.count() == (4 if page == "debrief" else 0)


@pytest.mark.postgres
def test_an_answer_that_waits_for_a_change_by_staff_is_stored_with_its_step(study):
    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return cursor.fetchone()

    walker = enter(study).go_to("trials")
    step = walker.participant.step
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            with transaction.atomic():
                Participant.objects.update(exclusion_reason="Very fast")
                answering = pool.submit(at_once, walker.submit)
                wait_for(someone_waits)
            assert "already saved" not in answering.result()[0].text
    person = walker.participant
    assert (person.step, person.trials_done, person.exclusion_reason) == (step + 2, 1, "Very fast")
    assert Trial.objects.finished().count() == 1
