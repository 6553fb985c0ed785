"""Finishing the trials, and withdrawing from a study."""

from statistics import fmean
from typing import Any

from django.db import transaction

from studies.models import Participant, Trial
from studies.protocol.disclosures import changes_accuracy
from studies.protocol.run import Run, Write
from studies.protocol.sequence import has_done_the_task
from studies.services.participation.erasure import erase_participant
from studies.services.participation.storage.writes import advance
from studies.services.payment.earnings import award_bonus


@transaction.atomic
def finish_trials(run: Run, changes: dict[str, Any], write: Write | None) -> Run:
    """Store the last answer and the bonus together, so that the bonus is owed however the run ends."""
    run = advance(run, changes, write)
    if any(map(changes_accuracy, run.arms)):
        run.shown_accuracy = _shown_accuracy(run)
        Participant.objects.filter(pk=run.id).update(shown_accuracy=run.shown_accuracy)
    if not run.is_preview:
        award_bonus(run.design.study, run.id)
    return run


def _shown_accuracy(run: Run) -> int | None:
    answer_format = run.design.format
    trials = Trial.objects.filter(participant=run.id).values(*answer_format.columns)
    right = [score for trial in trials if (score := answer_format.advice_was_right(trial)) is not None]
    return round(100 * fmean(right)) if right else None


def receipt_of(run: Run) -> tuple[str, str, int]:
    """The person's pseudonym, their recruiter's id for them, and the bonus that they are owed."""
    person = Participant.objects.values_list("pseudonym", "platform_id", "bonus__cents")
    pseudonym, platform_id, cents = person.get(pk=run.id)
    return pseudonym, platform_id, cents or 0


def has_earned_pay(run: Run) -> bool:
    """Whether the person has done all the trials. A test run earns nothing."""
    return not run.is_preview and has_done_the_task(run)


def withdraw(run: Run) -> None:
    erase_participant(Participant.objects.get(pk=run.id))
