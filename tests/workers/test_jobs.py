from datetime import timedelta

import pytest
from django.utils import timezone

from analysis.settings import Settings
from tests.support.factories import make_participant, make_study
from tests.support.processes import wait_for
from workers.handlers import HANDLERS
from workers.handlers.base import RetryRule
from workers.models import Job
from workers.models.job import JobKind
from workers.services.claim import Claim, ClaimLost
from workers.services.heartbeat import worker_alive
from workers.services.jobs import cancel_job, queue_job
from workers.sweep import sweep

pytestmark = pytest.mark.django_db


def let_leases_expire():
    Job.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))


def test_the_same_job_is_queued_once():
    study = make_study()
    assert queue_job(study) == queue_job(study) != queue_job(study, settings=Settings(seed=1))


def test_only_one_worker_can_claim_a_job():
    job = queue_job(make_study())
    assert Claim.take(job.pk)
    assert Claim.take(job.pk) is None


def test_a_silent_worker_loses_its_job_and_cannot_finish_it_later():
    job = queue_job(make_study())
    silent = Claim.take(job.pk)
    sweep()
    assert Claim.take(job.pk) is None
    let_leases_expire()
    sweep()
    second = Claim.take(job.pk)
    assert not silent.finish("done")
    assert second.finish("done")


def test_a_job_whose_worker_always_dies_ends_as_failed():
    job = queue_job(make_study())
    for _ in range(3):
        assert Claim.take(job.pk)
        let_leases_expire()
        sweep()
    job.refresh_from_db()
    assert job.state == "failed"
    assert "worker stopped" in job.error


def test_each_kind_of_job_is_retried_by_its_own_rule(monkeypatch):
    assert set(HANDLERS) == set(JobKind.values)
    monkeypatch.setattr(HANDLERS["optimise"], "retry", RetryRule(attempts=1))
    study = make_study()
    for kind in ("train", "optimise"):
        assert Claim.take(queue_job(study, kind).pk)
    let_leases_expire()
    sweep()
    assert dict(Job.objects.values_list("kind", "state")) == {"train": "queued", "optimise": "failed"}


@pytest.mark.django_db(transaction=True)
def test_a_running_job_saves_its_progress_renews_its_lease_and_notices_cancellation(settings):
    settings.JOB_LEASE_SECONDS = 0.6
    job = queue_job(make_study())
    with Claim.take(job.pk) as claim:
        first_lease = Job.objects.get().lease_expires_at
        claim.report(0.4, "Training")
        wait_for(Job.objects.filter(progress=0.4, stage="Training", lease_expires_at__gt=first_lease).exists, 10)
        cancel_job(job)
        with pytest.raises(ClaimLost):
            wait_for(lambda: claim.report(0.5, "Training"), 10)
    assert job.state == "cancelled"


def test_cancelling_leaves_a_finished_job_as_it_is():
    job = queue_job(make_study())
    Claim.take(job.pk).finish("done")
    cancel_job(job)
    assert job.state == "done"


def test_a_burst_of_completions_makes_one_job_and_the_next_waits_for_the_next_multiple():
    study = make_study(retrain_every=3)

    def jobs_after(people, **fields):
        for _ in range(people):
            make_participant(study, **fields)
            sweep()
        return study.jobs.count()

    assert jobs_after(2) == jobs_after(3, is_preview=True) == jobs_after(3, state="active") == 0
    assert jobs_after(8) == 1
    claim = Claim.take(study.jobs.get().pk)
    claim.finish("failed", finishers=10)
    assert jobs_after(1) == 1
    assert jobs_after(1) == 2


def test_a_worker_is_alive_after_a_sweep_or_while_it_holds_a_lease():
    assert not worker_alive()
    Claim.take(queue_job(make_study()).pk)
    assert worker_alive()
    let_leases_expire()
    assert not worker_alive()
    sweep()
    assert worker_alive()
