"""What every change to a study goes through: locking, the frozen design, validation and the log."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import F

from analysis.errors import InputError
from studies.models import Study
from studies.models.participant import GAVE_CONSENT
from studies.models.study import Status
from studies.protocol.checks.conflicts import conflicts
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.checklist import obstacles
from studies.services.preregistration.freezing import freeze_plan

LISTED_CONFLICTS = 3


def lock_study(study: Study) -> Study:
    """Read the study afresh, and lock it until the transaction ends.

    Entry and consent wait for this lock, so nobody can join between a check and the change that it allows.
    """
    return Study.objects.select_for_update().get(pk=study.pk)


def record_change(study: Study, user: Visitor | None, action: str) -> None:
    """Log a change, make web processes drop their cached design, and bring the caller's copy up to date."""
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)
    log_action(study, user, action)
    study.refresh_from_db()


def is_frozen(study: Study) -> bool:
    """A design is fixed once someone has agreed to it. Looking at the consent form, or declining, fixes nothing."""
    return study.participants.counted().filter(GAVE_CONSENT).exists()


def values_of(row: models.Model, fields: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in fields}


def validate(row: models.Model, exclude: Sequence[str] = (), *, constraints: bool = True) -> None:
    try:
        row.full_clean(exclude, validate_constraints=constraints)
    except ValidationError as error:
        causes = (
            message if field == "__all__" else f"{field.replace('_', ' ').capitalize()}: {message}"
            for field, messages in error.message_dict.items()
            for message in messages
        )
        raise InputError(" ".join(causes)) from None


def refuse_if_frozen(study: Study) -> None:
    if is_frozen(study):
        raise InputError("This study has participants, so its design is frozen. Clone it, and change the clone.")


def conflicts_of(study: Study) -> list[str]:
    return conflicts(study, list(study.arms.all()))


def refuse_conflicts(study: Study, known: Sequence[str] = ()) -> None:
    """Those in `known` were stored earlier, and must not stand in the way of mending them one at a time."""
    if found := [conflict for conflict in conflicts_of(study) if conflict not in known]:
        raise InputError(" ".join(found[:LISTED_CONFLICTS]))


@contextmanager
def changing(study: Study, user: Visitor | None, action: str, *, design: bool = True) -> Iterator[Study]:
    """Lock the study for one logged change.

    The change is refused if it makes a combination that has no sense, or would leave an open study unfit to open.
    Between opening and the first consent, it also freezes a new version of the plan, so that the plan stays true.
    """
    with transaction.atomic():
        current = lock_study(study)
        if design:
            refuse_if_frozen(current)
        is_open = current.status == Status.OPEN
        unmet_before = obstacles(current) if is_open else []
        conflicts_before = conflicts_of(current) if design else []
        yield current
        if design:
            refuse_conflicts(current, conflicts_before)
        if is_open and len(unmet := obstacles(current)) > len(unmet_before):
            raise InputError(f"Pause the study first. While it is open, it needs: {'; '.join(unmet)}.")
        record_change(study, user, action)
        if current.registrations.exists() and not is_frozen(current):
            freeze_plan(current, user)
