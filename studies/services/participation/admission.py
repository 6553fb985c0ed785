"""Letting a person into a study, or back into their own run."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils.crypto import salted_hmac

from studies.models import Participant, Study
from studies.models.participant import State, private_token
from studies.models.study import Recruitment
from studies.services.participation.design_cache import design_of
from studies.services.participation.places import closed_reason, hold_places
from studies.services.recruiters.prolific_ids import PROLIFIC_ID

BOT_HEADER = "X-Hacal-Bot"


class NotAdmitted(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Arrival:
    platform_id: str = ""
    platform_study_id: str = ""
    submission_id: str = ""
    # Derived from the entry form, so that sending one form twice takes only one place.
    token: str = ""
    is_bot: bool = False

    def is_test_run(self, study: Study) -> bool:
        """Whether the ids are malformed, as those from Prolific's Preview are."""
        ids = filter(None, (self.platform_id, self.platform_study_id, self.submission_id))
        return study.recruitment == Recruitment.PROLIFIC and not all(map(PROLIFIC_ID.fullmatch, ids))

    def counts(self, study: Study) -> bool:
        return self.is_bot == study.is_simulated and not self.is_test_run(study)


def admit(study: Study, arrival: Arrival) -> Participant:
    if own_run := _own_run(study, arrival):
        return own_run
    try:
        return _enrol(study, arrival)
    except (IntegrityError, NotAdmitted):
        # They may have just come in by another tab, and even have taken the last place.
        if own_run := _own_run(study, arrival):
            return own_run
        raise


@transaction.atomic
def _enrol(study: Study, arrival: Arrival) -> Participant:
    study = hold_places(study)
    counts = arrival.counts(study)
    if reason := closed_reason(study, needs_place=counts):
        raise NotAdmitted(reason)
    if counts and arrival.platform_id and _took_earlier_study(study, arrival.platform_id):
        raise NotAdmitted("took_earlier_study")
    return Participant.objects.create(
        study=study,
        is_preview=not counts,
        token=arrival.token or private_token(),
        platform_id=arrival.platform_id,
        platform_study_id=arrival.platform_study_id,
        submission_id=arrival.submission_id,
        design_key=design_of(study).key,
    )


def _own_run(study: Study, arrival: Arrival) -> Participant | None:
    """The run that this arrival resumes. A Prolific id alone is not enough, since many researchers know it."""
    if arrival.token and (sent_before := Participant.objects.filter(token=arrival.token).first()):
        return sent_before
    if not arrival.platform_id:
        return None
    counts = arrival.counts(study)
    for run in Participant.objects.filter(study=study, platform_id=arrival.platform_id, is_preview=not counts):
        same_submission = arrival.submission_id and run.submission_id == arrival.submission_id
        # Prolific's Preview can be taken again and again.
        spent = run.state != State.ACTIVE and arrival.is_test_run(study)
        if same_submission and not spent and not run.is_imported:
            return run
        if counts:
            raise NotAdmitted("already_entered")
    return None


def _took_earlier_study(study: Study, platform_id: str) -> bool:
    earlier = design_of(study).keeps_out
    if not earlier:
        return False
    began = Q(arm__isnull=False) | Q(is_imported=True)
    return Participant.objects.counted().filter(began, study__in=earlier, platform_id=platform_id).exists()


def bot_key(study: Study) -> str:
    """Bots send this in a header. A link cannot set a header, so a person is never mistaken for a bot."""
    return salted_hmac("survey bot", study.slug).hexdigest()
