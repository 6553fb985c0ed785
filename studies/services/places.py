"""Whether a study takes anyone new."""

from studies.models import Participant, Study
from studies.models.study import Status
from studies.services.enrolment import holds_place
from studies.survey.design import design_of


def hold_places(study: Study) -> Study:
    """The study as it is now. Until the transaction ends, nobody else takes a place or an arm in it."""
    # The weaker lock lets a withdrawal write its audit entry meanwhile, which could otherwise deadlock.
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def closed_reason(study: Study, *, needs_place: bool) -> str:
    """The status or "full", and empty where the person can come in."""
    if study.status != Status.OPEN:
        return study.status
    if not design_of(study).can_run:
        return Status.DRAFT
    holders = Participant.objects.counted().filter(holds_place(study), study=study)
    return "full" if needs_place and holders.count() >= study.places else ""
