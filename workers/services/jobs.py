"""Queueing and cancelling jobs. `runner` takes them from there."""

import logging
from datetime import datetime, timedelta

from celery import current_app
from django.conf import settings as site
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from analysis.settings import Settings
from studies.models import Participant, Study
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.data.dataset import pool_of
from workers.models import Job
from workers.models.job import UNFINISHED, JobKind, JobState

logger = logging.getLogger(__name__)


def new_lease() -> datetime:
    return timezone.now() + timedelta(seconds=site.JOB_LEASE_SECONDS)


def count_finishers(study: Study) -> int:
    return Participant.objects.finishers().filter(study__in=pool_of(study)).count()


def study_settings(study: Study) -> Settings:
    return Settings.model_validate(study.analysis_settings)


@transaction.atomic
def queue_job(
    study: Study, kind: str = JobKind.TRAIN, settings: Settings | None = None, user: Visitor | None = None
) -> Job:
    """Queue a job, by default with the study's settings. The same job is never in the queue twice."""
    job, created = Job.objects.get_or_create(
        study=study,
        kind=kind,
        settings=(settings or study_settings(study)).model_dump(),
        state=JobState.QUEUED,
        attempts=0,
        defaults={
            "study_settings": study.analysis_settings,
            "finishers": count_finishers(study),
            "lease_expires_at": new_lease(),
        },
    )
    if created:
        log_action(study, user, f"Queued {job}")
        transaction.on_commit(lambda: send_job(job.pk))
    return job


def send_job(job_id: int) -> None:
    try:
        current_app.send_task("workers.tasks.run_job", [job_id], retry=False)
    except OperationalError:
        logger.warning("The broker is down. Job %s will be sent when it is back.", job_id)


def cancel_job(job: Job, user: Visitor | None = None) -> None:
    """A running job stops at its next heartbeat and stores nothing. A finished one is left as it is."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=UNFINISHED)
    if unfinished.update(state=JobState.CANCELLED, finished_at=timezone.now()):
        log_action(job.study, user, f"Cancelled {job}")
    job.refresh_from_db()
