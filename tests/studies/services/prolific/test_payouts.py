from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction

from analysis.errors import InputError
from studies.models import Bonus, BonusBatch, Payout
from studies.services.payment.bonuses import bonuses_due, ledger, list_bonuses, mark_paid
from studies.services.prolific import client as api
from studies.services.prolific import payouts
from tests.support.factories import make_member
from tests.support.survey import at_once

LATER = payouts.SHOWS_WITHIN + timedelta(seconds=1)


@pytest.fixture
def people(linked):
    found = [linked.finisher(cents) for cents in (7, 30)]
    linked.sync()
    return found


@pytest.fixture
def confirm(study, linked, payer):
    def confirm():
        payouts.prepare(study, payer)
        linked.work()
        for payout in Payout.objects.filter(state="priced"):
            payouts.confirm(payout, payout.total_cents, payer)
        return Payout.objects.last()

    return confirm


def once_each(people):
    return {person.platform_id: [person.bonus.cents] for person in people}


def test_250_bonuses_go_in_two_payments_and_are_paid_only_once_prolific_shows_them(study, prolific, linked, confirm):
    people = [linked.finisher(1 + n % 30) for n in range(250)]
    linked.finisher(0)
    linked.sync()
    confirm()
    assert prolific.paid == {} and [len(lines) for lines in prolific.quotes.values()] == [200, 50]
    assert linked.work() == ["accepted"] * 2 and ledger(study)["Being paid"].people == 250
    prolific.catch_up()
    assert linked.work() == ["paid"] * 2
    assert prolific.paid == once_each(people)
    assert ledger(study)["Paid"] == (250, sum(person.bonus.cents for person in people))


def test_only_someone_with_the_permission_confirms_and_only_the_total_shown(client, study, at, linked, people, payer):
    client.post(at("bonuses"), {"prepare": ""})
    linked.work()
    payout = Payout.objects.get()
    assert "Pay $0.52" in client.get(at("bonuses")).text
    assert "at that total" in client.post(at("bonuses"), {"payout": payout.pk, "total": 37}, follow=True).text
    client.force_login(make_member(study))
    assert "Pay $0.52" not in client.get(at("bonuses")).text
    assert client.post(at("bonuses"), {"payout": payout.pk, "total": 52}).status_code == 403
    assert linked.work() == ["priced"]
    client.post(at("bonuses"), {"payout": payout.pk, "cancel": ""})
    assert linked.work() == ["cancelled"] and ledger(study)["Due"] == (2, 37)


def test_a_total_that_is_not_ours_to_the_cent_is_never_offered(study, prolific, linked, people, confirm):
    prolific.cents_per_unit = 10_000
    assert "do not match ours" in confirm().note
    assert linked.work() == ["cancelled"] and prolific.paid == {} and ledger(study)["Due"] == (2, 37)


def test_the_caps_and_another_currency_stop_a_payment(study, linked, people, settings):
    settings.PROLIFIC_PERSON_CAP_CENTS, settings.PROLIFIC_STUDY_CAP_CENTS = 29, 36
    assert [payout.cents for payout in payouts.prepare(study, None)] == [7]
    settings.PROLIFIC_PERSON_CAP_CENTS = 30
    with pytest.raises(InputError, match=r"cap of \$0.36"):
        payouts.prepare(study, None)
    study.prolific_studies.update(currency="GBP")
    with pytest.raises(InputError, match="would pay in GBP"):
        payouts.prepare(study, None)
    assert ledger(study)["Due"] == (1, 30)


def test_a_bonus_goes_by_the_api_or_by_a_list_and_never_both(client, study, at, linked, payer):
    linked.finisher()
    list_bonuses(study, None)
    linked.finisher(9)
    linked.sync()
    [payout] = payouts.prepare(study, None)
    assert payout.cents == 9 and client.get(at("bonus_list", payout.batch_id)).status_code == 404
    with pytest.raises(InputError, match="No bonus is ready"):
        list_bonuses(study, None)
    mark_paid(payout.batch, True, None)
    assert ledger(study)["Paid"] == (0, 0)


def test_an_id_that_prolific_refuses_is_held_and_the_others_go_ahead(study, prolific, linked, people, payer):
    prolific.submissions[people[0].submission_id]["participant"] = "someone-else"
    payouts.prepare(study, None)
    assert linked.work() + linked.work() == ["pricing", "priced"]
    assert Payout.objects.get().cents == 30 and list(bonuses_due(study)[1].values()) == [
        "Prolific refused this person's id."
    ]


def test_someone_paid_by_hand_after_the_confirmation_is_left_out(study, prolific, linked, people, confirm):
    confirm()
    prolific.submissions[people[0].submission_id]["bonus_payments"].append(7)
    assert linked.work() + linked.work() + linked.work() == ["pricing", "priced", "priced"]
    assert prolific.paid == {} and Payout.objects.get().cents == 30
    assert "already paid them a bonus of $0.07" in next(iter(bonuses_due(study)[1].values()))


@pytest.mark.parametrize("fault", ["reply lost", "502", "reply held"])
def test_a_payment_with_no_clear_reply_is_unknown_until_prolific_shows_it(
    client, study, at, prolific, linked, people, confirm, settings, fault
):
    payout, prolific.faults["pay"] = confirm(), fault
    settings.PROLIFIC_TIMEOUT_SECONDS = 1 if fault == "reply held" else 30
    assert linked.work() + linked.work() == ["unknown"] * 2 and ledger(study)["Outcome unknown"] == (2, 37)
    assert "still be paying" in client.post(at("bonuses"), {"payout": payout.pk, "found": "unpaid"}, follow=True).text
    assert "already been sent" in client.post(at("bonuses"), {"payout": payout.pk, "cancel": ""}, follow=True).text
    prolific.catch_up()
    assert linked.work() == ["paid"] and prolific.paid == once_each(people)


def test_a_payment_that_never_arrived_is_due_again_only_when_a_person_says_so(prolific, linked, people, confirm, payer):
    payout, prolific.faults["pay"] = confirm(), "lost"
    assert linked.work() + linked.work(LATER) == ["unknown"] * 2 and prolific.calls.count("pay") == 1
    payouts.settle(payout, payer, paid=False)
    confirm()
    assert linked.work() == ["cancelled", "accepted"] and prolific.paid == once_each(people)


def test_a_payment_that_shows_only_in_part_keeps_that_part(study, prolific, linked, people, confirm, payer):
    payout = confirm()
    linked.work()
    prolific.background.pop()
    prolific.catch_up()
    assert linked.work() + linked.work(LATER) == ["accepted", "unknown"]
    payouts.settle(payout, payer, paid=False)
    assert (ledger(study)["Paid"], ledger(study)["Due"]) == ((1, 7), (1, 30))


@pytest.mark.parametrize("status", [400, 429])
def test_a_refused_payment_is_not_repeated_and_is_due_again(study, prolific, linked, people, confirm, status):
    confirm()
    prolific.faults["pay"] = status
    assert linked.work() + linked.work() == ["cancelled"] * 2
    assert prolific.calls.count("pay") == 1 and ledger(study)["Due"] == (2, 37)


@pytest.mark.parametrize("by_command", [True, False])
def test_a_backup_from_before_the_payment_does_not_pay_again(prolific, linked, people, confirm, by_command):
    confirm()
    backup = Payout.objects.get()
    linked.work()
    backup.save()
    if by_command:
        payouts.doubt_restored_payouts()
        assert linked.work() == ["unknown"]
    prolific.catch_up()
    assert linked.work() == ["paid" if by_command else "cancelled"]
    assert prolific.paid == once_each(people)


def test_the_database_refuses_a_payout_that_could_pay_wrongly(linked, people, confirm):
    confirm()
    rows = Payout.objects.all()
    for change in ({"quoted_cents": 3700}, {"confirmed_by": ""}, {"state": "sending"}, {"state": "cancelled"}):
        with pytest.raises(IntegrityError), transaction.atomic():
            rows.update(**change)
    linked.work()
    for change in ({"state": "confirmed"}, {"state": "priced"}, {"batch": None}):
        with pytest.raises(IntegrityError), transaction.atomic():
            rows.update(**change)


def test_double_clicks_and_several_workers_pay_once(transactional_db, study, prolific, linked, people, payer):
    def refusable(action):
        def act():
            with suppress(InputError):
                action()

        return [act] * 4

    at_once(*refusable(lambda: payouts.prepare(study, payer)))
    at_once(*[lambda: payouts.price(Payout.objects.get())] * 4)
    at_once(*refusable(lambda: payouts.confirm(Payout.objects.get(), 52, payer)))
    # Every worker has read the payout as confirmed.
    at_once(*[lambda payout=payout: payouts.send(payout) for payout in [Payout.objects.get() for _ in range(4)]])
    assert prolific.calls.count("pay") == BonusBatch.objects.count() == 1 and prolific.paid == once_each(people)


def test_the_stand_in_pays_twice_when_asked_twice(prolific, linked, people):
    quote = api.quote_bonuses(linked.id, f"{people[0].platform_id},0.07")
    api.pay_bonuses(quote.id)
    api.pay_bonuses(quote.id)
    assert prolific.paid == {people[0].platform_id: [7, 7]} and not Bonus.objects.exclude(batch=None).exists()
