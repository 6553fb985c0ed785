import pytest

from analysis.errors import InputError
from studies.models import AuditEntry, Participant
from studies.services.participation.links import entry_path, reissue_link
from studies.survey import throttle
from tests.support.factories import make_participant, make_study
from tests.support.survey import edit, fall_silent, fill
from tests.support.walk import Walker, enter, prolific_ids

pytestmark = pytest.mark.django_db


def test_the_link_from_prolific_leads_to_consent_and_leaves_the_ids_behind(study):
    ids = prolific_ids()
    walker = enter(study, **ids)
    person = walker.participant
    assert (person.platform_id, person.platform_study_id, person.submission_id) == tuple(ids.values())
    assert (person.page, person.is_preview, person.arm) == ("consent", False, None)
    assert ids["PROLIFIC_PID"] not in walker.path + walker.page.html
    assert "will not count" not in walker.page.text


def test_both_ids_resume_a_run_even_once_the_study_has_closed(study):
    ids = prolific_ids()
    first = enter(study, **ids).go_to("trials")
    edit(study, status="closed")
    again = enter(study, **ids)
    assert (again.path, again.page.html) == (first.path, first.page.html)


@pytest.mark.parametrize("submission", ["b" * 24, ""])
def test_a_participant_id_alone_neither_resumes_nor_starts_again(study, submission):
    first = enter(study).go_to("trials")
    other = enter(study, PROLIFIC_PID=first.participant.platform_id, SESSION_ID=submission).finish()
    assert "already been used" in other.page.title
    assert first.participant.token not in other.page.html + other.path
    assert Participant.objects.count() == 1


def test_a_typed_id_is_tidied_and_a_mistyped_one_refused(study):
    walker = Walker(f"/s/{study.slug}/")
    for mistake in ["", "abc", "a" * 23, "a" * 25, "g" * 24, "a" * 23 + "\0", "a" * 100_000]:
        assert "has 24 characters" in walker.submit(prolific_id=mistake).text
    assert not Participant.objects.exists()
    walker.submit(prolific_id=f" {'A1' * 12}\n")
    assert walker.participant.platform_id == "a1" * 12
    assert "already been used" in Walker(f"/s/{study.slug}/").submit(prolific_id="a1" * 12).title


def test_a_link_pasted_with_its_placeholders_says_so(study):
    assert entry_path(study).endswith("&SESSION_ID={{%SESSION_ID%}}")
    assert "placeholder" in Walker(entry_path(study)).page.text
    assert not Participant.objects.exists()


@pytest.mark.parametrize("name", ["PROLIFIC_PID", "STUDY_ID", "SESSION_ID"])
@pytest.mark.parametrize("value", ["a\0b", "a" * 5000], ids=["nul", "huge"])
def test_a_damaged_link_is_refused(study, name, value):
    assert enter(study, **{name: value}).page.response.status_code == 400
    assert not Participant.objects.exists()


def test_prolifics_preview_is_a_test_run_that_can_be_repeated(study):
    for _ in range(2):
        walker = enter(study, PROLIFIC_PID="0mock0", SESSION_ID="0mock1").finish()
        assert not any(words in walker.page.text for words in (study.code_completed, "To be paid", "$"))
        assert all("will not count" in page.text for page in walker.seen)
    assert list(study.participants.values_list("is_preview", "state")) == [(True, "completed")] * 2


def test_looking_at_an_open_link_takes_no_place_and_sending_its_form_twice_takes_one(study, client):
    edit(study, recruitment="open_link", places=1)
    walker = Walker(entry_path(study))
    walker.reload()
    client.head(walker.path, prolific_ids())
    assert not Participant.objects.exists()
    form = walker.page.filled()
    walker.post(form, entry_path(study))
    walker.post(form, entry_path(study))
    assert study.participants.counted().get() == walker.participant
    assert "Prolific" not in walker.finish().page.text


@pytest.mark.parametrize("words", ["paused", "closed", "full"])
def test_those_inside_finish_and_those_still_at_the_door_are_told_kindly(study, words):
    inside, reading = enter(study).go_to("instructions"), Walker(f"/s/{study.slug}/")
    fill(study) if words == "full" else edit(study, status=words)
    entered = Participant.objects.count()
    for page in (enter(study).page, reading.submit(prolific_id="d" * 24)):
        assert words in page.title
        # A pause asks for patience, and the others for a return. No page asks for both.
        assert (f"complete?cc={study.code_full}" in page.html) == ("try again" not in page.text) == (words != "paused")
    # The bare address may be opened by someone who holds a place.
    assert words in reading.reload().title and "return your submission" not in reading.page.text
    assert inside.finish().participant.state == "completed"
    assert Participant.objects.count() == entered


def test_a_draft_shows_nothing_of_itself(study):
    page = enter(edit(study, status="draft")).page
    assert "not open yet" in page.title
    assert study.title not in page.text


def test_a_lapsed_place_is_given_away_but_whoever_has_an_arm_can_finish(study):
    reading, working = enter(study).go_to("instructions"), enter(study).go_to("trials")
    fall_silent(reading, working)
    fill(study, leave=2)
    newcomers = [enter(study).go_to("instructions") for _ in range(2)]
    assert [walker.participant.state for walker in newcomers] == ["active", "active"]
    assert study.code_full in reading.submit().text
    assert reading.participant.state == "turned_away"
    assert working.finish().participant.state == "completed"


def test_a_lapsed_place_is_taken_up_again_where_there_is_room(study):
    walker = enter(study)
    fall_silent(walker)
    assert walker.finish().participant.state == "completed"


def test_people_who_took_a_named_study_are_kept_out(study):
    earlier = make_study()
    took, declined = make_participant(earlier), make_participant(earlier, state="declined", arm=None)
    study.keeps_out.add(earlier)
    edit(study, places=10)
    assert "related study" in enter(study, PROLIFIC_PID=took.platform_id).page.title
    assert enter(study, PROLIFIC_PID=declined.platform_id).participant.page == "consent"


def test_a_reissued_link_replaces_the_old_one_and_keeps_the_progress(study):
    walker = enter(study).go_to("trials")
    person, title = walker.participant, walker.page.title
    fresh = Walker(reissue_link(person, None))
    assert walker.submit().response.status_code == 404
    assert not person.trials.exists()
    assert fresh.page.title == title
    assert person.pseudonym in AuditEntry.objects.get().action
    with pytest.raises(InputError, match="imported"):
        reissue_link(make_participant(study, is_imported=True), None)


def test_one_address_is_throttled_without_stopping_others_or_those_inside(study, monkeypatch):
    assert throttle.ENTRIES >= 500
    monkeypatch.setattr(throttle, "ENTRIES", 3)
    monkeypatch.setattr(throttle, "SECONDS", 10**12)
    walkers = [enter(study) for _ in range(4)]
    assert [walker.page.response.status_code for walker in walkers] == [200, 200, 200, 429]
    assert walkers[0].client.get(f"/s/{study.slug}/", prolific_ids(), REMOTE_ADDR="192.0.2.7").status_code == 303
    assert walkers[0].finish().participant.state == "completed"


def test_a_link_without_its_slash_still_leads_in(study, client):
    assert "agree" in client.get(f"/s/{study.slug}", prolific_ids(), follow=True).text


@pytest.mark.parametrize(
    "path", ["/s/nothing/", "/s/p/nothing/", "/s/p/nothing/withdraw/", "/s/p/a%00b/", "/s/i/nothing/a"]
)
def test_an_unknown_address_is_not_found(study, client, path):
    assert client.get(path, follow=True).status_code == 404
