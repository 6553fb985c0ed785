from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connections

from analysis.errors import InputError
from studies.models import Bonus, BonusBatch
from studies.services.participation.erasure import erase_participant
from studies.services.payment import bonuses
from tests.support.factories import make_participant, make_study


def owed(study, cents, **fields):
    person = make_participant(study, **{"platform_study_id": "5" * 24} | fields)
    Bonus.objects.create(participant=person, cents=cents)
    return person


def test_the_ledger_tells_nothing_due_due_exported_and_paid_apart(study):
    people = [owed(study, 0), owed(study, 7)]
    bonuses.mark_paid(bonuses.list_bonuses(study, None)[0], True, None)
    people.append(owed(study, 21))
    bonuses.list_bonuses(study, None)
    people.append(owed(study, 130))
    assert bonuses.ledger(study) == {"Nothing due": (1, 0), "Due": (1, 130), "Exported": (1, 21), "Paid": (1, 7)}
    assert [bonuses.standing_of(person.bonus) for person in people] == ["Nothing due", "Paid", "Exported", "Due"]


def test_each_prolific_study_gets_a_list_with_no_header_or_zero_and_nobody_is_listed_twice(study):
    first, second, _ = owed(study, 7), owed(study, 123_400, exclusion_reason="Fast"), owed(study, 0)
    top_up = owed(study, 30, platform_study_id="6" * 24)
    erase_participant(first)
    assert [bonuses.paste_text(batch) for batch in bonuses.list_bonuses(study, None)] == [
        f"{first.platform_id},0.07\n{second.platform_id},1234.00",
        f"{top_up.platform_id},0.30",
    ]
    with pytest.raises(InputError, match="No bonus is ready"):
        bonuses.list_bonuses(study, None)


def test_clashes_are_held_for_review_and_the_other_payments_go_ahead(client, owner, study, at):
    sound, twin = owed(study, 10, submission_id="1"), owed(study, 10)
    owed(make_study(), 10, platform_id=twin.platform_id)
    clashes = [twin, owed(study, 10, submission_id="2"), owed(study, 10, submission_id="2")]
    clashes.append(owed(study, 10, platform_id="=not,an id"))
    assert client.post(at("bonuses"), follow=True).context["lines"] == f"{sound.platform_id},0.10"
    page = client.get(at("bonuses")).text
    assert "4 held for review" in page and all(person.pseudonym in page for person in clashes)
    release = {"release": clashes[-1].pseudonym}
    assert client.post(at("bonuses"), release, follow=True).context["lines"] == f"{clashes[-1].pseudonym},0.10"
    assert "no longer held" in client.post(at("bonuses"), release, follow=True).text


def test_a_paid_list_hides_its_lines_until_that_is_undone(client, owner, study, at):
    person = owed(study, 10)
    path = client.post(at("bonuses")).url
    client.post(path, {"paid": ""})
    assert person.platform_id not in client.get(path).text
    client.post(path, {"unpaid": ""})
    assert person.platform_id in client.get(path).text
    assert study.audit_entries.count() == 3


def test_simulated_people_are_not_paid(db):
    owed(study := make_study(kind="simulated"), 10)
    with pytest.raises(InputError, match="not paid"):
        bonuses.list_bonuses(study, None)


def test_several_clicks_at_once_make_one_list(transactional_db):
    owed(study := make_study(), 10)

    def click(_):
        with closing(connections["default"]), suppress(InputError):
            bonuses.list_bonuses(study, None)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(click, range(6)))
    assert BonusBatch.objects.count() == 1


@pytest.mark.parametrize(("verdict", "standing"), [("paid", "Paid"), ("unpaid", "Due")])
def test_restored_bonuses_stay_off_the_lists_until_staff_say_what_was_paid(client, owner, study, at, verdict, standing):
    paid, unknown = owed(study, 10), owed(study, 20)
    assert bonuses.hold_restored_bonuses() == 2
    assert "No bonus is ready" in client.post(at("bonuses"), follow=True).text
    client.post(at("bonuses"), {"paid": paid.pseudonym})
    client.post(at("bonuses"), {"restored": verdict})
    assert [bonuses.standing_of(person.bonus) for person in (paid, unknown)] == ["Paid", standing]
    assert bonuses.bonuses_due(study)[1] == {}
    assert "any longer" in client.post(at("bonuses"), {"restored": verdict}, follow=True).text
