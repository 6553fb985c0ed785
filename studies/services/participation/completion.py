"""The two ways in which a person ends a study that they have begun."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from studies.models import Bonus, Participant
from studies.models.participant import State
from studies.protocol.pages import AFTER_TRIALS
from studies.services.participation.erasure import erase_participant
from studies.services.participation.runs import Run
from studies.services.participation.writes import advance
from studies.services.payment.earnings import earned_cents


@transaction.atomic
def complete(run: Run) -> Run:
    run = advance(run, state=State.COMPLETED.value, page="finished", finished_at=timezone.now())
    if not run.is_preview:
        Bonus.objects.create(participant_id=run.pk, cents=earned_cents(run.design.study, run.pk))
    return run


def bonus_of(run: Run) -> int:
    """What a finished run is owed, or what a preview would have been."""
    if run.is_preview:
        return earned_cents(run.design.study, run.pk)
    return sum(Bonus.objects.filter(participant=run.pk).values_list("cents", flat=True))


def has_earned_pay(run: Run) -> bool:
    """Whether the person has done all the trials."""
    return run.page in AFTER_TRIALS


@transaction.atomic
def withdraw(run: Run) -> None:
    """Whoever has done the trials keeps their pay and bonus, so that objecting to the debrief costs nothing."""
    participant = Participant.objects.select_for_update().get(pk=run.pk)
    # Another tab may have moved on since the run was read.
    run = replace(run, **{name: getattr(participant, name) for name in ("token", "seed", "state", "page", "step")})
    if run.state == State.WITHDRAWN:
        return
    if run.state == State.ACTIVE and has_earned_pay(run):
        complete(run)
    erase_participant(participant)
