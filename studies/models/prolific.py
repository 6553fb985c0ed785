"""What HACAL knows of Prolific through its API, and what staff have asked it to do there."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.models.bonus import BonusBatch
from studies.models.constraints import one_of
from studies.models.participant import Participant
from studies.models.study import Study


class ProlificStudy(models.Model):
    """A study on Prolific that HACAL made, or that a superuser linked. No call reaches any other."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="prolific_studies")
    # Empty until Prolific has made the draft.
    prolific_id = models.CharField(max_length=64, blank=True)
    # What to ask for. It is cleared before the call, so that the draft is asked for once.
    draft = models.JSONField(null=True)

    # As Prolific last gave them.
    status = models.CharField(max_length=64, blank=True)
    link = models.TextField(blank=True)
    codes = models.JSONField(default=list)
    currency = models.CharField(max_length=3, blank=True)
    reward_cents = models.PositiveIntegerField(null=True)
    places = models.PositiveIntegerField(null=True)

    synced_at = models.DateTimeField(null=True)
    # Null once the study is closed here and nothing is left to happen there.
    next_sync_at = models.DateTimeField(null=True, default=timezone.now)
    # How many submissions there were when the demographics were fetched.
    demographics_of = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["prolific_id"], condition=~Q(prolific_id=""), name="linked_to_one_study"),
            models.UniqueConstraint(fields=["study"], condition=Q(prolific_id=""), name="one_draft_at_a_time"),
        ]


class Submission(models.Model):
    """A row of Prolific's own list. Anyone can put any id in a link, so calls name only people who are listed here."""

    prolific_study = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="submissions")
    submission_id = models.CharField(max_length=64)
    platform_id = models.CharField(max_length=64)
    status = models.CharField(max_length=64)
    # Null if the person never entered here, or entered with another submission.
    participant = models.OneToOneField(Participant, models.SET_NULL, null=True, related_name="submission")
    # True from when staff ask for its approval until Prolific has taken the request.
    to_approve = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["prolific_study", "submission_id"], name="submission_once")]


class MessageState(models.TextChoices):
    WAITING = "waiting"
    # Stored before the call, and kept if no clear reply comes.
    UNCONFIRMED = "unconfirmed"
    SENT = "sent"


class DebriefMessage(models.Model):
    """The debrief of someone who left before it. The primary key allows one for each person."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="debrief_message")
    text = models.TextField()
    state = models.CharField(max_length=20, choices=MessageState, default=MessageState.WAITING)

    class Meta:
        constraints = [one_of("state", MessageState.values)]


class PayoutState(models.TextChoices):
    PRICING = "pricing", "Asking Prolific for its total"
    PRICED = "priced", "Waiting to be confirmed"
    CONFIRMED = "confirmed", "About to be sent"
    SENDING = "sending", "Sending"
    ACCEPTED = "accepted", "Accepted by Prolific"
    UNKNOWN = "unknown", "Outcome unknown"
    PAID = "paid", "Paid"
    CANCELLED = "cancelled", "Not paid"


UNSENT = [PayoutState.PRICING, PayoutState.PRICED, PayoutState.CONFIRMED]
IN_DOUBT = [PayoutState.SENDING, PayoutState.ACCEPTED, PayoutState.UNKNOWN]


class Payout(models.Model):
    """One payment of a batch of bonuses through the API. `services.prolific.payouts` explains its states."""

    prolific_study = models.ForeignKey(ProlificStudy, models.PROTECT, related_name="payouts")
    batch = models.OneToOneField(BonusBatch, models.PROTECT, null=True, related_name="payout")
    state = models.CharField(max_length=20, choices=PayoutState, default=PayoutState.PRICING, db_index=True)
    people = models.PositiveIntegerField()
    cents = models.PositiveIntegerField()
    note = models.TextField(blank=True)

    # Prolific's id for the payment, its sum of the bonuses, and its total with fees and VAT.
    quote_id = models.CharField(max_length=64, blank=True)
    quoted_cents = models.PositiveIntegerField(null=True)
    total_cents = models.PositiveIntegerField(null=True)
    confirmed_by = models.CharField(max_length=150, blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    # Committed before the call that pays, and never cleared.
    sent_at = models.DateTimeField(null=True)
    # When the worker is next to act, and when it last began a complete look at what Prolific has paid.
    due_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        default_permissions = ()
        permissions = [("pay_bonuses", "Can pay bonuses through Prolific")]
        constraints = [
            one_of("state", PayoutState.values),
            models.CheckConstraint(
                condition=Q(state=PayoutState.CANCELLED, batch=None)
                | ~Q(state=PayoutState.CANCELLED) & Q(batch__isnull=False),
                name="payout_holds_its_bonuses_until_cancelled",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=[PayoutState.PRICED, PayoutState.CONFIRMED, PayoutState.SENDING])
                | Q(quoted_cents__isnull=False, quoted_cents=models.F("cents"), total_cents__isnull=False)
                & ~Q(quote_id=""),
                name="payout_matches_prolifics_sum",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=[PayoutState.CONFIRMED, PayoutState.SENDING]) | ~Q(confirmed_by=""),
                name="payout_is_confirmed_by_a_person",
            ),
            models.CheckConstraint(
                condition=~Q(state__in=UNSENT) | Q(sent_at=None), name="sent_payout_never_waits_again"
            ),
            models.CheckConstraint(
                condition=~Q(state__in=IN_DOUBT) | Q(sent_at__isnull=False), name="sent_payout_has_its_time"
            ),
            models.UniqueConstraint(fields=["quote_id"], condition=~Q(quote_id=""), name="quote_is_used_once"),
            models.UniqueConstraint(
                fields=["state"], condition=Q(state=PayoutState.SENDING), name="one_payout_is_sent_at_a_time"
            ),
        ]

    def __str__(self) -> str:
        return f"payment {self.pk}"
