import io

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.tables.trial_table import read_trials
from studies.models import Demographics, Feedback, Role, Trial
from studies.services.data.dataset import load_trials
from studies.services.participation.erasure import erase_participant
from tests.support.api import add_image, at, member_client
from tests.support.factories import make_participant, make_study

pytestmark = pytest.mark.django_db


def all_rows(client, url):
    while url:
        page = client.get(url).json()
        yield from page["results"]
        url = page["next"]


def csv_of(client, study, query=""):
    return b"".join(client.get(at(study, f"trials/?format=csv{query}")).streaming_content)


def test_pages_and_csv_give_the_same_trials_as_the_analysis_takes():
    study = make_study()
    for age in (23, 67, None):
        Demographics.objects.create(participant=make_participant(study, trials=7), age=age, sex="female")
    client = member_client(study, Role.VIEWER)

    paged = pd.DataFrame(all_rows(client, at(study, "trials/?page_size=4")))
    streamed = pd.read_csv(io.BytesIO(csv_of(client, study)))

    assert list(paged.columns) == list(streamed.columns)
    compared = ["participant", "position", "label", "response_1", "advice", "advice_shown", "response_2", "age"]
    pd.testing.assert_frame_equal(
        *(frame[compared].sort_values(compared[:2], ignore_index=True) for frame in (paged, streamed))
    )
    served, stored = read_trials(csv_of(client, study), "trials.csv").table, load_trials(study).table
    assert served[compared[1:]].sort(compared[1:]).equals(stored[compared[1:]].sort(compared[1:]))


def test_a_withdrawal_between_two_pages_costs_nobody_else_a_trial():
    study = make_study()
    leaver, *others = (make_participant(study, trials=3) for _ in range(4))
    client = member_client(study)
    first = client.get(at(study, "trials/?page_size=4")).json()
    erase_participant(leaver)

    names = [row["participant"] for row in [*first["results"], *all_rows(client, first["next"])]]

    assert names[3:] == [person.pseudonym for person in others for _ in range(3)]


def test_filters_narrow_both_forms_and_a_misspelt_one_is_refused():
    study = make_study(arms=("baseline", "altered"))
    make_participant(study, trials=4)
    chosen = make_participant(study, trials=3, arm=study.arms.last(), state="active")
    client = member_client(study)

    for query, count in {"arm=altered": 3, f"participant={chosen}": 3, "item=item-0": 2, "arm=none": 0}.items():
        assert len(client.get(at(study, f"trials/?{query}")).json()["results"]) == count
        assert csv_of(client, study, f"&{query}").count(b"\n") == count + 1
    for query in ("arm=altered", "state=active", f"participant={chosen}"):
        assert [row["participant"] for row in all_rows(client, at(study, f"participants/?{query}"))] == [str(chosen)]
    refusal = client.get(at(study, "trials/?format=csv&arms=altered"))
    assert (refusal.status_code, list(refusal.json()["fields"])) == (400, ["arms"])


def test_nothing_identifying_is_served_and_nobody_who_does_not_count():
    study = make_study(code_completed="MARKER-CODE")
    ids = {"platform_study_id": "MARKER-STUDY", "submission_id": "MARKER-SUBMISSION"}
    kept = make_participant(study, trials=2, platform_id="MARKER-ID", token="MARKER-LINK", **ids)
    Feedback.objects.create(participant=kept, problem="MARKER-TEXT", trust=0.5)
    excluded = make_participant(study, trials=2, exclusion_reason="MARKER-REASON")
    for hidden in ({"is_preview": True}, {"state": "withdrawn"}, {"consent_revoked": True}):
        make_participant(study, trials=2, pseudonym=f"MARKER-{next(iter(hidden))}", **hidden)
    client = member_client(study, Role.OWNER)

    replies = {route: client.get(at(study, route)) for route in ("", "participants/", "trials/", "results/")}

    assert b"MARKER" not in b"".join(reply.content for reply in replies.values()) + csv_of(client, study)
    people = replies["participants/"].json()["results"]
    assert {row["participant"]: row["excluded"] for row in people} == {str(kept): False, str(excluded): True}
    assert not [name for name in people[0] if name.endswith("_at")]
    assert {row["participant"] for row in replies["trials/"].json()["results"]} == {str(kept)}
    assert replies["results/"].json()["trials"] == 2


def test_a_norming_study_serves_its_first_answers():
    study = make_study(advice_source="none")
    make_participant(study, trials=2)
    Trial.objects.update(advice=None, advice_shown=None, response_2=None)

    rows = member_client(study).get(at(study, "trials/")).json()["results"]

    assert [(row["response_1"], row["response_2"]) for row in rows] == [(-1.0, None), (-0.63, None)]


def test_an_item_gives_its_image():
    study = make_study(items=2)
    pictured, plain = study.items.all()
    picture, client = add_image(pictured), member_client(study, Role.VIEWER)

    assert b"".join(client.get(at(study, f"items/{pictured.pk}/image/")).streaming_content) == picture
    assert client.get(at(study, f"items/{plain.pk}/image/")).status_code == 404


@pytest.mark.parametrize("route", ["arms/", "items/", "participants/", "trials/"])
def test_a_list_makes_the_same_queries_whatever_its_length(route):
    counts = []
    for size in (2, 9):
        study = make_study(items=size, arms=[f"arm-{n}" for n in range(size)])
        for _ in range(size):
            Demographics.objects.create(participant=make_participant(study, trials=1), age=30)
        client = member_client(study)
        with CaptureQueriesContext(connection) as queries:
            assert len(client.get(at(study, route)).json()["results"]) == size
        counts.append(len(queries))
    assert counts[0] == counts[1] <= (11 if route == "trials/" else 4)
