import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from analysis.simulation import POPULATIONS, simulate_trials
from studies.models import Role, Study, Trial
from studies.services.data.dataset import load_trials
from studies.services.participation.erasure import erase_participant
from tests.support.api import at, client_of, member_client
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db


def row(position=1, **cells):
    answers = {"label": 1, "response_1": -0.2, "advice": 0.7, "response_2": 0.4}
    return {"participant": "ann", "position": position} | answers | cells


@pytest.fixture
def study():
    return make_study(arms=())


@pytest.fixture
def send(study):
    client = member_client(study)
    return lambda *rows, **options: client.post(at(study, "trials/"), {"trials": rows, **options})


def send_file(study, content, **options):
    form = {"file": SimpleUploadedFile("trials.csv", content), **options}
    return member_client(study).post(at(study, "trials/"), form, format="multipart")


def test_rows_and_a_file_store_the_same_trials_and_sending_either_again_adds_nothing(study, send):
    trials = simulate_trials(POPULATIONS["under-use"], 5, trials=6)
    assert send(*trials.table.to_dicts()).json() == {"received": 30, "added": 30, "skipped": 0}
    assert send_file(study, trials.table.write_csv().encode()).json() == {"received": 30, "added": 0, "skipped": 30}
    assert load_trials(study).digest == trials.digest


def test_overlapping_batches_keep_every_trial_even_when_two_have_the_same_answers(send):
    assert send(row(1), row(2)).json()["added"] == 2
    assert send(row(2), row(3)).json() == {"received": 2, "added": 1, "skipped": 1}
    assert list(Trial.objects.order_by("position").values_list("position", flat=True)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (row(1, response_2=0.9), "already has a different trial at position 1"),
        (row(2), "Row 2, column position"),
        (row(None), "trials.1.position"),
        (row(3, advice=70), "Row 2, column advice: '70.0' is outside -1 to 1"),
        (row(3, label=2), "`positive_label`"),
        (row(3, advice_show=0.9), "trials.1.advice_show"),
        (row(3, participant=7.0), "trials.1.participant"),
        (row(3, participant=" "), "Row 2, column participant"),
        (row(3, item="a\0b"), "NUL"),
        (row(10**30), "Row 2, column position"),
        ({}, "trials.1.participant"),
    ],
)
def test_one_faulty_row_refuses_the_batch_and_names_the_cause(send, faulty, cause):
    send(row(1))

    refusal = send(row(2), faulty)

    assert refusal.status_code == 400
    assert cause in refusal.json()["detail"]
    assert Trial.objects.count() == 1


def test_names_are_stored_as_sent(study, send):
    names = ["007", "7", "NA", "'=1+1", "=1+1", 'a,"b"\nc', "Zoë"]
    send(*(row(participant=name) for name in names))

    assert list(study.participants.order_by("pk").values_list("platform_id", flat=True)) == names
    assert send(row(participant=7)).json()["added"] == 0


def test_a_file_can_have_its_own_columns_scale_and_labels(study):
    content = b"who;truth;before;ai;after\nann;cat;40;85;70\nann;dog;50;10;20\n"
    names = {"participant": "who", "label": "truth", "response_1": "before", "advice": "ai", "response_2": "after"}
    options = {"columns": json.dumps(names), "positive_label": "cat"}

    assert "`scale`" in send_file(study, content, **options).json()["detail"]
    assert list(send_file(study, content, **options, scales="percent").json()["fields"]) == ["scales"]
    assert list(send_file(study, content, columns="who").json()["fields"]) == ["columns"]
    assert send_file(study, content, **options, scale="percent").json()["added"] == 2
    assert load_trials(study).table["label", "advice"].rows() == [(1, 0.7), (0, -0.8)]


def test_a_withdrawn_person_is_not_brought_back(study, send):
    send(row(1))
    erase_participant(study.participants.get())

    assert send(row(1), row(2)).json() == {"received": 2, "added": 0, "skipped": 2}


def test_an_upload_without_the_final_slash_is_not_turned_into_a_read(study):
    reply = member_client(study).post(at(study, "trials"), {"trials": [row()]})

    assert (reply.status_code, reply["Location"]) == (308, at(study, "trials/"))


@pytest.mark.parametrize("content_type", ["application/json", "multipart/form-data; boundary=x"])
def test_a_body_past_the_limit_is_refused_unread(study, content_type):
    reply = member_client(study).generic("POST", at(study, "trials/"), b"{}", content_type, CONTENT_LENGTH=10**9)

    assert (reply.status_code, reply.json()["code"]) == (413, "too_large")


def test_a_program_makes_its_own_study_and_cannot_take_over_another(study):
    client = client_of(user := make_member(study, Role.VIEWER))

    assert [client.post("/api/v1/studies/", {"slug": "field"}).status_code for _ in range(2)] == [201, 200]
    assert Study.objects.get(slug="field").memberships.get(role=Role.OWNER).user == user
    for taken in ({"slug": study.slug}, {"slug": "field", "kind": "simulated"}):
        assert client.post("/api/v1/studies/", taken).json()["fields"] == {"slug": "Another study has this slug."}
    user.is_staff = False
    user.save()
    assert client.post("/api/v1/studies/", {"slug": "more"}).status_code == 403


@pytest.mark.django_db(transaction=True)
def test_the_same_upload_sent_many_times_at_once_is_stored_once(study):
    user = make_member(study)
    rows = [row(position, participant=name) for name in "abc" for position in range(20)]

    def upload(client):
        try:
            made = client.post("/api/v1/studies/", {"slug": "field"})
            return made.status_code, client.post("/api/v1/studies/field/trials/", {"trials": rows}).json()["added"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        statuses, added = zip(*pool.map(upload, [client_of(user) for _ in range(6)]), strict=True)

    assert (sorted(statuses), sorted(added)) == ([200] * 5 + [201], [0] * 5 + [60])
    assert Trial.objects.count() == 60
