from django.db.models import F

from studies.models import Study
from studies.services.access import Visitor
from studies.services.audit import log_action


def lock_study(study: Study) -> Study:
    """The study as it is now, held until the transaction ends.

    A new participant's foreign key needs a share of this lock, so nobody enters between a check and its change.
    """
    return Study.objects.select_for_update().get(pk=study.pk)


def record_change(study: Study, user: Visitor | None, action: str) -> None:
    """Log a change, make web processes drop their cached design, and bring the caller's copy up to date."""
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)
    log_action(study, user, action)
    study.refresh_from_db()
