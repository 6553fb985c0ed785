"""The loop of `hacal prolific`. It is a process of its own, so that no call waits behind an analysis.

It needs no broker: the rows say what is due, and there is no message that could be delivered twice.
"""

import logging
import time

from django.db import connection

from studies.services.prolific.client import is_connected
from studies.services.prolific.drafts import make_drafts
from studies.services.prolific.payouts import advance_payouts
from studies.services.prolific.sync import sync_due_studies

PAUSE_SECONDS = 0.5

logger = logging.getLogger(__name__)


def tend_prolific() -> None:
    """Do whatever is due. Any number of processes may do so at once."""
    for work in (make_drafts, advance_payouts, sync_due_studies):
        try:
            work()
        except Exception:
            logger.exception("The work for Prolific was interrupted. It will carry on.")
            connection.close()


def tend_for_ever() -> None:
    while True:
        if is_connected():
            tend_prolific()
        time.sleep(PAUSE_SECONDS)
