"""Matching Prolific's export with a study's participants. Its status and ours are kept apart."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.errors import InputError
from studies.models import Demographics, Participant, Study
from studies.models.participant import EVER_FINISHED, GAVE_CONSENT
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.recruiters.prolific_export import DEMOGRAPHIC_NAMES

IN_PROGRESS = ["RESERVED", "ACTIVE"]
SUBMITTED = ["AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED"]
# The order in which a submission can take these statuses. A file has no date, so this is how an older one is told.
PROGRESS = [
    *("RESERVED", "ACTIVE", "TIMED-OUT", "AWAITING REVIEW"),
    *("SCREENED OUT", "REJECTED", "RETURNED", "PARTIALLY APPROVED", "APPROVED"),
]
# What to do about someone who finished on one side only, by their status on Prolific.
REMEDIES = {
    "": "Look for them on Prolific. If they came by another study there, link it or import its export.",
    "ACTIVE": "They have not entered the code yet. If that lasts, send it to them.",
    "TIMED-OUT": "They are owed their pay. Approve them by hand on Prolific.",
    "RETURNED": "They are owed their pay. Ask them if they meant to return it, or pay it as a bonus on Prolific.",
    "REJECTED": "They are owed their pay. Overturn the rejection on Prolific.",
    "AWAITING REVIEW": "They did not finish. Ask them on Prolific to return it, or approve them there by hand.",
    "APPROVED": "They were paid without finishing. Nothing needs doing.",
}
MATCHED_FIELDS = [
    *("pk", "pseudonym", "platform_id", "submission_id", "platform_status"),
    *("consent_revoked", "in_export", "is_imported", "bonus"),
]

Row = dict[str, Any]


@dataclass
class Matching:
    """What an import would change, by participant's primary key."""

    rows: int
    matched: int = 0
    listed: list[int] = field(default_factory=list)
    absent: list[int] = field(default_factory=list)
    statuses: dict[int, str] = field(default_factory=dict)
    older_statuses: int = 0
    demographics: list[Demographics] = field(default_factory=list)
    revoked: dict[int, str] = field(default_factory=dict)
    for_review: list[str] = field(default_factory=list)


def match_export(study: Study, frame: pl.DataFrame) -> Matching:
    """Work out what an import would change. The export fills gaps, and never overrides an answer in our survey."""
    by_person = defaultdict(list)
    for each in frame.iter_rows(named=True):
        by_person[each["participant_id"]].append(each)
    stored = Demographics.objects.filter(participant__study=study).in_bulk()
    consenting = set(study.participants.consenting().filter(GAVE_CONSENT).values_list("pk", flat=True))
    matching = Matching(frame.height)
    for person in study.participants.counted().order_by("pk").values_list(*MATCHED_FIELDS, named=True):
        rows = by_person.pop(person.platform_id.lower(), [])
        if not rows:
            _note_absence(person, matching)
            continue
        matching.listed.append(person.pk)
        # Consent belongs to the person, so it is revoked whichever of their rows says so.
        revoked = any(row["revoked"] for row in rows)
        if revoked and not person.consent_revoked:
            matching.revoked[person.pk] = person.pseudonym
        row = _own_row(rows, person.submission_id.lower(), matching)
        matching.matched += bool(row or revoked)
        if row:
            _advance_status(person, row["status"], matching)
        if row and not revoked and person.pk in consenting:
            _fill_gaps(stored.get(person.pk) or Demographics(participant_id=person.pk), row, matching)
    if not matching.matched:
        raise InputError("No row of this file is a submission to this study. Is it the export of another one?")
    matching.for_review += [
        f"Row {row['row']}: {row['participant_id']} is {row['status']} on Prolific, but never entered this study."
        for rows in by_person.values()
        for row in rows
        if row["status"] in SUBMITTED
    ]
    return matching


def _note_absence(person: Any, matching: Matching) -> None:
    """Someone whom an earlier file listed is not missed in this one, which may be older or of a top-up."""
    if person.in_export or person.platform_status or person.is_imported:
        return
    matching.absent.append(person.pk)
    if person.bonus:
        matching.for_review.append(f"{person.pseudonym} finished here, but is not in this file. Any bonus is held.")


def _advance_status(person: Any, status: str | None, matching: Matching) -> None:
    def rank(name: str) -> int:
        return PROGRESS.index(name if name in PROGRESS else "AWAITING REVIEW")

    if not status or status == person.platform_status:
        return
    if person.platform_status and rank(status) < rank(person.platform_status):
        matching.older_statuses += 1
    else:
        matching.statuses[person.pk] = status


def _own_row(rows: list[Row], submission_id: str, matching: Matching) -> Row | None:
    own = [row for row in rows if not submission_id or row["submission_id"] in (submission_id, None)]
    revoked = [row for row in own if row["revoked"]]
    if revoked or len({tuple((row | {"row": 0}).values()) for row in own}) == 1:
        return (revoked or own)[0]
    cause = "has rows that disagree" if own else "came to us with another submission id"
    warning = " Their revoked consent is recorded all the same." if any(row["revoked"] for row in rows) else ""
    matching.for_review.append(f"Row {rows[0]['row']}: {rows[0]['participant_id']} {cause}, so is skipped.{warning}")
    return None


def _fill_gaps(person: Demographics, row: Row, matching: Matching) -> None:
    gaps = [name for name in DEMOGRAPHIC_NAMES if row[name] is not None and getattr(person, name) is None]
    for name in gaps:
        setattr(person, name, row[name])
    if gaps:
        matching.demographics.append(person)


@transaction.atomic
def import_export(study: Study, frame: pl.DataFrame, user: Visitor | None) -> Matching:
    # Lock the participants, so that nobody withdraws between the matching and the writing.
    list(study.participants.counted().select_for_update().order_by("pk").values_list("pk"))
    matching = match_export(study, frame)
    for status in set(matching.statuses.values()):
        keys = [key for key, theirs in matching.statuses.items() if theirs == status]
        Participant.objects.filter(pk__in=keys).update(platform_status=status)
    Participant.objects.filter(pk__in=matching.listed).update(in_export=True)
    Participant.objects.filter(pk__in=matching.absent).update(in_export=False)
    Demographics.objects.bulk_create(
        matching.demographics, update_conflicts=True, unique_fields=["participant"], update_fields=DEMOGRAPHIC_NAMES
    )
    Participant.objects.filter(pk__in=matching.revoked).update(consent_revoked=True)
    Demographics.objects.filter(participant__in=matching.revoked).delete()
    revoked = f". Consent revoked by {', '.join(matching.revoked.values())}" if matching.revoked else ""
    log_action(study, user, f"Imported Prolific's export, matching {matching.matched:,} of its rows{revoked}")
    return matching


def status_differences(study: Study) -> QuerySet[Participant]:
    """People who finished here but not on Prolific, or the other way round."""
    here, there = EVER_FINISHED, Q(platform_status__in=SUBMITTED)
    known = ~Q(platform_status="") | Q(in_export=False)
    return study.participants.counted().filter(known, here & ~there | there & ~here).order_by("pk")


def remedy_for(person: Participant) -> str:
    return REMEDIES.get(person.platform_status, "Look at their submission on Prolific.")
