from celery import shared_task

from workers import runner
from workers import sweep as sweeping


@shared_task
def run_job(job_id: int) -> None:
    runner.run_job(job_id)


@shared_task
def sweep() -> None:
    sweeping.sweep()
