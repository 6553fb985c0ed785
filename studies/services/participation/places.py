"""Who holds a place in a study, and whether it can take anyone new."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from studies.models import Participant, Study
from studies.models.participant import DID_THE_TRIALS, FIRST_PAGE, State
from studies.models.study import Recruitment, Status
from studies.services.participation.storage.design_cache import design_of, find_design
from studies.services.participation.storage.sql import execute
from studies.services.recruiters.other import is_connect

# The safety cap of a study on Prolific or Connect is this multiple of its places, and this many more.
SAFETY_FACTOR, SAFETY_MARGIN = 3, 50
# Prolific sends someone else in place of these.
REPLACED = Q(platform_status__in=["RETURNED", "TIMED-OUT"])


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
    return "full" if needs_place and is_full(study) else ""


def most_people(study: Study) -> int:
    """Prolific and Connect decide who comes and refill returned places, so we only guard against a leaked link."""
    if (study.recruitment == Recruitment.PROLIFIC or is_connect(study)) and not study.is_simulated:
        return SAFETY_FACTOR * study.places + SAFETY_MARGIN
    return study.places


def is_full(study: Study) -> bool:
    most = most_people(study)
    # Entries wait in turn for this test, so try the cheap count first. It is enough until the study is nearly full.
    (entered,) = execute("SELECT count(*) FROM studies_participant WHERE study_id = %s", [study.pk]).fetchone()
    return entered >= most and place_holders(study).exclude(REPLACED).count() >= most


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
    """A place is held from consent, so that pressing Start again and again fills nothing."""
    return DID_THE_TRIALS | in_progress(study) & ~Q(page=FIRST_PAGE) & ~REPLACED
