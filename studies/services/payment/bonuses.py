"""The bonus ledger. Prolific pays a list as often as it is pasted, so each bonus is in one batch only."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from analysis.errors import InputError
from studies.models import Bonus, BonusBatch, Participant, Study
from studies.models.prolific import PayoutState
from studies.models.study import Kind, Recruitment
from studies.protocol.wording.money import money, units
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.recruiters.prolific_ids import PROLIFIC_ID

DUE = Q(cents__gt=0, batch=None)
IS_UNKNOWN = Q(batch__payout__state=PayoutState.UNKNOWN)
STANDINGS = {
    "Nothing due": Q(cents=0),
    "Due": DUE,
    "Exported": Q(batch__isnull=False, batch__paid_at=None, batch__payout=None),
    "Being paid": Q(batch__payout__isnull=False, batch__paid_at=None) & ~IS_UNKNOWN,
    "Outcome unknown": IS_UNKNOWN,
    "Paid": Q(batch__paid_at__isnull=False),
}
# Only the API leads to these, so the ledger leaves them out while they are empty.
PASSING = ["Being paid", "Outcome unknown"]
# Another recruiter's id must not break a line of a list, or be taken for a formula.
LISTABLE_ID = re.compile(r"\w[\w.@+-]*")
RESTORED = "Came back with a backup, so may have been paid since. Check your payments."


class Total(NamedTuple):
    people: int
    cents: int


class Owed(NamedTuple):
    participant: int
    pseudonym: str
    platform_id: str
    platform_study_id: str
    submission_id: str
    in_export: bool | None
    is_restored: bool
    cents: int
    hold: str


def bonuses_of(study: Study) -> QuerySet[Bonus]:
    return Bonus.objects.filter(participant__in=study.participants.counted())


def ledger(study: Study) -> dict[str, Total]:
    sums = bonuses_of(study).aggregate(
        **{f"people{n}": Count("pk", filter=which) for n, which in enumerate(STANDINGS.values())},
        **{f"cents{n}": Sum("cents", filter=which, default=0) for n, which in enumerate(STANDINGS.values())},
    )
    totals = {name: Total(sums[f"people{n}"], sums[f"cents{n}"]) for n, name in enumerate(STANDINGS)}
    return {name: total for name, total in totals.items() if total.people or name not in PASSING}


def lists_of(study: Study) -> QuerySet[BonusBatch]:
    """The batches that staff pay by hand. The lines of one that goes through the API are never shown."""
    return study.bonus_batches.filter(payout=None)


def standing_of(bonus: Bonus) -> str:
    return next(name for name, which in STANDINGS.items() if Bonus.objects.filter(which, pk=bonus.pk).exists())


def bonuses_due(study: Study) -> tuple[list[Owed], dict[Owed, str]]:
    """The bonuses that can go on a list, and those held for review, each with the reason."""
    fields = [f"participant__{name}" for name in Owed._fields[1:-2]]
    rows = bonuses_of(study).filter(DUE).order_by("pk").values_list("pk", *fields, "cents", "hold")
    due = [Owed(*row) for row in rows]
    submissions = Counter(study.participants.counted().values_list("submission_id", flat=True))
    elsewhere = set(
        Bonus.objects.filter(participant__platform_study_id__in={owed.platform_study_id for owed in due} - {""})
        .exclude(participant__study=study)
        .filter(cents__gt=0, participant__study__kind=study.kind)
        .values_list("participant__platform_id", "participant__platform_study_id")
    )
    held = {}
    for owed in due:
        if owed.is_restored:
            held[owed] = RESTORED
        elif owed.hold:
            held[owed] = owed.hold
        elif study.recruitment == Recruitment.PROLIFIC and not PROLIFIC_ID.fullmatch(owed.platform_id):
            held[owed] = "Has no Prolific id, so must be paid some other way."
        elif study.recruitment == Recruitment.OTHER and not LISTABLE_ID.fullmatch(owed.platform_id):
            held[owed] = "Has an id that cannot go on a list, so must be paid some other way."
        elif owed.in_export is False:
            held[owed] = "Prolific has not listed this person. Import its latest export, or link their study."
        elif owed.submission_id and submissions[owed.submission_id] > 1:
            held[owed] = "Shares a submission id with another participant."
        elif (owed.platform_id, owed.platform_study_id) in elsewhere:
            held[owed] = "Has a bonus for the same Prolific study in another study here."
    return [owed for owed in due if owed not in held], held


@transaction.atomic
def list_bonuses(study: Study, user: Visitor | None) -> list[BonusBatch]:
    """Put what is due on new lists, one for each Prolific study. Bonuses held for review are left off."""
    ready = bonuses_due(lock_study(study))[0]
    if not ready:
        raise InputError("No bonus is ready to go on a list.")
    return _new_lists(study, ready, user)


@transaction.atomic
def release_bonus(study: Study, pseudonym: str, user: Visitor | None, *, paid: bool = False) -> BonusBatch:
    """After review, give a held bonus a list of its own. `paid` records that it has been paid already."""
    held = [owed for owed in bonuses_due(lock_study(study))[1] if owed.pseudonym == pseudonym]
    if not held:
        raise InputError("That bonus is no longer held.")
    batch = _new_list(study, held, user)
    if paid:
        mark_paid(batch, True, user)
    return batch


@transaction.atomic
def hold_restored_bonuses() -> int:
    """A backup does not know what was paid after it was made. Returns how many unpaid bonuses it brought back."""
    people = Participant.objects.counted().filter(study__kind=Kind.REAL, is_imported=False)
    # This includes those who were still inside, since they may have finished and been paid.
    people.filter(bonus__batch=None).update(is_restored=True)
    BonusBatch.objects.filter(paid_at=None).update(is_restored=True)
    return Bonus.objects.filter(participant__in=people, cents__gt=0, batch__paid_at=None).count()


@transaction.atomic
def settle_restored_bonuses(study: Study, user: Visitor | None, *, paid: bool) -> None:
    """Record that the bonuses held since a restore were all paid, or else that none of them was."""
    restored = [owed for owed in bonuses_due(lock_study(study))[1] if owed.is_restored]
    if not restored:
        raise InputError("No bonus is held since a restore any longer.")
    if paid:
        for batch in _new_lists(study, restored, user):
            mark_paid(batch, True, user)
    else:
        Participant.objects.filter(pk__in=[owed.participant for owed in restored]).update(is_restored=False)
        log_action(study, user, f"Released the bonuses of {len(restored):,} restored participants, as not yet paid")


def _new_lists(study: Study, due: list[Owed], user: Visitor | None) -> list[BonusBatch]:
    by_study = defaultdict(list)
    for owed in due:
        by_study[owed.platform_study_id].append(owed)
    return [_new_list(study, owed, user) for owed in by_study.values()]


def _new_list(study: Study, due: list[Owed], user: Visitor | None) -> BonusBatch:
    if study.is_simulated:
        raise InputError("Simulated people are not paid.")
    batch = BonusBatch.objects.create(study=study, platform_study_id=due[0].platform_study_id)
    Bonus.objects.filter(pk__in=[owed.participant for owed in due]).update(batch=batch)
    total = money(sum(owed.cents for owed in due), study.currency)
    log_action(study, user, f"Exported bonus list {batch.pk}: {total} for {len(due):,} of the participants")
    return batch


def paste_text(batch: BonusBatch) -> str:
    """The lines for a bulk bonus box. Someone with no usable id is named by their pseudonym."""
    usable = LISTABLE_ID if batch.study.recruitment == Recruitment.OTHER else PROLIFIC_ID
    rows = batch.bonuses.order_by("pk").values_list("participant__platform_id", "participant__pseudonym", "cents")
    return "\n".join(f"{theirs if usable.fullmatch(theirs) else ours},{units(cents)}" for theirs, ours, cents in rows)


@transaction.atomic
def mark_paid(batch: BonusBatch, paid: bool, user: Visitor | None) -> None:
    unmarked = lists_of(batch.study).filter(pk=batch.pk, paid_at__isnull=paid)
    if unmarked.update(paid_at=timezone.now() if paid else None):
        log_action(batch.study, user, f"Marked bonus list {batch.pk} as {'paid' if paid else 'not paid'}")
