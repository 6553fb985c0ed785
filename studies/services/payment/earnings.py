"""What a participant's stored answers earn."""

from studies.models import Bonus, Study, Trial
from studies.protocol.bonus import bonus_cents
from studies.protocol.formats.by_name import format_of


def earned_cents(study: Study, participant_id: int) -> int:
    trials = Trial.objects.scored().filter(participant=participant_id).values(*format_of(study).columns)
    return bonus_cents(study, list(trials))


def award_bonus(study: Study, participant_id: int) -> None:
    """Fix the bonus of someone who has done all the trials. One that is already fixed stays as it is."""
    bonus = Bonus(participant_id=participant_id, cents=earned_cents(study, participant_id))
    Bonus.objects.bulk_create([bonus], ignore_conflicts=True)
