import csv
import io
import json
import zipfile
from urllib.parse import urlencode

import pytest

from analysis.errors import InputError
from studies.models import Bonus, Role
from studies.services.checklist import obstacles
from studies.services.design.editing import clone_study, update_study
from studies.services.design.study_file import export_study, import_study
from studies.services.participation.links import entry_path
from studies.services.payment.bonuses import bonuses_due, list_bonuses, paste_text
from studies.survey.printout import render_printout
from tests.support.factories import make_member, make_participant, make_study
from tests.support.survey import edit, fall_silent
from tests.support.walk import Walker

SONA = "https://uni.example.org/webstudy_credit.aspx?experiment_id=12&credit_token=s3cret&survey_code="


@pytest.fixture
def study(db):
    return make_study(items=2, recruitment="other", id_parameter="pid", return_url=SONA + "{id}")


def arrive(study, **ids):
    return Walker(f"/s/{study.slug}/?{urlencode(ids)}")


def test_an_id_has_one_run_which_its_link_resumes_and_which_ends_at_the_return_address(study):
    first = arrive(study, pid="Ab 7&x/é").go_to("trials")
    again = arrive(study, pid="Ab 7&x/é")
    assert (again.path, again.page.html) == (first.path, first.page.html)
    assert arrive(study, pid="ab 7&x/é").path != first.path
    again.finish()
    assert f'href="{SONA}Ab%207%26x%2F%C3%A9"' in again.page.text and "Prolific" not in again.page.text
    assert not any("s3cret" in page.html for page in first.seen + again.seen[:-1])
    assert arrive(study, pid="Ab 7&x/é").page.html == again.page.html and study.participants.count() == 2


def test_a_guessed_id_cannot_reach_a_run_that_finished_a_while_ago(study):
    finished = arrive(study, pid="1042").finish()
    fall_silent(finished)
    guess = arrive(study, pid="1042")
    assert guess.page.title == "This ID has already been used here" and "s3cret" not in guess.page.html
    assert "s3cret" in finished.reload().html


def test_only_those_who_did_the_trials_see_the_return_address(study):
    assert "s3cret" not in arrive(study, pid="1").submit(consent="no").html
    assert "s3cret" not in arrive(study, pid="2").go_to("trials").withdraw().html
    assert "s3cret" in arrive(study, pid="3").go_to("debrief").withdraw().html
    assert "s3cret" not in render_printout(study) and clone_study(study, "clone", None).return_url == ""


@pytest.mark.parametrize("value", ["", " ", "%SURVEY_CODE%", "{id}", "${e://Field/id}", "[%ID%]", "x" * 65, "a\x00"])
def test_a_link_with_no_usable_id_starts_nothing(study, value):
    assert arrive(study, pid=value).page.response.status_code == 400 and not study.participants.exists()


def test_people_are_kept_out_across_studies_and_once_the_places_are_taken(study):
    later = make_study(items=2, recruitment="other", places=1)
    later.keeps_out.add(study)
    arrive(study, pid="Kim").go_to("trials")
    assert arrive(later, id="Kim").page.title == "You have taken a related study"
    assert later.code_completed in arrive(later, id="Lee").finish().page.text
    assert arrive(later, id="Max").page.title == "This study is full"


def test_the_preset_for_sona_takes_its_address_as_pasted_and_gives_credit_in_place_of_pay(client, owner, study, at):
    form = {"preset": "sona", "return_url": "https://uni.example.org/", "course_credits": "0.5"}
    assert "webstudy_credit.aspx and" in client.post(at("recruiter"), form).text
    assert "?id=%SURVEY_CODE%" in client.post(at("recruiter"), form | {"return_url": SONA + "XXXX"}, follow=True).text
    walker = arrive(study, id="30412").finish()
    assert "Course credit" in walker.seen[0].text and "0.5" in walker.seen[0].text
    assert not any("$" in page.text for page in walker.seen) and f'{SONA}30412"' in walker.page.text
    client.force_login(make_member(study, Role.VIEWER))
    assert "s3cret" not in client.get(at("recruiter")).text


def test_on_connect_the_assignment_must_match_and_returns_do_not_fill_the_study(client, owner, study, at):
    client.post(at("recruiter"), {"preset": "connect", "course_credits": "0"})
    assert entry_path(edit(study, places=1)) == f"/s/{study.slug}/"
    first = arrive(study, participantId="A1F", assignmentId="B2", projectId="C3").go_to("check")
    assert arrive(study, participantId="A1F", assignmentId="B2").path == first.path
    assert arrive(study, participantId="A1F", assignmentId="guess").page.response.status_code == 409
    assert arrive(study, participantId="D4", assignmentId="E5").page.forms


@pytest.mark.parametrize("address", ["javascript:alert(1)", "example.org", SONA + "XXXX", SONA + "{ID}"])
def test_a_return_address_that_would_lose_credit_is_refused(study, address):
    with pytest.raises(InputError, match="Return url"):
        update_study(study, return_url=address)


def test_a_study_file_can_set_the_return_address_but_is_never_given_it(study):
    export_study(study, written := io.BytesIO())
    design = json.loads(zipfile.ZipFile(written).read("study.json"))
    assert "s3cret" not in str(design) and design["study"]["id_parameter"] == "pid"
    design["study"] |= {"return_url": study.return_url, "currency": "EUR"}
    with zipfile.ZipFile(edited := io.BytesIO(), "w") as archive:
        archive.writestr("study.json", json.dumps(design))
    copy = import_study(edited, None, "copy")
    assert (copy.recruitment, copy.return_url) == ("other", study.return_url)


def test_euros_are_for_any_recruiter_but_prolific_and_credit_is_in_place_of_pay(client, owner, study, at):
    edit(study, currency="EUR")
    assert "€2.00" in arrive(study, pid="1").finish().seen[0].text and obstacles(study) == []
    assert client.get(at("monitor")).status_code == 200
    assert "dollars or pounds" in obstacles(edit(study, recruitment="prolific"))[0]
    assert "in place of" in obstacles(edit(study, recruitment="other", course_credits=1))[0]


def test_the_payment_list_and_the_bonus_lists_go_by_id_and_hold_no_formula(client, owner, study, at):
    for name, cents in (("Kim_7", 21), ("=cmd(),1", 5), ("Zoë", 0)):
        Bonus.objects.create(participant=make_participant(study, platform_id=name), cents=cents)
    make_participant(study, state="active")
    assert paste_text(list_bonuses(study, None)[0]) == "Kim_7,0.21" and len(bonuses_due(study)[1]) == 1
    rows = csv.DictReader(io.StringIO(client.post(at("bonuses"), {"payment_list": ""}).content.decode("utf-8-sig")))
    assert [(row["id"], row["total"], row["bonus_state"]) for row in rows] == [
        ("Kim_7", "2.21", "Exported"),
        ("'=cmd(),1", "2.05", "Due"),
        ("Zoë", "2.00", "Nothing due"),
    ]
    edit(study, recruitment="prolific")
    assert client.post(at("bonuses"), {"payment_list": ""}).status_code == 302
