from django.db import transaction

from studies.models import Demographics, Feedback, Participant, Trial
from studies.models.participant import State
from studies.services.access import Visitor
from studies.services.audit import log_action


@transaction.atomic
def erase_participant(participant: Participant, user: Visitor | None = None) -> None:
    """Withdraw a person and delete their answers. Their ids, arm and bonus stay, for payment and the count."""
    # Update the participant first. That locks their row, so an answer being saved is either deleted below or refused.
    Participant.objects.filter(pk=participant.pk).update(
        state=State.WITHDRAWN, trials_done=0, practice_answer=None, exclusion_reason=""
    )
    for model in (Trial, Demographics, Feedback):
        model.objects.filter(participant=participant).delete()
    if not participant.is_preview:
        log_action(participant.study, user, f"Erased the answers of {participant}")
    participant.refresh_from_db()
