import pytest
from django.urls import reverse

from studies.models import DebriefMessage, Demographics, ProlificStudy, Role, Submission
from studies.services.prolific import client as api
from studies.services.prolific.drafts import make_drafts
from studies.services.prolific.sync import sync_due_studies
from tests.support.factories import make_member, make_participant, make_study
from tests.support.survey import edit, fall_silent
from tests.support.walk import enter

DRAFT = {"action": "draft", "description": "Odd <b>or</b> even?", "places": 5, "known": 0}


@pytest.mark.parametrize(("count", "pages"), [(0, 1), (20, 1), (21, 2), (250, 13)])
def test_every_page_of_submissions_is_read_and_none_past_the_end(study, prolific, linked, count, pages):
    for _ in range(count):
        linked.finisher(None)
    linked.sync()
    assert (linked.there.error, prolific.calls.count("submissions")) == ("", pages)
    assert study.participants.filter(platform_status="AWAITING REVIEW", submission__isnull=False).count() == count


def test_the_draft_has_our_settings_and_is_made_once_and_never_published(client, owner, study, at, prolific):
    for _ in range(2):
        client.post(at("prolific"), DRAFT)
        make_drafts()
    [draft] = prolific.studies.values()
    assert (draft["status"], draft["reward"], draft["estimated_completion_time"]) == ("UNPUBLISHED", 200, 10)
    assert (draft["total_available_places"], draft["description"]) == (5, "<p>Odd &lt;b&gt;or&lt;/b&gt; even?</p>")
    assert draft["external_study_url"].startswith(f"http://testserver/s/{study.slug}/?PROLIFIC_PID={{{{%PROLIFIC_PID%")
    assert {code["code"]: code["actions"][0]["action"] for code in draft["completion_codes"]} == {
        study.code_completed: "MANUALLY_REVIEW",
        **dict.fromkeys([study.code_no_consent, study.code_failed_check, study.code_full], "REQUEST_RETURN"),
    }
    sync_due_studies()
    assert client.get(at("prolific")).context["api"]["studies"][0]["differences"] == []


def test_a_draft_whose_reply_is_lost_is_not_asked_for_again_until_staff_do(client, owner, at, prolific):
    prolific.faults["draft"] = "reply lost"
    client.post(at("prolific"), DRAFT)
    make_drafts()
    make_drafts()
    assert len(prolific.studies) == 1 and "may exist on Prolific" in client.get(at("prolific")).text
    client.post(at("prolific"), DRAFT)
    make_drafts()
    assert ProlificStudy.objects.get().prolific_id == list(prolific.studies)[1]


def test_only_a_superuser_links_a_study_and_only_to_one_of_ours(client, admin_client, owner, study, at, prolific):
    link = {"action": "link", "address": f"https://example.org/researcher/studies/{prolific.add_study()}/submissions"}
    assert client.post(at("prolific"), link).status_code == 403
    assert "is linked" in admin_client.post(at("prolific"), link, follow=True).text
    other = reverse("lab:prolific", args=[make_study().slug])
    assert "already linked" in admin_client.post(other, link, follow=True).text
    assert admin_client.post(other, {"action": "unlink", "key": study.prolific_studies.get().pk}).status_code == 404


def test_ids_put_in_a_link_reach_nobody_in_a_study_that_is_not_linked(client, owner, study, at, prolific, linked):
    theirs = prolific.add_submission(prolific.add_study(), "AWAITING REVIEW")
    linked.finisher(platform_id=theirs["participant"], submission_id=theirs["id"], platform_study_id=theirs["study_id"])
    linked.sync()
    assert "No finisher" in client.post(at("prolific"), {"action": "approve"}, follow=True).text
    assert "No bonus is ready" in client.post(at("bonuses"), {"prepare": ""}, follow=True).text


def test_only_finishers_who_await_review_are_approved(client, owner, at, prolific, linked):
    sound = [linked.finisher(), linked.finisher(exclusion_reason="Fast"), linked.finisher(submission_id="")]
    returns = linked.finisher()
    others = [linked.finisher(status="ACTIVE"), linked.finisher(None, state="failed_check")]
    linked.sync()
    client.post(at("prolific"), {"action": "approve"})
    prolific.submissions[returns.submission_id]["status"] = "RETURNED"
    prolific.faults["approve"] = "lost"
    for _ in range(3):
        linked.sync()
        prolific.catch_up()
    statuses = [Submission.objects.get(participant=person).status for person in (*sound, returns, *others)]
    assert statuses == [*["APPROVED"] * 3, "RETURNED", "ACTIVE", "AWAITING REVIEW"]


def test_each_difference_is_listed_with_its_remedy_and_a_viewer_sees_no_id(client, owner, study, at, prolific, linked):
    people = [linked.finisher(status=status) for status in ("TIMED-OUT", "NEW KIND")]
    people += [linked.finisher(None, state="active"), make_participant(study)]
    stranger = prolific.add_submission(linked.id, "AWAITING REVIEW")["participant"]
    prolific.studies[linked.id] |= {"reward": 150, "external_study_url": "x", "completion_codes": [{"code": "C"}]}
    prolific.currency = "GBP"
    edit(study, status="paused")
    linked.sync()
    page = client.get(at("prolific")).text
    for remedy in ("Approve them by hand", "NEW KIND", "to return it", "Look for them", stranger, "Open it here"):
        assert remedy in page
    assert all(text in page for text in ("reward there is 1.50", "pays in GBP", "Paste the link", "all four"))
    client.force_login(make_member(study, Role.VIEWER))
    page = client.get(at("prolific")).text
    assert not any(key in page for key in (stranger, linked.id, *(person.platform_id for person in people)))
    assert client.post(at("prolific"), {"action": "approve"}).status_code == 403


def test_demographics_are_fetched_once_when_recruiting_ends_and_then_the_worker_rests(study, prolific, linked):
    person, revoked = linked.finisher(status="APPROVED"), linked.finisher(status="RETURNED")
    prolific.submissions[revoked.submission_id]["age"] = "CONSENT_REVOKED"
    linked.sync()
    assert "demographics" not in prolific.calls
    edit(study, status="closed")
    linked.sync()
    linked.sync()
    assert (prolific.calls.count("demographics"), linked.there.next_sync_at) == (1, None)
    assert list(Demographics.objects.values_list("participant", "age")) == [(person.pk, 34)]
    assert study.participants.get(consent_revoked=True) == revoked


@pytest.mark.parametrize(("fault", "state"), [("", "sent"), (429, "sent"), ("reply lost", "unconfirmed")])
def test_those_who_left_after_altered_advice_get_the_debrief_once(
    client, owner, study, at, prolific, linked, fault, state
):
    edit(study, study.arms, policy={"version": 1, "kind": "sigmoid", "alpha": 2, "beta": 1.5})

    def stop_at(page, status="RETURNED"):
        theirs = prolific.add_submission(linked.id, status)
        return enter(study, PROLIFIC_PID=theirs["participant"], SESSION_ID=theirs["id"]).go_to(page)

    left = stop_at("trials")
    fall_silent(left, stop_at("check"), stop_at("debrief"), stop_at("trials", "ACTIVE"))
    linked.sync()
    prolific.faults["message"] = fault
    for _ in range(2):
        client.post(at("prolific"), {"action": "debrief"})
        linked.sync()
    assert list(prolific.messages) == [left.participant.platform_id]
    [[text]] = prolific.messages.values()
    assert "We altered the confidence" in text and study.contact in text and "<" not in text
    assert DebriefMessage.objects.get().state == state
    assert ("has not confirmed" in client.get(at("prolific")).text) == (state == "unconfirmed")


@pytest.mark.parametrize("token", ["wrong-token-Zq7", "two\nlines-Zq7"])
def test_a_bad_token_is_reported_and_never_shown_stored_or_logged(client, owner, at, linked, settings, caplog, token):
    settings.PROLIFIC_TOKEN = token
    linked.sync()
    assert "HACAL_PROLIFIC_TOKEN" in linked.there.error
    assert "Zq7" not in linked.there.error + client.get(at("prolific")).text + caplog.text


def test_no_page_calls_prolific_and_one_that_hangs_is_tried_again(client, owner, study, at, prolific, linked, settings):
    enter(study).finish()
    assert client.get(at("prolific")).status_code == client.get(at("bonuses")).status_code == 200
    assert prolific.calls == []
    settings.PROLIFIC_TIMEOUT_SECONDS, prolific.faults["study"] = 0.05, "held"
    linked.sync()
    assert linked.there.error == "Prolific did not reply."
    settings.PROLIFIC_TIMEOUT_SECONDS = 30
    linked.sync()
    assert linked.there.error == ""


def test_a_link_to_the_next_page_cannot_take_the_token_elsewhere(prolific):
    key = prolific.add_study()
    for _ in range(21):
        prolific.add_submission(key)
    with type(prolific)() as elsewhere:
        prolific.url = elsewhere.url
        assert len(api.list_submissions(key)) == 21 and elsewhere.calls == []


def test_without_a_token_the_pages_offer_only_files_and_lists(client, owner, at):
    assert "Make the draft" not in client.get(at("prolific")).text
    assert "Pay through Prolific" not in client.get(at("bonuses")).text
    assert "needs HACAL_PROLIFIC_TOKEN" in client.post(at("prolific"), DRAFT, follow=True).text
    assert not ProlificStudy.objects.exists()
