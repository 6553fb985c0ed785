"""Opening, pausing and closing a study."""

from django.db import transaction

from analysis.errors import InputError
from studies.models import Study
from studies.models.study import Status
from studies.services.access import Visitor
from studies.services.changes import is_frozen, lock_study, record_change
from studies.services.checklist import obstacles
from studies.services.preregistration.freezing import freeze_plan

NEXT_STATUSES = {
    Status.DRAFT: [Status.OPEN],
    Status.OPEN: [Status.PAUSED, Status.CLOSED],
    Status.PAUSED: [Status.OPEN, Status.CLOSED],
    Status.CLOSED: [Status.OPEN],
}


@transaction.atomic
def set_status(study: Study, status: str, user: Visitor | None) -> None:
    current = lock_study(study)
    if status == current.status:
        study.refresh_from_db()
        return
    if status not in NEXT_STATUSES[Status(current.status)]:
        raise InputError(f"The study cannot go from {current.status} to {status}.")
    if status == Status.OPEN and (unmet := obstacles(current)):
        raise InputError(f"The study cannot open yet. It needs: {'; '.join(unmet)}.")
    Study.objects.filter(pk=study.pk).update(status=status)
    record_change(study, user, f"Changed the status from {current.status} to {status}")
    if status == Status.OPEN and not is_frozen(current):
        freeze_plan(current, user)
