"""Letting a person into a study, or back into their own run."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from studies.models import Participant, Study
from studies.models.participant import State, private_token
from studies.models.study import Recruitment
from studies.services.participation.places import closed_reason, hold_places, idle_since
from studies.services.participation.storage.design_cache import design_of
from studies.services.recruiters.prolific_ids import are_mock_ids

BOT_HEADER = "X-Hacal-Bot"
BOT_STUDY_ID = "0" * 24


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
        return study.recruitment == Recruitment.PROLIFIC and are_mock_ids(self.platform_id, self.submission_id)

    def counts(self, study: Study) -> bool:
        return self.is_bot == study.is_simulated and not self.is_test_run(study)


@transaction.atomic
def admit(study: Study, arrival: Arrival) -> Participant:
    # Look for their run under the lock. A refused insert would write their id in the database server's log.
    study = hold_places(study)
    if own_run := _own_run(study, arrival):
        _let_back_in(study, own_run)
        return own_run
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
        if arrival.submission_id and not run.submission_id and not run.is_imported:
            # They typed their id before. The first full link that follows becomes theirs.
            run.submission_id = arrival.submission_id
            run.platform_study_id = arrival.platform_study_id or run.platform_study_id
            run.save(update_fields=["submission_id", "platform_study_id"])
        has_enough = arrival.submission_id or _id_is_enough(study, run)
        same_submission = has_enough and run.submission_id == arrival.submission_id
        # Prolific's Preview can be taken again and again.
        spent = run.state != State.ACTIVE and arrival.is_test_run(study)
        if same_submission and not spent:
            return run
        if counts:
            raise NotAdmitted("already_entered")
    return None


def _id_is_enough(study: Study, run: Participant) -> bool:
    """Most other recruiters send nothing but the id. It may be easy to guess, so it stops opening a finished run."""
    is_settled = run.state == State.COMPLETED and run.last_seen_at < idle_since(study)
    return study.recruitment == Recruitment.OTHER and not (run.is_imported or is_settled)


def _let_back_in(study: Study, run: Participant) -> None:
    """Someone who was turned away can go on once there is room again."""
    if run.state == State.TURNED_AWAY and not closed_reason(study, needs_place=True):
        turned_away = Participant.objects.filter(pk=run.pk, state=State.TURNED_AWAY)
        turned_away.update(state=State.ACTIVE, last_seen_at=timezone.now())


def run_to_resume(study: Study, token: str) -> Participant | None:
    """The run that a browser remembers, unless its person left it of their own accord with nothing to collect."""
    left = Q(state__in=[State.DECLINED, State.WITHDRAWN], finished_at=None)
    return study.participants.exclude(left).filter(token=token).first() if token.isprintable() and token else None


def _took_earlier_study(study: Study, platform_id: str) -> bool:
    earlier = design_of(study).keeps_out
    if not earlier:
        return False
    began = Q(arm__isnull=False) | Q(is_imported=True)
    return Participant.objects.counted().filter(began, study__in=earlier, platform_id=platform_id).exists()


def bot_key(study: Study) -> str:
    """Bots send this in a header. A link cannot set a header, so a person is never mistaken for a bot."""
    return salted_hmac("survey bot", study.slug).hexdigest()
