import pytest
from django.core.management import CommandError, call_command

from analysis.records.context import Flow
from analysis.settings import Settings
from studies.services.data.dataset import load_trials
from studies.services.participation.erasure import erase_participant
from tests.support.factories import make_participant, make_study
from workers.handlers import HANDLERS
from workers.handlers.base import RetryRule
from workers.models import BehaviourModel, Job, Result
from workers.services.current_results import current_results
from workers.services.jobs import cancel_job
from workers.services.reports import as_randomised, report_page, study_context

# A job's heartbeat has a connection of its own, which must see what the test has written.
pytestmark = pytest.mark.django_db(transaction=True)


def test_a_result_records_its_origin_reuses_its_model_and_goes_out_of_date(trainable_study, run):
    study = trainable_study
    untrained = current_results(study)
    assert (untrained["trials"], untrained["model"], untrained["verdict"]) == (384, None, None)

    job = run(study)
    results = current_results(study)
    assert (job.state, job.progress, job.finishers) == ("done", 1, 24)
    assert results["observed"] == untrained["observed"]
    assert results["data_hash"] == load_trials(study).digest
    assert (results["settings"]["model"], results["settings"]["seed"], results["out_of_date"]) == ("paper", 0, False)
    assert results["versions"]["torch"].startswith("2.")
    assert b"imulated" in report_page(job.result)

    run(study, "optimise", Settings(model="paper", objective="accuracy"))
    assert BehaviourModel.objects.get().optimisations.count() == 2

    BehaviourModel.objects.update(versions=results["versions"] | {"weights": "1"})
    run(study, "optimise")
    BehaviourModel.objects.get(versions__weights="1").delete()
    assert BehaviourModel.objects.count() == 1

    erase_participant(study.participants.first())
    assert current_results(study)["out_of_date"]
    run(study, "optimise")
    assert BehaviourModel.objects.count() == 2
    assert (current_results(study)["participants"], current_results(study)["out_of_date"]) == (23, False)


def test_too_little_data_gives_a_report_and_the_reason(run):
    study = make_study()
    make_participant(study, trials=6)
    result = run(study).result
    assert result.optimisation is None
    assert "Too little data" in current_results(study)["not_trained"]
    assert study.title.encode() in report_page(result)


def test_a_job_cancelled_at_the_last_moment_stores_nothing(run, monkeypatch):
    monkeypatch.setattr("workers.handlers.analysis.report_archive", lambda *_: cancel_job(Job.objects.get()))
    assert run(make_study()).state == "cancelled"
    assert not Result.objects.exists()


def test_a_crash_fails_the_job_readably(run, monkeypatch):
    monkeypatch.setattr("workers.handlers.analysis.load_trials", lambda _: 1 / 0)
    job = run(make_study())
    assert job.state == "failed"
    assert "ZeroDivisionError" in job.error


def test_an_error_that_the_retry_rule_names_leaves_the_job_to_the_sweep(run, monkeypatch):
    monkeypatch.setattr("workers.handlers.analysis.load_trials", lambda _: 1 / 0)
    monkeypatch.setattr(HANDLERS["train"], "retry", RetryRule(attempts=2, errors=(ZeroDivisionError,)))
    job = run(make_study())
    assert (job.state, job.error) == ("running", "")


def test_waiting_says_so_when_no_worker_is_running(settings):
    settings.JOB_LEASE_SECONDS = 0.1
    with pytest.raises(CommandError, match="No worker is running"):
        call_command("retrain", make_study().slug, "--wait")
    assert Job.objects.get().state == "queued"


def test_the_flow_counts_each_assigned_person_under_one_fate():
    study = make_study()
    for fields in (
        {},
        {"state": "active"},
        {"state": "active", "last_seen_at": "2020-01-01T00:00Z"},
        {"exclusion_reason": "Too fast"},
        {"state": "withdrawn"},
        {"is_preview": True},
        {"arm": None, "state": "declined"},
    ):
        make_participant(study, **fields)
    assert study_context(study).flow == {
        "baseline": Flow(assigned=5, completed=1, dropped_out=1, excluded=1, withdrawn=1)
    }


def test_the_report_of_imported_trials_claims_no_dropout_rate(run):
    study = make_study()
    make_participant(study, trials=6, is_imported=True)
    assert b"Dropout is not recorded" in report_page(run(study).result)


def test_arms_count_as_randomised_only_where_hacal_assigned_them_alike(trainable_study):
    study = make_study(arms=("baseline", "bold"))
    study.pooled_with.add(other := make_study())
    assert as_randomised(study, Settings()).randomised
    other.arms.update(explores=True)
    assert not as_randomised(study, Settings()).randomised
    assert not as_randomised(trainable_study, Settings()).randomised
    assert as_randomised(trainable_study, Settings(randomised=True)).randomised
