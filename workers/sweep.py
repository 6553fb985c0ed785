"""The periodic sweep: it mends what a dead worker or a lost message left behind, and starts automatic retraining."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from studies.models import Study
from studies.services.data.staging import discard_abandoned_imports
from studies.services.participation.places import in_progress, place_holders
from workers.handlers import HANDLERS
from workers.models import Job, Prediction
from workers.models.job import JobState
from workers.services.heartbeat import record_heartbeat
from workers.services.jobs import count_finishers, new_lease, queue_job, send_job
from workers.services.validation import count_own_finishers


def sweep() -> None:
    record_heartbeat()
    recover_jobs()
    retrain_where_due()
    analyse_complete_validations()
    discard_abandoned_imports()


def recover_jobs() -> None:
    now = timezone.now()
    expired = Job.objects.filter(lease_expires_at__lt=now)
    abandoned = expired.filter(state=JobState.RUNNING)
    for kind, handler in HANDLERS.items():
        attempts = handler.retry.attempts
        abandoned.filter(kind=kind, attempts__gte=attempts).update(
            state=JobState.FAILED,
            finished_at=now,
            stage="",
            error=f"The worker stopped during attempt {attempts} of {attempts}. It may be short of memory.",
        )
    abandoned.update(state=JobState.QUEUED, progress=0, stage="The worker stopped. Waiting to run again")
    waiting = expired.filter(state=JobState.QUEUED)
    for job_id in waiting.order_by("pk").values_list("pk", flat=True):
        if waiting.filter(pk=job_id).update(lease_expires_at=new_lease()):
            send_job(job_id)


def retrain_where_due() -> None:
    for study in Study.objects.filter(retrain_every__isnull=False, prediction=None):
        # Counted from the last job whatever became of it, so that one that fails or is cancelled does not loop.
        last = study.jobs.first()
        if last and last.is_unfinished:
            continue
        every = study.retrain_every or 1
        if count_finishers(study) // every > (last.finishers if last else 0) // every:
            queue_job(study)


def analyse_complete_validations() -> None:
    """Once for each planned size, when the last person is through. Stopping on a good day would inflate the error."""
    waiting = Prediction.objects.exclude(analysed_places=F("study__places"))
    for prediction in waiting.select_related("study"):
        study = prediction.study
        if count_own_finishers(study) >= study.places and not place_holders(study).filter(in_progress(study)).exists():
            with transaction.atomic():
                unclaimed = Prediction.objects.filter(pk=prediction.pk).exclude(analysed_places=study.places)
                if unclaimed.update(analysed_places=study.places):
                    queue_job(study)
