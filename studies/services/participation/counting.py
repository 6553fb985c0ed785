"""Correcting who counts: a real person who came in as a test run, or a member of staff who came in as a real one."""

from django.db import transaction
from django.db.models import F

from analysis.errors import InputError
from studies.models import Bonus, Participant, Study
from studies.models.participant import GAVE_CONSENT, ParticipantQuerySet, State
from studies.protocol.sequence import has_done_the_task
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.participation.admission import BOT_STUDY_ID
from studies.services.participation.storage.design_cache import design_of
from studies.services.participation.storage.runs import find_run
from studies.services.payment.earnings import award_bonus
from studies.services.recruiters.prolific_ids import repaired

MADE_TEST_RUN = "Made {} a test run"


def uncounted_runs(study: Study) -> ParticipantQuerySet:
    """The test runs and previews that people made. Bots are left out."""
    return study.participants.filter(is_preview=True).exclude(platform_study_id=BOT_STUDY_ID)


@transaction.atomic
def make_count(participant: Participant, user: Visitor | None) -> None:
    """Treat a test run as a participant, who is analysed and paid like any other."""
    study = lock_study(participant.study)
    run = uncounted_runs(study).select_for_update().filter(pk=participant.pk).first()
    if run is None:
        raise InputError("This is not a test run, so nothing was changed.")
    if study.is_simulated:
        raise InputError("Only simulated people count in a simulated study.")
    design, counted = design_of(study), study.participants.counted()
    began_when_frozen = counted.filter(GAVE_CONSENT, consented_at__lt=run.entered_at).exists()
    if run.design_key != design.key and not began_when_frozen:
        raise InputError("The design has changed since this run began, so it cannot count.")
    ids = {name: repaired(getattr(run, name)) for name in ("platform_id", "platform_study_id", "submission_id")}
    if run.platform_id and (other := counted.filter(platform_id=ids["platform_id"]).first()):
        raise InputError(f"This person already counts, as {other}.")
    # A new step keeps an answer that is on its way from being stored as a test run's, with no bonus.
    Participant.objects.filter(pk=run.pk).update(is_preview=False, step=F("step") + 1, **ids)
    # A withdrawal has deleted the answers that a bonus is scored on.
    if run.state != State.WITHDRAWN and (progress := find_run(run.token)) and has_done_the_task(progress):
        award_bonus(study, run.pk)
    log_action(study, user, f"Made the test run {run} count")


@transaction.atomic
def make_test_run(participant: Participant, user: Visitor | None) -> None:
    """Stop counting a run. If it was the only one, the design can be changed again."""
    study = lock_study(participant.study)
    run = Participant.objects.select_for_update().get(pk=participant.pk)
    if not can_be_test_run(run):
        raise InputError("This run cannot be made a test run. To leave it out of analyses, exclude it.")
    Bonus.objects.filter(participant=run).delete()
    # A new step makes web processes read the run again.
    Participant.objects.filter(pk=run.pk).update(is_preview=True, step=F("step") + 1)
    log_action(study, user, MADE_TEST_RUN.format(run))


def count_discounted_runs(study: Study) -> int:
    """The runs that once counted, and that staff have made test runs. Only the log tells them from previews."""
    logged = set(study.audit_entries.filter(action__endswith="a test run").values_list("action", flat=True))
    return sum(MADE_TEST_RUN.format(run) in logged for run in uncounted_runs(study).only("pseudonym")) if logged else 0


def can_be_test_run(run: Participant) -> bool:
    """Not if Prolific knows the person, or if that would lose a bonus for good or the record of its payment."""
    bonus = Bonus.objects.filter(participant=run).first()
    keeps_bonus = bonus and (bonus.batch_id or run.state == State.WITHDRAWN)
    is_known = run.is_imported or run.platform_status or run.in_export
    return not (run.is_preview or run.study.is_simulated or is_known or keeps_bonus)
