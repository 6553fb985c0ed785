"""Deleting a person's answers, whether they withdraw or staff do it for them."""

from django.db import transaction

from studies.models import Demographics, Feedback, PageAnswers, Participant, Trial
from studies.models.participant import State
from studies.protocol.sequence import completion, has_done_the_task
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.participation.storage.runs import find_run

# The columns of the participant's own row that come from their answers.
NO_ANSWERS = {
    "trials_done": 0,
    "practice_answer": None,
    "practice_confidence": None,
    "shown_accuracy": None,
    "attention_checks": 0,
    "attention_failed": 0,
}
ERASED = NO_ANSWERS | {"state": State.WITHDRAWN, "exclusion_reason": ""}


def delete_answers(participant_id: int) -> None:
    for model in (Trial, PageAnswers, Demographics, Feedback):
        model.objects.filter(participant=participant_id).delete()


@transaction.atomic
def erase_participant(participant: Participant, user: Visitor | None = None) -> None:
    """Withdraw a person and delete their answers. Their ids, arm and bonus stay, for payment and the count.

    Whoever has done the trials is marked as finished and keeps their code, so that objecting costs nothing.
    """
    # With the row locked, an answer that is being saved is either deleted below or refused.
    participant.refresh_from_db(from_queryset=Participant.objects.select_for_update())
    if participant.state == State.WITHDRAWN:
        return
    run = find_run(participant.token) if participant.state == State.ACTIVE else None
    finish = completion() if run and has_done_the_task(run) else {}
    Participant.objects.filter(pk=participant.pk).update(**finish | ERASED)
    delete_answers(participant.pk)
    if not participant.is_preview:
        log_action(participant.study, user, f"Erased the answers of {participant}")
    participant.refresh_from_db()
