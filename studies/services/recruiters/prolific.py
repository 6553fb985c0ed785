"""Matching Prolific's export with a study's participants. Its status and ours are kept apart."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.errors import InputError
from studies.models import Demographics, Participant, Study
from studies.models.participant import State
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.recruiters.prolific_export import DEMOGRAPHIC_NAMES

SUBMITTED = ["AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED"]

Row = dict[str, Any]


@dataclass
class Matching:
    """What an import would change, by participant's primary key."""

    rows: int
    matched: int = 0
    statuses: dict[int, str] = field(default_factory=dict)
    demographics: list[Demographics] = field(default_factory=list)
    revoked: dict[int, str] = field(default_factory=dict)
    for_review: list[str] = field(default_factory=list)


def match_export(study: Study, frame: pl.DataFrame) -> Matching:
    """Work out what an import would change. The export fills gaps, and never overrides an answer in our survey."""
    by_person = defaultdict(list)
    for each in frame.iter_rows(named=True):
        by_person[each["participant_id"]].append(each)
    fields = ["pk", "pseudonym", "platform_id", "submission_id", "platform_status", "state", "consent_revoked"]
    stored = Demographics.objects.filter(participant__study=study).in_bulk()
    matching = Matching(frame.height)
    for person in study.participants.counted().values_list(*fields, named=True):
        rows = by_person.pop(person.platform_id.lower(), [])
        if not rows or not (row := _own_row(rows, person.submission_id.lower(), matching)):
            continue
        matching.matched += 1
        if row["status"] and row["status"] != person.platform_status:
            matching.statuses[person.pk] = row["status"]
        if person.consent_revoked:
            continue
        if row["revoked"]:
            matching.revoked[person.pk] = person.pseudonym
        elif person.state != State.WITHDRAWN:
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


def _own_row(rows: list[Row], submission_id: str, matching: Matching) -> Row | None:
    own = [row for row in rows if not submission_id or row["submission_id"] in (submission_id, None)]
    revoked = [row for row in own if row["revoked"]]
    if revoked or len({tuple((row | {"row": 0}).values()) for row in own}) == 1:
        return (revoked or own)[0]
    cause = "has rows that disagree" if own else "came to us with another submission id"
    warning = " The row says that consent was revoked." if any(row["revoked"] for row in rows) else ""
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
    # Someone who withdrew after the trials has finished too, and is still owed their pay.
    here = Q(state=State.COMPLETED) | Q(finished_at__isnull=False)
    there = Q(platform_status__in=SUBMITTED)
    return study.participants.counted().exclude(platform_status="").filter(here & ~there | there & ~here).order_by("pk")
