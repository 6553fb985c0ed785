"""What a participant's stored answers earn."""

from studies.models import Study, Trial
from studies.protocol.bonus import bonus_cents


def earned_cents(study: Study, participant_id: int) -> int:
    trials = Trial.objects.filter(participant=participant_id).values_list("label", "response_1", "response_2")
    return bonus_cents(study, list(trials))
