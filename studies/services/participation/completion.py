"""Finishing the trials, and withdrawing from a study."""

from typing import Any

from django.db import transaction

from analysis.stats.measures import accuracy
from studies.models import Participant, Trial
from studies.protocol.disclosures import can_change_sides
from studies.protocol.run import Run
from studies.protocol.sequence import protocol_of
from studies.protocol.step import Write
from studies.services.participation.erasure import erase_participant
from studies.services.participation.writes import advance
from studies.services.payment.earnings import award_bonus


@transaction.atomic
def finish_trials(run: Run, changes: dict[str, Any], write: Write | None) -> Run:
    """Store the last answer and the bonus together, so that the bonus is owed however the run ends."""
    study = run.design.study
    if study.gives_advice and can_change_sides(run.arm):
        shown, labels = zip(*Trial.objects.filter(participant=run.id).values_list("advice_shown", "label"), strict=True)
        changes = changes | {"shown_accuracy": round(100 * float(accuracy(shown, labels).mean()))}
    run = advance(run, changes, write)
    if not run.is_preview:
        award_bonus(study, run.id)
    return run


def receipt_of(run: Run) -> tuple[str, int]:
    """The person's pseudonym, and the bonus that they are owed."""
    pseudonym, cents = Participant.objects.values_list("pseudonym", "bonus__cents").get(pk=run.id)
    return pseudonym, cents or 0


def has_earned_pay(run: Run) -> bool:
    """Whether the person has done all the trials. A test run earns nothing."""
    return not run.is_preview and protocol_of(run.design).follows_task(run.page)


def withdraw(run: Run) -> None:
    erase_participant(Participant.objects.get(pk=run.id))
