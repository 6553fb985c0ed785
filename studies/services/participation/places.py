"""Who holds a place in a study, and whether it can take anyone new."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from studies.models import Participant, Study
from studies.models.participant import IS_FINISHER, State
from studies.models.study import Status
from studies.services.participation.design_cache import design_of, find_design
from studies.services.participation.sql import execute


def place_holders(study: Study) -> QuerySet[Participant]:
    return Participant.objects.counted().filter(holds_place(study), study=study)


def hold_places(study: Study) -> Study:
    """Lock the study, so that nobody else takes a place or an arm until the transaction ends. Returns it afresh."""
    design = find_design("id", study.pk, lock=True)
    if design is None:
        raise Http404
    return design.study


def closed_reason(study: Study, *, needs_place: bool) -> str:
    """Why nobody can enter: the study's status, or "full". Empty if they can."""
    if study.status != Status.OPEN:
        return study.status
    if not design_of(study).can_run:
        return Status.DRAFT
    return "full" if needs_place and _is_full(study) else ""


def _is_full(study: Study) -> bool:
    # Entries wait in turn for this test, so try the cheap count first. It is enough until the study is nearly full.
    (entered,) = execute("SELECT count(*) FROM studies_participant WHERE study_id = %s", [study.pk]).fetchone()
    return entered >= study.places and place_holders(study).count() >= study.places


def idle_since(study: Study) -> datetime:
    return timezone.now() - timedelta(minutes=study.idle_minutes)


def in_progress(study: Study) -> Q:
    return Q(state=State.ACTIVE, last_seen_at__gte=idle_since(study))


def dropped_out(study: Study) -> Q:
    """People who fell silent before the end of the trials. Their place is free, though they may still come back."""
    return Q(state=State.ACTIVE, last_seen_at__lt=idle_since(study), bonus__isnull=True)


def left_after_trials(study: Study) -> Q:
    """People who fell silent on the closing pages. They keep their place, and are owed their pay."""
    return Q(state=State.ACTIVE, last_seen_at__lt=idle_since(study), bonus__isnull=False)


def holds_place(study: Study) -> Q:
    return IS_FINISHER | in_progress(study)
