"""`hacal prolific` as a real process, on the database of the tests, against the stand-in."""

import os
import sqlite3
from contextlib import closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from studies.models import Payout
from studies.services.payment.bonuses import ledger
from studies.services.prolific import payouts
from tests.support.processes import HACAL, Process, environment, free_port, hacal, wait_for
from tests.support.prolific import TOKEN
from tests.support.walk import Walker

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def installation(folder, prolific, **variables):
    own = {"HACAL_PROLIFIC_TOKEN": TOKEN, "HACAL_PROLIFIC_URL": prolific.url, "HACAL_PROLIFIC_SYNC_SECONDS": "1"}
    return environment(folder, **own | variables)


@pytest.fixture
def worker(tmp_path, prolific):
    name, env = connection.settings_dict["NAME"], installation(tmp_path, prolific)
    if settings.EMBEDDED_DATABASE:
        (tmp_path / "hacal.sqlite3").symlink_to(name)
    else:
        env["DATABASE_URL"] = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{name}"
    return lambda: Process([*HACAL, "prolific"], env=env)


def reaches(state):
    return wait_for(Payout.objects.filter(state=state).last)


def test_killed_at_each_step_of_paying_the_worker_pays_once_and_the_ledger_ends_true(
    study, prolific, linked, payer, worker
):
    def kill_at(call, fault):
        prolific.holding.clear()
        prolific.faults[call] = fault
        with worker() as running:
            assert prolific.holding.wait(60)
            running.kill()
        # Release the call, as Prolific does when a connection breaks.
        prolific.let_go.set()
        wait_for(lambda: not prolific.paying.locked())
        prolific.let_go.clear()

    people = [linked.finisher(cents) for cents in (7, 30)]
    linked.sync()
    payouts.prepare(study, payer)
    kill_at("submission", "held")
    kill_at("quote", "reply held")
    assert linked.work() == ["priced"]
    payouts.confirm(Payout.objects.get(), 52, payer)
    kill_at("submission", "held")
    kill_at("pay", "held")
    assert linked.work() + linked.work(payouts.SHOWS_WITHIN) == ["unknown"] * 2 and prolific.paid == {}
    payouts.settle(Payout.objects.get(), payer, paid=False)

    payouts.prepare(study, payer)
    linked.work()
    payouts.confirm(reaches("priced"), 52, payer)
    kill_at("pay", "reply held")
    assert Payout.objects.last().state == "sending"
    Payout.objects.update(due_at=timezone.now())
    kill_at("submission", "reply held")
    assert ledger(study)["Outcome unknown"] == (2, 37)
    prolific.catch_up()
    with worker(), worker():
        reaches("paid")
        people.append(linked.finisher(9))
        wait_for(lambda: study.participants.filter(submission__isnull=False).count() == 3)
        payouts.prepare(study, payer)
        payouts.confirm(reaches("priced"), 13, payer)
        reaches("accepted")
        prolific.catch_up()
        wait_for(lambda: ledger(study)["Paid"] == (3, 46))
    assert prolific.paid == {person.platform_id: [person.bonus.cents] for person in people}


@pytest.mark.skipif(not settings.EMBEDDED_DATABASE, reason="It copies the SQLite file.")
def test_a_restored_site_does_not_send_a_payment_that_was_confirmed_in_its_backup(
    study, prolific, linked, payer, tmp_path
):
    person = linked.finisher(7)
    linked.sync()
    payouts.prepare(study, payer)
    linked.work()
    payouts.confirm(Payout.objects.get(), 10, payer)
    with closing(sqlite3.connect(tmp_path / "hacal.sqlite3")) as copy:
        connection.connection.backup(copy)
    hacal("backup", tmp_path / "backup.zip", env=environment(tmp_path))
    assert linked.work() == ["accepted"]

    env, port = installation(tmp_path / "new", prolific), free_port()
    hacal("restore", tmp_path / "backup.zip", env=env)
    site = Process([*HACAL, "serve", "--port", port], port, env=env)
    with closing(sqlite3.connect(tmp_path / "new/hacal.sqlite3")) as restored, site:
        wait_for(lambda: restored.execute("SELECT checked_at FROM studies_payout").fetchone()[0])
        prolific.catch_up()
        wait_for(lambda: restored.execute("SELECT state FROM studies_payout").fetchone() == ("paid",))
    assert prolific.paid == {person.platform_id: [7]}


@pytest.mark.browser
def test_from_draft_to_paid_in_a_browser(page, live_server, study, at, prolific, payer, worker):
    def press(name):
        page.get_by_role("button", name=name).click(timeout=60_000)

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible(timeout=60_000)

    study.items.update(label=1)
    type(study).objects.update(bonus_rule="proper")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(live_server.url + at("prolific"))
    page.get_by_label("Username").fill(payer.username)
    page.get_by_label("Password").fill("password")
    press("Log in")
    with worker():
        press("Make the draft")
        shows("HACAL never publishes")
        [draft] = prolific.studies.values()
        draft["status"] = "ACTIVE"
        for _ in range(3):
            submission = prolific.add_submission(draft["id"])
            ending = Walker(prolific.link_for(submission).removeprefix(live_server.url)).finish().page
            prolific.enter_code(submission, ending.between("<code>"))
        press("Approve 3 finishers")
        wait_for(lambda: prolific.background)
        prolific.catch_up()
        shows("3 approved")
        assert Axe().run(page).violations_count == 0

        page.get_by_role("link", name="Bonuses", exact=True).click()
        press("Ask Prolific for the total")
        shows("Waiting to be confirmed")
        assert Axe().run(page).violations_count == 0 and prolific.paid == {}
        press("Pay $")
        shows("Accepted by Prolific")
        prolific.catch_up()
        shows("Paid: 3 people")
    assert prolific.paid == {person.platform_id: [person.bonus.cents] for person in study.participants.all()}
    assert [each["status"] for each in prolific.submissions.values()] == ["APPROVED"] * 3
