"""Finishing a study, and withdrawing from it."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from studies.models import Bonus, Participant
from studies.models.participant import State
from studies.protocol.run import Run
from studies.protocol.sequence import completion, protocol_of
from studies.protocol.step import Write
from studies.services.participation.erasure import erase_participant
from studies.services.participation.writes import advance
from studies.services.payment.earnings import earned_cents


@transaction.atomic
def complete(run: Run, changes: dict[str, Any], write: Write | None = None) -> Run:
    """Store the last step and the bonus together."""
    run = advance(run, changes, write)
    if not run.is_preview:
        Bonus.objects.create(participant_id=run.id, cents=earned_cents(run.design.study, run.id))
    return run


def bonus_of(run: Run) -> int:
    """What a finished run is owed. For a preview, what it would have been owed."""
    if run.is_preview:
        return earned_cents(run.design.study, run.id)
    return sum(Bonus.objects.filter(participant=run.id).values_list("cents", flat=True))


def has_earned_pay(run: Run) -> bool:
    """Whether the person has done all the trials."""
    return protocol_of(run.design).follows_task(run.page)


@transaction.atomic
def withdraw(run: Run) -> None:
    """Whoever has done the trials keeps their pay and bonus, so that objecting to the debrief costs nothing."""
    participant = Participant.objects.select_for_update().get(pk=run.id)
    # Another tab may have moved on since the run was read.
    run = replace(run, **{name: getattr(participant, name) for name in ("token", "seed", "state", "page", "step")})
    if run.state == State.WITHDRAWN:
        return
    if run.state == State.ACTIVE and has_earned_pay(run):
        complete(run, completion())
    erase_participant(participant)
