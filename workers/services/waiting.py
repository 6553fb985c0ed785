"""Watching a job from a terminal."""

import time

from django.conf import settings
from rich.console import Console
from rich.progress import Progress

from analysis.errors import InputError
from workers.models import Job, Result
from workers.models.job import JobState
from workers.services.heartbeat import worker_alive


def wait_for_result(job: Job) -> Result:
    console = Console(stderr=True)
    # A worker that is only just starting gets a moment to show itself.
    give_up_at = time.monotonic() + settings.JOB_LEASE_SECONDS / 2
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Waiting for a worker", total=1)
        while job.is_unfinished:
            if worker_alive():
                give_up_at = time.monotonic() + settings.JOB_LEASE_SECONDS
            elif time.monotonic() > give_up_at:
                raise InputError(f"No worker is running, so {job} is still waiting. `hacal serve` starts one.")
            time.sleep(0.2)
            job.refresh_from_db()
            bar.update(task, completed=job.progress, description=job.stage or None)
    if job.state != JobState.DONE:
        raise InputError(f"Job {job.pk} failed. {job.error}" if job.error else f"Job {job.pk} was cancelled.")
    return job.result
