"""A worker's hold on one attempt at a job."""

import logging
import threading
from typing import Any, Self

from django.conf import settings
from django.db import Error, connection
from django.db.models import F
from django.utils import timezone

from workers.models import Job
from workers.models.job import JobState
from workers.services.jobs import new_lease

logger = logging.getLogger(__name__)


class ClaimLost(Exception):
    """The job was cancelled, or given to another worker."""


class Claim:
    """Inside its `with` block, a thread renews the lease and saves the progress."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._progress: dict[str, Any] = {}
        self._lost = False
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    @classmethod
    def take(cls, job_id: int) -> Self | None:
        """Of any number of workers that try, one gets the job."""
        job = Job.objects.select_related("study").filter(pk=job_id).first()
        if job is None or not Job.objects.filter(pk=job_id, state=JobState.QUEUED, attempts=job.attempts).update(
            state=JobState.RUNNING, attempts=F("attempts") + 1, lease_expires_at=new_lease(), stage="Starting"
        ):
            return None
        job.attempts += 1
        return cls(job)

    def update(self, **fields: Any) -> bool:
        """Change the job, if it is still ours."""
        ours = Job.objects.filter(pk=self.job.pk, state=JobState.RUNNING, attempts=self.job.attempts)
        return bool(ours.update(**fields))

    def finish(self, state: JobState, **fields: Any) -> bool:
        return self.update(state=state, finished_at=timezone.now(), stage="", **fields)

    def report(self, share: float, stage: str) -> None:
        if self._lost:
            raise ClaimLost
        self._progress = {"progress": min(share, 1), "stage": stage}

    def _beat(self) -> None:
        while not self._lost and not self._released.wait(min(1, settings.JOB_LEASE_SECONDS / 6)):
            try:
                self._lost = not self.update(lease_expires_at=new_lease(), **self._progress)
            except Error:
                logger.warning("The database is away. %s carries on, and will renew its lease later.", self.job)
                connection.close()
        connection.close()

    def __enter__(self) -> Self:
        self._heart.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._released.set()
        self._heart.join()
