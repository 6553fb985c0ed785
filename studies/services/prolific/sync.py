"""Keeping in step with Prolific: its study, its submissions, approvals and the demographics."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.errors import InputError
from studies.models import Participant, ProlificStudy, Study, Submission
from studies.models.participant import EVER_FINISHED
from studies.models.study import Status
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.prolific import client
from studies.services.prolific.debriefs import send_debriefs
from studies.services.recruiters.prolific import IN_PROGRESS, import_export
from studies.services.recruiters.prolific_export import read_prolific_export, standard_status

AWAITING_REVIEW = "AWAITING REVIEW"
# The statuses of a Prolific study that takes nobody new.
OVER = [AWAITING_REVIEW, "COMPLETED"]
# A study with nothing going on is read this many times less often.
QUIET_FACTOR = 15


def submissions_of(study: Study) -> QuerySet[Submission]:
    return Submission.objects.filter(prolific_study__study=study)


def approvable(study: Study) -> QuerySet[Submission]:
    """Everyone who did the trials is owed their pay, whether or not they were excluded or withdrew later."""
    finishers = study.participants.counted().filter(EVER_FINISHED)
    return submissions_of(study).filter(status=AWAITING_REVIEW, participant__in=finishers)


def ask_to_sync(study: Study) -> None:
    study.prolific_studies.exclude(prolific_id="").update(next_sync_at=timezone.now())


@transaction.atomic
def ask_to_approve(study: Study, user: Visitor | None) -> int:
    count = approvable(study).filter(to_approve=False).update(to_approve=True)
    if not count:
        raise InputError("No finisher is waiting for approval.")
    ask_to_sync(study)
    log_action(study, user, f"Asked Prolific to approve {count:,} of the finishers")
    return count


def sync_due_studies() -> None:
    reopened = Q(next_sync_at=None) & ~Q(study__status=Status.CLOSED)
    due = ProlificStudy.objects.exclude(prolific_id="").filter(Q(next_sync_at__lte=timezone.now()) | reopened)
    for there in due.select_related("study"):
        soon, row = _after(1), ProlificStudy.objects.filter(pk=there.pk)
        # Of two workers, one takes it. If that one dies, the study is soon due again.
        if not row.filter(next_sync_at=there.next_sync_at).update(next_sync_at=soon):
            continue
        try:
            following, error = sync(there), ""
        except client.ProlificError as failure:
            is_gone = isinstance(failure, client.NotDone) and failure.status == 404
            following, error = _rest(there) if is_gone else soon, str(failure)
        row.update(error=error)
        # Staff may have asked for something meanwhile.
        row.filter(next_sync_at=soon).update(next_sync_at=following)


def sync(there: ProlificStudy) -> datetime | None:
    """Returns when to do it again."""
    began = timezone.now()
    _read_study(there)
    _store_submissions(there, client.list_submissions(there.prolific_id), began)
    approved = _send_approvals(there)
    send_debriefs(there)
    is_over = there.status in OVER or there.study.status == Status.CLOSED
    if approved:
        # Prolific approves in the background, so look again shortly.
        return _after(1 / 6)
    if not is_over or there.submissions.filter(status__in=IN_PROGRESS).exists():
        return _after(1)
    _fetch_demographics(there)
    awaited = there.submissions.filter(status=AWAITING_REVIEW).exists()
    return _after(QUIET_FACTOR) if awaited else _rest(there)


def _after(intervals: float) -> datetime:
    return timezone.now() + timedelta(seconds=intervals * settings.PROLIFIC_SYNC_SECONDS)


def _rest(there: ProlificStudy) -> datetime | None:
    return None if there.study.status == Status.CLOSED else _after(QUIET_FACTOR)


def _read_study(there: ProlificStudy) -> None:
    theirs = client.get_study(there.prolific_id)
    if not there.currency:
        with suppress(client.NotDone):
            there.currency = client.get_currency(there.prolific_id)
    there.status = theirs.status
    ProlificStudy.objects.filter(pk=there.pk).update(
        status=theirs.status,
        currency=there.currency,
        link=theirs.external_study_url or "",
        codes=[each.code for each in theirs.completion_codes or []],
        reward_cents=theirs.reward and round(theirs.reward),
        places=theirs.total_available_places and round(theirs.total_available_places),
    )


def _store_submissions(there: ProlificStudy, rows: list[client.SubmissionRow], began: datetime) -> None:
    """Only what has changed is written, in short transactions, so that no participant waits for a sync."""
    stored = dict(there.submissions.values_list("submission_id", "status"))
    Submission.objects.bulk_create(
        [
            Submission(prolific_study=there, submission_id=row.id, platform_id=row.participant_id, status=status)
            for row in rows
            if stored.get(row.id) != (status := standard_status(row.status))
        ],
        update_conflicts=True,
        unique_fields=["prolific_study", "submission_id"],
        update_fields=["status"],
    )
    _match_people(there)
    people = Participant.objects.filter(submission__prolific_study=there)
    for status in set(there.submissions.values_list("status", flat=True)):
        behind = people.filter(submission__status=status).exclude(platform_status=status, in_export=True)
        behind.update(platform_status=status, in_export=True)
    # Someone who came from a Prolific study that is not linked is not missed here.
    unlisted = there.study.participants.counted().filter(
        platform_study_id__in=[there.prolific_id, ""], in_export=None, is_imported=False, entered_at__lt=began
    )
    unlisted.update(in_export=False)
    ProlificStudy.objects.filter(pk=there.pk).update(synced_at=began)


def _match_people(there: ProlificStudy) -> None:
    """By both ids, or by the participant id alone for someone who typed it and has only one submission."""
    theirs = defaultdict(list)
    for submission in submissions_of(there.study).filter(participant=None):
        theirs[submission.platform_id].append(submission)
    matched = []
    people = there.study.participants.counted().filter(submission=None, is_imported=False)
    for key, platform_id, submission_id in people.values_list("pk", "platform_id", "submission_id"):
        own = [each for each in theirs[platform_id] if submission_id in ("", each.submission_id)]
        if len(own) == 1:
            own[0].participant_id = key
            matched += own
    Submission.objects.bulk_update(matched, ["participant"], batch_size=200)


def _send_approvals(there: ProlificStudy) -> bool:
    """Approving twice pays once, so a call that fails is simply made again by the next sync."""
    asked = there.submissions.filter(to_approve=True)
    # People can return a submission after they finish.
    asked.exclude(status=AWAITING_REVIEW).update(to_approve=False)
    ids = list(asked.order_by("pk").values_list("submission_id", flat=True))
    for start in range(0, len(ids), client.MOST_APPROVALS):
        part = ids[start : start + client.MOST_APPROVALS]
        client.approve(part)
        asked.filter(submission_id__in=part).update(to_approve=False)
    return bool(ids)


def _fetch_demographics(there: ProlificStudy) -> None:
    """Once recruiting is over, and again only if more places bring more people."""
    count = there.submissions.count()
    if count <= there.demographics_of:
        return
    try:
        table, _ = read_prolific_export(client.demographic_export(there.prolific_id), "demographics.csv")
        if table.problems:
            raise InputError("It has rows that cannot be read.")
        import_export(there.study, table.frame, None)
    except (InputError, client.NotDone) as error:
        if isinstance(error, client.NotDone) and error.status in (0, 401, 429):
            raise
        log_action(there.study, None, "Could not import the demographics from Prolific. Upload its export instead.")
    ProlificStudy.objects.filter(pk=there.pk).update(demographics_of=count)
