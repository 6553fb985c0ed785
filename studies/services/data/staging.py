"""A hidden study that holds a large import while it is written.

SQLite has one writer at a time, so one long transaction would stop every participant. The import is written here in
short ones, where no analysis or export looks, and is then handed over to its own study.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from time import monotonic

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.errors import InputError
from studies.models import Participant, Study, Trial
from studies.models.study import Status

TRIALS_IN_A_TURN = 10_000
PEOPLE_IN_A_TURN = 900
# Writing rows that are ready takes far less time than checking or deleting them.
TRIALS_STAGED_IN_A_TURN = 40_000
PEOPLE_STAGED_IN_A_TURN = 3_500
# A writer that is waiting for SQLite tries again every 0.1 s, so it would miss a shorter pause.
PAUSE_SECONDS = 0.11
ABANDONED_AFTER = timedelta(minutes=10)


@dataclass
class Stage:
    study: Study
    paused_at: float = field(default_factory=monotonic)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One short transaction. Others get the chance to write before it, while it is being prepared."""
        time.sleep(max(self.paused_at + PAUSE_SECONDS - monotonic(), 0))
        with transaction.atomic():
            if not _in_use().filter(pk=self.study.pk).update(staged_at=timezone.now()):
                raise InputError("The import stalled for too long, and nothing was stored. Try again.")
            yield
        self.paused_at = monotonic()


@contextmanager
def staging_study() -> Iterator[Stage]:
    """Whatever is left in it at the end is deleted. If the process is killed, the sweep does that."""
    study = Study.objects.create(slug=secrets.token_hex(16), status=Status.CLOSED, staged_at=timezone.now())
    try:
        yield Stage(study)
    finally:
        _discard(study)


def discard_abandoned_imports() -> None:
    for stage in Study.staging.exclude(pk__in=_in_use()):
        _discard(stage)


def _in_use() -> QuerySet[Study]:
    return Study.staging.filter(staged_at__gt=timezone.now() - ABANDONED_AFTER)


def _discard(stage: Study) -> None:
    for rows, count in (
        (Trial.objects.filter(participant__study=stage), TRIALS_IN_A_TURN),
        (Participant.objects.filter(study=stage), PEOPLE_IN_A_TURN),
    ):
        while rows.exists():
            time.sleep(PAUSE_SECONDS)
            rows.model.objects.filter(pk__in=rows.values("pk")[:count]).delete()
    stage.delete()
