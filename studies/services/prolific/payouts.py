"""Paying bonuses through Prolific, whose call pays again each time that it is made.

    pricing -> priced -> confirmed -> sending -> accepted -> paid
                                          \\-> unknown <-/      (unknown -> paid, once Prolific shows every bonus)

A payout is cancelled, and its bonuses are due again, only before it is sent, when Prolific refuses it, or when a
person says that an unknown one was not paid. Why no bonus is paid twice:

1. A bonus is in at most one batch, and a batch is either a list or one payout.
2. Only `send` pays. It first commits the move from confirmed to sending, which one worker wins, and which sets
   `sent_at`. A constraint keeps a payout with that time from ever being confirmed again.
3. After a crash, a timeout or an unclear reply, the payout keeps its bonuses, and is only ever looked at.
4. A backup does not know what happened after it, so `doubt_restored_payouts` makes every unfinished payout unknown.
5. Prolific is asked what it has paid each person, before pricing and again before sending. Anyone with a bonus there
   is held for review. That catches payments by hand, and a database brought back without `hacal restore`.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import Count, QuerySet, Sum
from django.utils import timezone

from analysis.errors import InputError
from studies.models import Bonus, BonusBatch, Payout, ProlificStudy, Role, Study, Submission
from studies.models.prolific import IN_DOUBT, UNSENT
from studies.models.prolific import PayoutState as State
from studies.protocol.wording.money import money
from studies.services.access import Visitor, has_role
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.payment.bonuses import Owed, bonuses_due, paste_text
from studies.services.prolific import client
from studies.services.prolific.drafts import require_api

# Prolific shows a payment within minutes. Until this long has passed, its absence means nothing.
SHOWS_WITHIN = timedelta(minutes=30)


def payouts_of(study: Study) -> QuerySet[Payout]:
    return Payout.objects.filter(prolific_study__study=study)


def may_pay(user: Visitor, study: Study) -> bool:
    return user.has_perm("studies.pay_bonuses") and has_role(user, study, Role.EDITOR)


def payable(study: Study, ready: Sequence[Owed]) -> dict[int, list[Owed]]:
    """Those of the ready bonuses that can go through the API, by `ProlificStudy`. The rest can go on a list."""
    listed = Submission.objects.filter(prolific_study__study=study)
    # Prolific chooses which of a person's submissions gets the bonus, so we could not tell whether it was paid.
    twice = listed.values("prolific_study", "platform_id").annotate(count=Count("pk")).filter(count__gt=1)
    where = dict(
        listed.exclude(platform_id__in=twice.values("platform_id")).values_list("participant", "prolific_study")
    )
    found = defaultdict(list)
    for owed in ready:
        if owed.participant in where and owed.cents <= settings.PROLIFIC_PERSON_CAP_CENTS:
            found[where[owed.participant]].append(owed)
    return found


# What staff do.


@transaction.atomic
def prepare(study: Study, user: Visitor | None) -> list[Payout]:
    """Set aside what is due, and have the worker ask Prolific for its total. This pays nothing."""
    study = lock_study(study)
    require_api(study)
    payouts = []
    for key, due in payable(study, bonuses_due(study)[0]).items():
        there = ProlificStudy.objects.get(pk=key)
        for start in range(0, len(due), client.MOST_BONUSES):
            part = due[start : start + client.MOST_BONUSES]
            batch = BonusBatch.objects.create(study=study, platform_study_id=there.prolific_id)
            Bonus.objects.filter(pk__in=[owed.participant for owed in part]).update(batch=batch)
            payouts.append(Payout.objects.create(prolific_study=there, batch=batch, **_sums(batch.pk)))
            _check_limits(payouts[-1])
            _log(payouts[-1], user, "Prepared")
    if not payouts:
        raise InputError("No bonus is ready to be paid through Prolific.")
    return payouts


@transaction.atomic
def confirm(payout: Payout, total_cents: int, user: Visitor) -> None:
    """`total_cents` is the total that the person was shown."""
    _require_payer(payout, user)
    require_api(payout.prolific_study.study)
    _check_limits(payout)
    if total_cents != payout.total_cents or not _move(
        payout, [State.PRICED], State.CONFIRMED, confirmed_by=user.get_username()
    ):
        raise InputError("This payment is not waiting to be confirmed at that total, so nothing was changed.")
    _log(payout, user, f"Confirmed a total of {_money(payout, total_cents)} for")


def cancel(payout: Payout, user: Visitor | None) -> None:
    if not _release(payout, UNSENT, "Cancelled before it was sent.", user):
        raise InputError("This payment has already been sent or cancelled, so nothing was changed.")


@transaction.atomic
def settle(payout: Payout, user: Visitor, *, paid: bool) -> None:
    """Record what a person found on Prolific. Bonuses that Prolific shows are paid, whatever they say."""
    _require_payer(payout, user)
    payout.refresh_from_db(from_queryset=Payout.objects.select_for_update())
    if payout.state != State.UNKNOWN:
        raise InputError("The outcome of this payment is not unknown, so nothing was changed.")
    if paid:
        _finish(payout, user, f"{user} found that it was paid.")
    elif not can_be_called_unpaid(payout):
        raise InputError("Prolific may still be paying this. Wait until HACAL has looked for it for half an hour.")
    elif _bonuses(payout).filter(is_on_prolific=True).exists():
        unpaid = _bonuses(payout).filter(is_on_prolific=False).update(batch=None)
        Payout.objects.filter(pk=payout.pk).update(**_sums(payout.batch_id))
        _finish(payout, user, f"{user} found that {unpaid:,} more were not paid. They are due again.")
    else:
        _release(payout, [State.UNKNOWN], f"{user} found that it was not paid.", user)


def can_be_called_unpaid(payout: Payout) -> bool:
    """Only once Prolific has had time to pay, and has been asked since. With no token, it cannot be asked."""
    looked_at = payout.checked_at if client.is_connected() else timezone.now()
    return bool(payout.sent_at and looked_at and looked_at >= payout.sent_at + SHOWS_WITHIN)


def missing_ids(payout: Payout) -> QuerySet[Bonus, str]:
    """Whom to look for on Prolific."""
    missing = _bonuses(payout).filter(is_on_prolific=False).order_by("pk")
    return missing.values_list("participant__platform_id", flat=True)


def doubt_restored_payouts() -> None:
    note = "It came back with a backup, and may have been paid since."
    unfinished = Payout.objects.filter(state__in=[*UNSENT, *IN_DOUBT])
    unfinished.update(state=State.UNKNOWN, sent_at=timezone.now(), due_at=timezone.now(), checked_at=None, note=note)


# What the worker does.


def advance_payouts() -> None:
    steps = {State.PRICING: price, State.CONFIRMED: send} | dict.fromkeys(IN_DOUBT, reconcile)
    due = Payout.objects.filter(state__in=steps, due_at__lte=timezone.now())
    for key in list(due.values_list("pk", flat=True)):
        payout = due.select_related("prolific_study__study").filter(pk=key).first()
        # This spaces out attempts, and spares a second worker the same reads. Safety does not rest on it.
        if payout and due.filter(pk=key).update(due_at=timezone.now() + _pause(payout)):
            try:
                steps[State(payout.state)](payout)
            except client.ProlificError as error:
                waiting = Payout.objects.filter(pk=key, state=payout.state)
                waiting.filter(state__in=UNSENT).update(note=f"{error} Nothing is paid yet. HACAL will try again.")


def price(payout: Payout) -> None:
    assert payout.batch
    if _leave_out(payout, _paid_before(payout)):
        return
    try:
        quote = client.quote_bonuses(payout.prolific_study.prolific_id, paste_text(payout.batch))
    except client.NotDone as refusal:
        if refusal.status != 400:
            raise
        named = _bonuses(payout).filter(participant__platform_id__in=refusal.named_ids).values_list("pk", flat=True)
        if not _leave_out(payout, dict.fromkeys(named, "Prolific refused this person's id.")):
            _release(payout, [State.PRICING], str(refusal))
        return
    # Fees can come in fractions of a cent.
    adds_up = (
        abs(quote.amount + quote.fees + quote.vat - quote.total_amount) <= 1 and quote.total_amount >= quote.amount
    )
    if quote.amount != payout.cents or not adds_up:
        theirs = f"{_money(payout, round(quote.amount))}, and {_money(payout, round(quote.total_amount))} with fees"
        _release(payout, [State.PRICING], f"Prolific's figures ({theirs}) do not match ours.")
        return
    totals = {"quoted_cents": int(quote.amount), "total_cents": round(quote.total_amount)}
    _move(payout, [State.PRICING], State.PRICED, quote_id=quote.id, **totals)


def send(payout: Payout) -> None:
    if _leave_out(payout, _paid_before(payout)):
        return
    try:
        # `durable` refuses to run inside another transaction, so the move is committed when this block ends.
        with transaction.atomic(durable=True):
            overdue = timezone.now() + 3 * timedelta(seconds=settings.PROLIFIC_TIMEOUT_SECONDS)
            is_ours = _move(payout, [State.CONFIRMED], State.SENDING, sent_at=timezone.now(), due_at=overdue)
    except IntegrityError:
        # Another payout is being sent, and Prolific takes one at a time.
        return
    if not is_ours:
        return
    try:
        client.pay_bonuses(payout.quote_id)
    except client.NotDone as refusal:
        _release(payout, [State.SENDING], str(refusal))
    except client.NoClearReply as error:
        _doubt(payout, State.SENDING, str(error))
    else:
        if _move(payout, [State.SENDING, State.UNKNOWN], State.ACCEPTED):
            _log(payout, None, "Prolific accepted")


def reconcile(payout: Payout) -> None:
    """Look for each bonus on Prolific. Nobody had one there when the payout was sent, so one that shows is ours."""
    assert payout.sent_at
    began = timezone.now()
    if payout.state == State.SENDING:
        _doubt(payout, State.SENDING, "The worker stopped while it was sending.")
        return
    for key, submission_id, cents in _submissions(_bonuses(payout).filter(is_on_prolific=False)):
        if cents in client.bonuses_paid(submission_id):
            _bonuses(payout).filter(pk=key).update(is_on_prolific=True)
    Payout.objects.filter(pk=payout.pk).update(checked_at=began)
    if not _bonuses(payout).filter(is_on_prolific=False).exists():
        _finish(payout, None, "")
    elif began >= payout.sent_at + SHOWS_WITHIN:
        _doubt(payout, State.ACCEPTED, "Prolific accepted it, but does not show every bonus.")


# Every change of state.


def _move(payout: Payout, sources: Sequence[State], target: State, **fields: Any) -> bool:
    """One conditional write, so of any number who try at once, one succeeds. It fails if the bonuses have changed."""
    unchanged = Payout.objects.filter(pk=payout.pk, state__in=sources, cents=payout.cents, quote_id=payout.quote_id)
    return bool(unchanged.update(**{"state": target, "note": "", "due_at": timezone.now()} | fields))


@transaction.atomic
def _release(payout: Payout, sources: Sequence[State], note: str, user: Visitor | None = None) -> bool:
    if not _move(payout, sources, State.CANCELLED, batch=None, note=note):
        return False
    _bonuses(payout).update(batch=None)
    BonusBatch.objects.filter(pk=payout.batch_id or 0).delete()
    _log(payout, user, "Cancelled", note)
    return True


@transaction.atomic
def _leave_out(payout: Payout, reasons: dict[int, str]) -> bool:
    """Hold these bonuses for review. The others are priced again, and need confirming. Returns whether any is named."""
    note = f"Held for review, and left out: {len(reasons):,}."
    unpriced = {"quote_id": "", "quoted_cents": None, "total_cents": None, "confirmed_by": ""}
    if reasons and _move(payout, [State.PRICING, State.CONFIRMED], State.PRICING, note=note, **unpriced):
        for key, reason in reasons.items():
            _bonuses(payout).filter(pk=key).update(batch=None, hold=reason)
        Payout.objects.filter(pk=payout.pk).update(**_sums(payout.batch_id))
        payout.refresh_from_db()
        _log(payout, None, "Changed", note)
        if not payout.people:
            _release(payout, [State.PRICING], note)
    return bool(reasons)


@transaction.atomic
def _doubt(payout: Payout, source: State, note: str) -> None:
    if _move(payout, [source], State.UNKNOWN, note=note):
        _log(payout, None, "Lost track of", note)


@transaction.atomic
def _finish(payout: Payout, user: Visitor | None, note: str) -> None:
    payout.refresh_from_db()
    if _move(payout, [State.ACCEPTED, State.UNKNOWN], State.PAID, note=note):
        BonusBatch.objects.filter(payout=payout).update(paid_at=timezone.now())
        _log(payout, user, "Recorded as paid", note)


def _paid_before(payout: Payout) -> dict[int, str]:
    paid = {key: sum(client.bonuses_paid(submission_id)) for key, submission_id, _ in _submissions(_bonuses(payout))}
    return {key: f"Prolific has already paid them a bonus of {_money(payout, n)}." for key, n in paid.items() if n}


def _check_limits(payout: Payout) -> None:
    there, study = payout.prolific_study, payout.prolific_study.study
    if there.currency not in ("", study.currency):
        raise InputError(f"Prolific would pay in {there.currency}, but the bonuses are in {study.currency}.")
    total = payouts_of(study).exclude(state=State.CANCELLED).aggregate(sum=Sum("cents", default=0))["sum"]
    if total > (cap := settings.PROLIFIC_STUDY_CAP_CENTS):
        raise InputError(
            f"That would take this study's bonuses through Prolific over their cap of {_money(payout, cap)}. "
            "Pay by a list, or have HACAL_PROLIFIC_STUDY_CAP_CENTS raised."
        )


def _require_payer(payout: Payout, user: Visitor) -> None:
    if not may_pay(user, payout.prolific_study.study):
        raise PermissionDenied("This needs the permission to pay bonuses through Prolific.")


def _pause(payout: Payout) -> timedelta:
    """The longer a payment has been missing, the less often we look for it."""
    age = timezone.now() - (payout.sent_at or timezone.now())
    return min(max(age / 10, timedelta(seconds=settings.PROLIFIC_SYNC_SECONDS / 4)), timedelta(days=1))


def _bonuses(payout: Payout) -> QuerySet[Bonus]:
    return Bonus.objects.filter(batch=payout.batch_id or 0)


def _submissions(bonuses: QuerySet[Bonus]) -> list[tuple[int, str, int]]:
    return list(bonuses.order_by("pk").values_list("pk", "participant__submission__submission_id", "cents"))


def _sums(batch_id: int | None) -> dict[str, int]:
    return Bonus.objects.filter(batch=batch_id or 0).aggregate(people=Count("pk"), cents=Sum("cents", default=0))


def _money(payout: Payout, cents: int) -> str:
    return money(cents, payout.prolific_study.study.currency)


def _log(payout: Payout, user: Visitor | None, verb: str, note: str = "") -> None:
    action = f"{verb} {payout}: {_money(payout, payout.cents)} for {payout.people:,} of the participants. {note}"
    log_action(payout.prolific_study.study, user, action.strip())
