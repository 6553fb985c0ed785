from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from workers.models import Heartbeat, Job
from workers.models.job import JobState


def record_heartbeat() -> None:
    Heartbeat.objects.update_or_create(pk=1, defaults={"at": timezone.now()})


def worker_alive() -> bool:
    """A worker has swept lately or, being too busy for that, holds a lease."""
    now = timezone.now()
    return (
        Heartbeat.objects.filter(at__gt=now - timedelta(seconds=settings.JOB_LEASE_SECONDS)).exists()
        or Job.objects.filter(state=JobState.RUNNING, lease_expires_at__gt=now).exists()
    )
