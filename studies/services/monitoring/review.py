"""Finding participants, and excluding them from analyses."""

from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.errors import InputError
from studies.models import Participant, Role
from studies.models.participant import State
from studies.services.access import Visitor, studies_for
from studies.services.audit import log_action

MAX_REASON = 300


def find_people(people: QuerySet[Participant], text: str, user: Visitor) -> QuerySet[Participant]:
    """Search by pseudonym or, for editors, by Prolific's ids. An address such as ID@email.prolific.com works too."""
    text = text.replace("\x00", "").strip()
    names = {text, text.lower().partition("@")[0]} - {""}
    by_id = (Q(platform_id__in=names) | Q(submission_id__in=names)) & Q(study__in=studies_for(user, Role.EDITOR))
    return people.filter(by_id | Q(pseudonym__in=names))


@transaction.atomic
def exclude_participant(participant: Participant, reason: str, user: Visitor | None) -> None:
    """Leave a person out of analyses and shareable exports. Their answers stay, and they are still paid."""
    reason = reason.replace("\x00", "").strip()
    if not 0 < len(reason) <= MAX_REASON:
        raise InputError(f"Give a reason for excluding this person, in up to {MAX_REASON} characters.")
    if not Participant.objects.filter(pk=participant.pk).exclude(state=State.WITHDRAWN).update(exclusion_reason=reason):
        raise InputError("This person's answers have been erased, so there is nothing to exclude.")
    # The reason is not logged, since it may identify the person and the log survives an erasure.
    log_action(participant.study, user, f"Excluded {participant}")


@transaction.atomic
def include_participant(participant: Participant, user: Visitor | None) -> None:
    Participant.objects.filter(pk=participant.pk).update(exclusion_reason="")
    log_action(participant.study, user, f"Undid the exclusion of {participant}")
