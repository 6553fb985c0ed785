from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from studies.models import Bonus, Demographics, Feedback, Study
from studies.services.data.dataset import data_marker, load_trials
from studies.services.monitoring.progress import Census, pace
from studies.services.participation.erasure import erase_participant
from studies.services.screening.flags import flags
from tests.support.designs import block, short_protocol
from tests.support.factories import make_participant
from workers.models import Job, Result

pytestmark = pytest.mark.usefixtures("owner")


def test_people_are_counted_by_arm_state_and_page_without_previews(study):
    long_ago = timezone.now() - timedelta(hours=1)
    make_participant(study)
    make_participant(study, is_preview=True)
    make_participant(study, state="active", page="trials")
    make_participant(study, state="active", page="trials", last_seen_at=long_ago)
    make_participant(study, state="declined", arm=None)
    census = Census(study)
    assert census.by_arm() == [("baseline", [1, 1, 1, 0, 0, 0, 0, 0]), ("Not assigned", [0, 0, 0, 1, 0, 0, 0, 0])]
    pages = {page.label: (page.reached, page.stopped) for page in census.by_page()}
    assert [pages[name] for name in ("Consent", "Practice", "Trials", "Completion")] == [(4, 1), (3, 0), (3, 1), (1, 0)]


def test_the_hourly_rate_follows_the_median_time(client, study, at):
    assert pace(study) is None
    now = timezone.now()
    for minutes in (5, 20, 90):
        person = make_participant(study, entered_at=now - timedelta(minutes=minutes), finished_at=now)
        Bonus.objects.create(participant=person, cents=20)
    found = pace(study)
    assert (found.median_minutes, found.hourly_cents, found.hourly_cents_with_bonus) == (20, 600, 660)
    Feedback.objects.create(participant=person, problem="<b>Slow</b>")
    page = client.get(at("monitor")).text
    assert all(text in page for text in ("minimum of $8.00", "No worker is running", "&lt;b&gt;Slow"))


def test_fast_and_constant_answers_are_flagged_but_never_excluded(client, study, at):
    fast, same_place, always_sure, too_few = (make_participant(study, trials=n) for n in (10, 10, 10, 3))
    for person in (fast, too_few):
        person.trials.filter(position__lte=6).update(response_1_ms=400)
    always_sure.trials.filter(position__lte=5).update(response_1_ms=400)
    for person in (same_place, always_sure):
        person.trials.update(response_1=F("label") * 200 - 100, option_1_on_left=False)
    same_place.trials.filter(label=0).update(option_1_on_left=True)
    assert flags(study, study.participants.all()) == {fast.pk: ["Very fast"], same_place.pk: ["Constant answers"]}
    assert set(client.get(at("participants"), {"show": "flagged"}).context["rows"]) == {fast, same_place}
    assert len(load_trials(study)) == 33


def test_a_person_is_found_by_what_prolific_calls_them(client, study, at):
    person = make_participant(study, trials=2, platform_id="ab" * 12, submission_id="cd" * 12)
    make_participant(study)
    for text in (f" {'AB' * 12} ", f"{'ab' * 12}@email.prolific.com", "cd" * 12, person.pseudonym):
        assert list(client.get(at("participants"), {"q": text}).context["rows"]) == [person]
    assert "item-1" in client.get(at("participant", person.pseudonym)).text


def test_excluding_takes_a_reason_and_can_be_undone(client, study, at):
    path = at("participant", make_participant(study, trials=2).pseudonym)
    counts = []
    for form in ({"action": "exclude", "reason": " "}, {"action": "exclude", "reason": "Fast"}, {"action": "include"}):
        client.post(path, form)
        counts.append(len(load_trials(study)))
    assert counts == [2, 0, 2]


def test_an_erased_person_cannot_be_excluded_from_a_page_left_open(client, study, at):
    erase_participant(person := make_participant(study, trials=2))
    page = client.post(at("participant", person.pseudonym), {"action": "exclude", "reason": "Fast"}, follow=True)
    assert "nothing to exclude" in page.text
    assert study.participants.get().exclusion_reason == ""


def test_erasing_needs_the_pseudonym_typed_and_dates_the_results(client, study, at):
    Study.objects.update(status="closed")
    person = make_participant(study, trials=2)
    Demographics.objects.create(participant=person, age=30)
    job = Job.objects.create(study=study, settings={}, state="done")
    Result.objects.create(job=job, data_marker=data_marker(study), summary={})
    client.post(at("participant", person.pseudonym), {"action": "erase", "pseudonym": "yes"})
    assert person.trials.count() == 2 and "Out of date" not in client.get(at("home")).text
    client.post(at("participant", person.pseudonym), {"action": "erase", "pseudonym": person.pseudonym})
    assert (person.trials.count(), Demographics.objects.count()) == (0, 0)
    assert "Out of date" in client.get(at("home")).text


def test_a_reissued_link_is_shown_once(client, study, at):
    path = at("participant", make_participant(study).pseudonym)
    form = {"action": "reissue", "replaces": client.get(path).context["link_mark"]}
    page = client.post(path, form).text
    token = study.participants.get().token
    assert token in page and token not in client.get(path).text
    client.post(path, form)
    assert study.participants.get().token == token


def test_the_funnel_has_a_row_for_each_block(study):
    study.protocol = short_protocol(block("first", title="Easy ones"), block("second"))
    make_participant(study, state="withdrawn", page="second")
    funnel = {page.label: (page.reached, page.stopped) for page in Census(study).by_page()}
    assert (funnel["Easy ones"], funnel["Trials: second"]) == ((1, 0), (1, 1))
