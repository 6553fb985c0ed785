import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.policies.kinds import PRESETS
from analysis.summary import Results
from studies.models import Role
from tests.support.api import add_result, at, member_client
from tests.support.factories import make_participant, make_study
from workers.models import Job

pytestmark = pytest.mark.django_db


def test_results_are_null_until_trained_and_then_say_when_they_are_out_of_date():
    study = make_study()
    client = member_client(study, Role.VIEWER)

    untrained = client.get(at(study, "results/")).json()
    result = add_result(study)
    trained = client.get(at(study, "results/")).json()
    make_participant(study, trials=2)

    assert untrained.keys() == trained.keys() == {*Results.model_fields, "out_of_date", "job"}
    assert (untrained["trials"], untrained["model"], untrained["fitted_policy"]) == (0, None, None)
    assert trained == result.summary | {"out_of_date": False, "job": result.pk}
    assert client.get(at(study, "results/")).json()["out_of_date"] is True


def test_a_stored_policy_is_listed_first_when_newest_and_applied_as_recommended():
    study = make_study()
    add_result(study)
    result = add_result(study)
    result.optimisation.summary["recommended_policy"] = PRESETS["step-0.50"].as_dict()
    result.optimisation.save()
    client = member_client(study, Role.VIEWER)

    newest = client.get(at(study, "policies/")).json()["results"][0]
    model = client.get(at(study, f"models/{newest['behaviour_model']}/")).json()
    batch = {"advice": [0.1, -0.9], "scale": "signed"}
    shown = client.post(at(study, f"policies/{newest['id']}/apply/"), batch).json()

    assert (newest["job"], newest["gain"]) == (result.pk, result.summary["gain"])
    assert model["training"]["model"] == result.summary["model"]
    assert shown["advice_shown"] == [0.5, -0.5]


def test_a_job_takes_the_study_s_settings_but_for_those_given_and_is_queued_once():
    study = make_study(analysis_settings={"model": "paper", "seed": 4, "max_distortion": 0.2})
    client = member_client(study)

    first, again = (client.post(at(study, "jobs/"), {"settings": {"seed": 0}}) for _ in range(2))
    plain = client.post(at(study, "jobs/")).json()

    assert (first.status_code, first.json()) == (202, again.json())
    assert first.json()["settings"] == plain["settings"] | {"seed": 0}
    assert (plain["settings"]["model"], plain["settings"]["seed"]) == ("paper", 4)
    assert list(client.post(at(study, "jobs/"), {"settings": {"sead": 1}}).json()["fields"]) == ["settings.sead"]
    assert Job.objects.count() == 2


def test_cancelling_stops_a_waiting_job_and_leaves_a_finished_one():
    study = make_study()
    client = member_client(study)
    done, waiting = add_result(study).pk, client.post(at(study, "jobs/")).json()["id"]

    states = [client.post(at(study, f"jobs/{job}/cancel/")).json()["state"] for job in (done, waiting, waiting)]

    assert states == ["done", "cancelled", "cancelled"]
    assert [job["id"] for job in client.get(at(study, "jobs/?state=cancelled")).json()["results"]] == [waiting]


@pytest.mark.parametrize("route", ["jobs/", "models/", "policies/"])
def test_a_list_makes_the_same_queries_whatever_its_length(route):
    study = make_study()
    client = member_client(study)
    for size in (1, 2, 3):
        add_result(study)
        with CaptureQueriesContext(connection) as queries:
            assert len(client.get(at(study, route)).json()["results"]) == size
        assert len(queries) == 3
