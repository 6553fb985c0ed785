"""Deleting a person's answers, whether they withdraw or staff do it for them."""

from django.db import transaction

from studies.models import Demographics, Feedback, Participant, Trial
from studies.models.participant import State
from studies.protocol.sequence import completion
from studies.protocol.spec import parse_protocol
from studies.services.access import Visitor
from studies.services.audit import log_action

ERASED = {
    "state": State.WITHDRAWN,
    "trials_done": 0,
    "practice_answer": None,
    "shown_accuracy": None,
    "exclusion_reason": "",
}


@transaction.atomic
def erase_participant(participant: Participant, user: Visitor | None = None) -> None:
    """Withdraw a person and delete their answers. Their ids, arm and bonus stay, for payment and the count.

    Whoever has done the trials is marked as finished and keeps their code, so that objecting costs nothing.
    """
    # With the row locked, an answer that is being saved is either deleted below or refused.
    participant.refresh_from_db(from_queryset=Participant.objects.select_for_update())
    if participant.state == State.WITHDRAWN:
        return
    did_the_trials = parse_protocol(participant.study.protocol).follows_task(participant.page)
    finish = completion() if participant.state == State.ACTIVE and did_the_trials else {}
    Participant.objects.filter(pk=participant.pk).update(**finish | ERASED)
    for model in (Trial, Demographics, Feedback):
        model.objects.filter(participant=participant).delete()
    if not participant.is_preview:
        log_action(participant.study, user, f"Erased the answers of {participant}")
    participant.refresh_from_db()
