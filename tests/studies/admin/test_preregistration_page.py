import hashlib
import json

import pytest

from studies.models import Role
from studies.services.design.status import set_status
from tests.support.factories import make_member, make_participant, make_study
from tests.support.uploads import form_at


@pytest.fixture
def study(db):
    return make_study(items=4, arms=("control", "text", "bars"), status="draft")


def pair(arm, against):
    return json.dumps({"arms": [arm], "against": [against]}, separators=(",", ":"))


def stored(study):
    study.refresh_from_db()
    return study.analysis_plan


def test_saving_an_untouched_form_changes_nothing(study, fill, at):
    assert fill(at("preregistration")) == ""
    assert (stored(study), study.revision) == ({}, 0)


def test_the_form_writes_the_plan_and_the_download_has_the_hash_that_the_page_gives(study, fill, at, client):
    typed = {"hypotheses": "Text helps.\r\nA lot.", "primary_outcome": "accuracy", "places": 90, "exclude": ["fast"]}
    chosen = {"contrasts": [pair("text", "control")], "new_arms": ["text", "bars"], "new_against": ["control"]}
    assert fill(at("preregistration"), **typed, **chosen) == ""
    assert stored(study) == {
        "hypotheses": "Text helps.\nA lot.",
        "contrasts": [{"arms": ["text"], "against": ["control"]}, {"arms": ["text", "bars"], "against": ["control"]}],
        "exclude": ["fast"],
    }
    assert (study.primary_outcome, study.places) == ("accuracy", 90)
    download = client.get(at("plan_document") + "?download")
    digest = hashlib.sha256(download.content).hexdigest()
    assert digest in client.get(at("preregistration")).text and "sandbox" in download["Content-Security-Policy"]
    set_status(study, "open", None)
    assert study.registration.sha256 == digest


def test_a_second_press_adds_a_contrast_once(study, fill, at, client, owner):
    opened = form_at(client, at("preregistration"))
    for _ in range(2):
        fill(at("preregistration"), opened, new_arms=["text"], new_against=["bars"])
    assert len(stored(study)["contrasts"]) == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"contrasts": []}, "at least one contrast"),
        ({"new_arms": ["text"]}, "each side"),
        ({"new_arms": ["text"], "new_against": ["text"]}, "no arm on both"),
        ({"primary_outcome": "error"}, "Select a valid choice"),
        ({"places": 0}, "at least 1"),
    ],
)
def test_what_makes_no_sense_is_refused(study, fill, at, fields, cause):
    assert cause in fill(at("preregistration"), hypotheses="Kept", **fields)
    assert stored(study) == {}


def test_two_editors_keep_both_their_changes(study, fill, at, client, owner):
    opened = form_at(client, at("preregistration"))
    assert fill(at("preregistration"), hypotheses="One") == ""
    assert fill(at("preregistration"), opened, other="Two") == ""
    assert stored(study) == {"hypotheses": "One", "other": "Two"}
    assert "Someone else changed this" in fill(at("preregistration"), opened, hypotheses="Three")


def test_after_the_first_consent_only_the_address_and_departures_can_be_added(study, fill, at, client, owner):
    set_status(study, "open", None)
    opened, frozen = form_at(client, at("preregistration")), study.registration.sha256
    make_participant(study)
    assert "frozen" in fill(at("preregistration"), opened, hypotheses="With hindsight")
    assert fill(at("preregistration"), address="osf.io/abcde", stated_departures="None <yet>") == ""
    assert (study.registration.address, study.registration.sha256) == ("https://osf.io/abcde", frozen)
    assert "None &lt;yet&gt;" in client.get(at("preregistration")).text


def test_a_study_without_a_plan_says_so_and_offers_no_document(study, at, client, owner):
    make_participant(study)
    assert "has no preregistration" in client.get(at("preregistration")).text
    assert client.get(at("plan_document")).status_code == 302


def test_a_viewer_reads_the_plan_and_cannot_change_it(study, at, client):
    client.force_login(make_member(study, Role.VIEWER))
    assert client.get(at("plan_document")).status_code == 200
    assert client.post(at("preregistration"), {"hypotheses": "Mine"}).status_code == 403
