import re
from collections import Counter

import pytest
from django.db import IntegrityError, OperationalError, connection
from django.test.utils import CaptureQueriesContext

from analysis.policies.kinds import PRESETS, Aligned
from hacal_site.runtime.logs import PrivateFormatter
from studies.models import Participant, Trial
from studies.protocol.run import Assignment
from studies.protocol.sequence import compile_steps
from studies.protocol.trials.schedule import schedule
from studies.services.participation.storage import run_cache
from studies.services.participation.storage.design_cache import design_of
from tests.support.factories import make_study
from tests.support.survey import edit, give_pictures
from tests.support.walk import Walker, enter

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "policy", [PRESETS["paper"], Aligned(advice_weights=(0, 1, 0), answer_weights=(0, 1, 0))], ids=lambda p: p.kind
)
def test_a_trial_keeps_what_was_on_screen(policy):
    study = make_study(items=40)
    edit(study, study.arms.all(), policy=policy.as_dict(), noise=0.4)
    walker = enter(study).go_to("trials")
    for position in range(1, 41):
        item = study.items.get(text="The number " + walker.page.between("<p>The number "))
        side = 1 if walker.page.sides == ("Even", "Odd") else -1
        shown = int(walker.submit(response=position, ms=1500).attribute("data-advice"))
        walker.submit(response=-position, ms=700)
        trial = Trial.objects.get(position=position)
        assert (trial.item, trial.label, trial.advice, trial.arm) == (item.name, item.label, item.advice, "baseline")
        assert (trial.response_1, trial.response_2) == (side * position, -side * position)
        assert (trial.option_1_on_left, trial.advice_shown) == (side == -1, side * shown)
        noisy = min(max(item.advice + trial.advice_noise, -1), 1)
        assert trial.advice_shown / 100 == policy.show(noisy, trial.response_1 / 100)
        assert (trial.response_1_ms, trial.response_2_ms) == (1500, 700)
        assert trial.started_at < trial.response_1_at < trial.response_2_at
        assert walker.participant.trials_done == position
    assert set(Trial.objects.values_list("option_1_on_left", flat=True)) == {True, False}
    assert Trial.objects.exclude(advice_noise=0).exists()


def test_order_sides_and_noise_are_even():
    study = make_study(items=4, trials_per_participant=2)
    design = design_of(edit(study, study.arms.all(), noise=0.4))
    schedules = [schedule(design, Assignment(None, seed))["trials"] for seed in range(2400)]
    orders = Counter((first.shown.key, second.shown.key) for first, second in schedules)
    assert len(orders) == 12
    assert all(150 < count < 250 for count in orders.values())
    kinds = Counter((first.order, first.noise) for first, _ in schedules)
    assert all(count == pytest.approx(300 if noise else 600, rel=0.2) for (_, noise), count in kinds.items())


def test_a_reload_at_every_step_changes_nothing():
    study = make_study(items=6, arms=("baseline", "other"))
    edit(study, study.arms.all(), noise=0.4)
    walker = enter(study)
    while walker.page.forms:
        answered, person = walker.submit(), walker.participant
        schedule.cache_clear()
        compile_steps.cache_clear()
        assert walker.reload().html == answered.html
        assert (walker.participant.arm, walker.participant.step) == (person.arm, person.step)


def test_a_first_answer_cannot_be_changed_after_the_advice(study):
    walker = enter(study).go_to("trials")
    first = walker.page.filled(response=-20)
    advised = walker.post(first)
    replayed = walker.post(first | {"response": 90})
    assert "already saved" in replayed.text
    assert replayed.forms == advised.forms
    walker.submit(response=35)
    walker.post(first | {"response": 90})
    assert [(abs(trial.response_1), abs(trial.response_2)) for trial in Trial.objects.all()] == [(20, 35)]


@pytest.mark.parametrize("response", [30, -30])
def test_the_second_answer_follows_the_stored_trial_even_if_the_schedule_changes(response):
    walker = enter(make_study(items=20)).go_to("trials")
    advised = walker.submit(response=response)
    for seed in range(1, 7):
        Participant.objects.update(seed=seed)
        assert walker.reload().html == advised.html
    walker.submit(response=2 * response)
    trial = Trial.objects.get()
    assert trial.response_2 == 2 * trial.response_1


def test_saving_a_trial_elsewhere_does_not_move_its_participant(study):
    walker = enter(study).go_to("trials")
    for _ in range(3):
        walker.submit()
    before = Participant.objects.values().get()
    for trial in Trial.objects.all():
        trial.save()
    assert Participant.objects.values().get() == before


@pytest.mark.postgres
@pytest.mark.parametrize("threshold", [0, None])
def test_statements_are_prepared_only_if_the_connection_asks_for_it(study, monkeypatch, threshold):
    def prepared():
        with connection.cursor() as cursor:
            cursor.execute("SELECT coalesce(sum(generic_plans + custom_plans), 0) FROM pg_prepared_statements")
            return cursor.fetchone()[0]

    monkeypatch.setattr(connection.connection, "prepare_threshold", threshold)
    before = prepared()
    assert enter(study).finish().participant.trials_done == 3
    assert (prepared() > before) == (threshold is not None)


def test_a_stale_tab_never_answers_another_trial(study):
    walker = enter(study).go_to("trials")
    stale_tabs = []
    for _ in range(4):
        stale_tabs.append(Walker(walker.path))
        walker.submit()
    before = list(Trial.objects.values())
    assert {tab.submit(response=99).title for tab in stale_tabs} == {"Question 3 of 3"}
    assert list(Trial.objects.values()) == before


def test_an_untouched_first_slider_is_refused_and_a_chosen_midpoint_accepted(study):
    walker = enter(study).go_to("trials")
    page = walker.submit(response=0)
    assert "Move the slider, or tick" in page.text
    assert page.attribute("data-advice") is None
    assert not Trial.objects.exists()
    walker.submit(response=0, response_chosen="on")
    walker.submit(response=0)
    assert Trial.objects.values_list("response_1", "response_2", "response_1_ms").get() == (0, 0, None)


def test_guessing_at_a_later_step_neither_answers_it_nor_shows_its_advice(study):
    walker = enter(study).go_to("trials")
    step = walker.participant.step
    for ahead in range(1, 8):
        for response in ("50", "refused"):
            page = walker.submit(step=step + ahead, response=response)
            assert (page.title, page.attribute("data-advice")) == ("Question 1 of 3", None)
    assert not Trial.objects.exists()


def test_a_process_that_missed_some_steps_still_stores_the_right_trial(study):
    walker = enter(study).go_to("trials")
    long_ago = dict(run_cache._runs)
    items = []
    while walker.participant.page == "trials":
        items.append(f"item-{walker.page.between('<p>The number ')}")
        run_cache._runs.update(long_ago)
        assert walker.submit().html == walker.reload().html
    assert list(Trial.objects.finished().order_by("position").values_list("item", flat=True)) == items[::2]


def test_the_browser_learns_no_label_raw_advice_arm_or_file_name():
    study = give_pictures(make_study(items=2, arms=("secret-arm",)))
    edit(study, study.arms.all(), policy=PRESETS["step-0.50"].as_dict())
    edit(study, study.items.all(), advice=0.8371, text="")
    walker = enter(study).go_to("trials")
    picture = walker.client.get(next(found["src"] for tag, found in walker.page.tags if tag == "img"))
    assert picture["Content-Type"] == "image/png"
    assert picture.getvalue().startswith(b"\x89PNG")
    everything = str(picture.headers) + "".join(page.html for page in walker.finish().seen)
    assert not re.search(r"secret-arm|telling|item-\d|\.8371|step-0", everything)
    # The two items differ in their label alone, and so do their pages in nothing but keys, counts and sides.
    first_steps = [page.html for page in walker.seen if "<progress" in page.html and "data-advice" not in page.html]
    assert len({re.sub(r"(/s/i/[-\w]+/)?[0-9a-f]{20}|\d+|Even|Odd", "", html) for html in first_steps}) == 1
    assert 'class="marker"' not in first_steps[0]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("remembers", [True, False])
def test_an_answer_takes_at_most_three_statements(study, remembers):
    walker, counts = enter(study), {}
    while walker.page.forms:
        page = walker.participant.page
        if not remembers:
            run_cache._runs.clear()
        with CaptureQueriesContext(connection) as statements:
            walker.submit()
        counts.setdefault(page, []).append(
            sum(not str(query["sql"]).startswith(("BEGIN", "COMMIT", "SAVEPOINT", "RELEASE")) for query in statements)
        )
    # PostgreSQL writes a trial and its participant in one statement, and SQLite in two.
    *trials, last = counts.pop("trials")
    assert trials == [(connection.vendor == "sqlite") + (1 if remembers else 2)] * 5
    # The last answer also scores the trials and writes the bonus.
    assert last == trials[0] + 2
    # Consent also locks the study and counts its places.
    assert counts.pop("consent") == [4]
    assert all(1 <= count <= 3 for page in counts for count in counts[page]), counts


@pytest.mark.django_db(transaction=True)
def test_a_trial_and_its_step_are_written_together_or_not_at_all(study):
    walker = enter(study).go_to("trials")
    Participant.objects.create(study=study, step=walker.participant.step + 1)
    with connection.cursor() as cursor:
        # Only the move to the next step breaks this rule.
        cursor.execute("CREATE UNIQUE INDEX one_person_a_step ON studies_participant (step)")
        try:
            with pytest.raises(IntegrityError):
                walker.submit()
        finally:
            cursor.execute("DROP INDEX one_person_a_step")
    assert not Trial.objects.exists()


def test_a_database_fault_is_never_acknowledged_and_the_answer_can_be_sent_again(study, caplog):
    def fail_writes(execute, sql, *arguments):
        if "INSERT INTO" in sql:
            raise OperationalError(f"lost the connection at {walker.path}")
        return execute(sql, *arguments)

    walker = enter(study).go_to("trials")
    form = walker.page.filled()
    with connection.execute_wrapper(fail_writes):
        assert walker.post(form).response.status_code == 503
    assert "could not use the database" in caplog.text
    assert not any(walker.participant.token in PrivateFormatter().format(record) for record in caplog.records)
    assert walker.post(form).attribute("data-advice")
    assert Trial.objects.count() == 1
