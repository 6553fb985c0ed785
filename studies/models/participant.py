import secrets
from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import ExpressionWrapper, Q
from django.db.models.functions import Cast
from django.utils import timezone

from studies.models.constraints import one_of, within
from studies.models.design import Arm
from studies.models.study import Study

# Every protocol begins with the consent form.
FIRST_PAGE = "consent"


def private_token() -> str:
    return secrets.token_urlsafe(24)


def pseudonym() -> str:
    return f"p-{secrets.token_hex(8)}"


class State(models.TextChoices):
    ACTIVE = "active"
    COMPLETED = "completed"
    DECLINED = "declined", "Declined consent"
    FAILED_CHECK = "failed_check", "Failed the check"
    TURNED_AWAY = "turned_away", "Turned away"
    WITHDRAWN = "withdrawn"


# A bonus is stored with the last trial, so it marks those who have done the work but not yet left the last page.
DID_THE_TRIALS = Q(state=State.COMPLETED) | Q(state=State.ACTIVE, bonus__isnull=False)
# Someone who withdrew after the trials has finished too, and is still owed their pay.
EVER_FINISHED = DID_THE_TRIALS | Q(finished_at__isnull=False)
# Imported people consented elsewhere, so they have no time of consent.
GAVE_CONSENT = Q(consented_at__isnull=False) | Q(arm__isnull=False) | Q(state=State.COMPLETED) | Q(is_imported=True)


class ParticipantQuerySet(models.QuerySet["Participant"]):
    """Who counts for what. Nothing else should test these columns for that."""

    def counted(self) -> Self:
        """Everyone but previews and test runs."""
        return self.filter(is_preview=False)

    def consenting(self) -> Self:
        """Those who count, and have neither withdrawn here nor revoked their consent on Prolific."""
        return self.counted().filter(consent_revoked=False).exclude(state=State.WITHDRAWN)

    def analysed(self) -> Self:
        """Those whom staff have not excluded. `screening.exclusions.analysed_people` applies a plan's rules too."""
        return self.consenting().filter(exclusion_reason="")

    def finishers(self) -> Self:
        """Those who completed, and those who did all the trials and then fell silent on the closing pages."""
        # On SQLite, Django multiplies a duration only by a plain integer field.
        minutes = Cast("study__idle_minutes", models.IntegerField())
        silence = ExpressionWrapper(minutes * timedelta(minutes=1), models.DurationField())
        idle = Q(last_seen_at__lt=timezone.now() - silence)
        return self.counted().filter(DID_THE_TRIALS, Q(state=State.COMPLETED) | idle)


class Participant(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="participants")
    # True for a run that never counts: a preview, a bot in a real study, or a person in a simulated one.
    is_preview = models.BooleanField(default=False)
    is_imported = models.BooleanField(default=False)
    token = models.CharField(max_length=64, unique=True, default=private_token, editable=False)
    pseudonym = models.CharField(max_length=32, unique=True, default=pseudonym, editable=False)

    # The recruiter's id for the person, or the person's name in an imported file. Treat either as identifying.
    platform_id = models.CharField(max_length=200, blank=True, db_index=True)
    platform_study_id = models.CharField(max_length=64, blank=True)
    submission_id = models.CharField(max_length=64, blank=True)
    platform_status = models.CharField(max_length=64, blank=True)
    consent_revoked = models.BooleanField(default=False)
    # Whether Prolific has listed the person, in an export or by its API. Null until it is read after they enter.
    in_export = models.BooleanField(null=True, editable=False)
    # True if the row came from a backup with no bonus on a list. It may have been paid since the backup was made.
    is_restored = models.BooleanField(default=False, editable=False)

    state = models.CharField(max_length=20, choices=State, default=State.ACTIVE)
    # The cursor: the name of a page in the study's protocol, and a step within that page, counted from 0.
    page = models.CharField(max_length=30, default=FIRST_PAGE)
    page_step = models.PositiveIntegerField(default=0, editable=False)
    # Rises with every accepted answer, so that a stale tab or a replayed request changes nothing.
    step = models.PositiveIntegerField(default=0)
    check_attempts = models.PositiveSmallIntegerField(default=0)
    arm = models.ForeignKey(Arm, models.PROTECT, null=True, blank=True, related_name="participants")
    # Drawn with the arm, and 0 until then. Everything random in the person's trials follows from it.
    seed = models.BigIntegerField(default=0, editable=False)
    # Which hand of the study's deck of items the person was dealt. If null, their items follow from the seed alone.
    hand = models.PositiveIntegerField(null=True, editable=False)
    # `Design.key` when the run began. A preview has to start again if the key changes.
    design_key = models.CharField(max_length=32, blank=True, editable=False)
    # The first practice answer, kept only until the second is given.
    practice_answer = models.FloatField(null=True, editable=False)
    practice_confidence = models.FloatField(null=True, editable=False)
    # Finished trials, training aside. Trials are never edited, so this is a cheap way to tell that data has changed.
    trials_done = models.PositiveIntegerField(default=0)
    # For the debrief of an arm whose advice can change sides: the percentage of the shown advice that was right.
    shown_accuracy = models.PositiveSmallIntegerField(null=True, editable=False)
    # Attention checks are only counted, so that they never enter the data.
    attention_checks = models.PositiveSmallIntegerField(default=0, editable=False)
    attention_failed = models.PositiveSmallIntegerField(default=0, editable=False)
    exclusion_reason = models.CharField(max_length=300, blank=True)

    entered_at = models.DateTimeField(default=timezone.now)
    consented_at = models.DateTimeField(null=True, blank=True)
    last_seen_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "platform_id"],
                condition=Q(is_preview=False) & ~Q(platform_id=""),
                name="one_run_per_person",
            ),
            one_of("state", State.values),
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Demographics(models.Model):
    """What the behaviour model may know about a person (the paper's Table 5). Null is "not given"."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True)
    ai_belief = models.FloatField(null=True, blank=True)
    age = models.FloatField(null=True, blank=True)
    sex = models.CharField(max_length=6, null=True, blank=True)  # noqa: DJ001
    programming = models.CharField(max_length=3, null=True, blank=True)  # noqa: DJ001
    socioeconomic_status = models.FloatField(null=True, blank=True)
    ai_presence = models.FloatField(null=True, blank=True)
    education = models.FloatField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "demographics"
        constraints = [
            within("ai_belief", -1, 1),
            within("age", 0, 120),
            one_of("sex", ["male", "female"]),
            one_of("programming", ["yes", "no"]),
            within("socioeconomic_status", 1, 10),
            within("ai_presence", 0, 1),
            within("education", 1, 8),
        ]


class Feedback(models.Model):
    """The closing questions that no model uses."""

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True)
    perceived_accuracy = models.FloatField(null=True, blank=True)
    helpfulness = models.FloatField(null=True, blank=True)
    trust = models.FloatField(null=True, blank=True)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [within("perceived_accuracy", 0, 1), within("helpfulness", 0, 1), within("trust", 0, 1)]
