"""Takes one job from its claim to its end. The handler for the job's kind does the work."""

import logging

from django.db import transaction

from analysis.errors import InputError
from workers.handlers import HANDLERS
from workers.models.job import JobState
from workers.services.claim import Claim, ClaimLost

logger = logging.getLogger(__name__)


def run_job(job_id: int) -> None:
    claim = Claim.take(job_id)
    if claim is None:
        return
    handler = HANDLERS[claim.job.kind](claim)
    try:
        with claim:
            outcome = handler.work()
            with transaction.atomic():
                if not claim.finish(JobState.DONE, progress=1):
                    raise ClaimLost
                handler.store(outcome)
    except ClaimLost:
        logger.info("%s was cancelled or given to another worker.", claim.job)
    except handler.retry.errors:
        # The database may be down, so write nothing. The sweep finds the job when its lease expires.
        logger.exception("%s was interrupted, and will run again if it has attempts left.", claim.job)
    except InputError as error:
        claim.finish(JobState.FAILED, error=str(error))
    except Exception as error:
        logger.exception("%s crashed.", claim.job)
        claim.finish(JobState.FAILED, error=f"A fault in HACAL ({type(error).__name__}). The worker's log has more.")
