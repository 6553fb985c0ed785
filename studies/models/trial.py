# Null means that a column does not apply, for text as for numbers.
# ruff: noqa: DJ001
from typing import Self

from django.db import models
from django.db.models import Q

from studies.models.constraints import within
from studies.models.participant import Participant

HAS_FIRST_ANSWER = Q(response_1__isnull=False) | Q(choice_1__isnull=False) | Q(estimate_1__isnull=False)
HAS_FINAL_ANSWER = Q(response_2__isnull=False) | Q(choice_2__isnull=False) | Q(estimate_2__isnull=False)


class TrialQuerySet(models.QuerySet["Trial"]):
    def scored(self) -> Self:
        """Training counts toward no analysis or bonus."""
        return self.filter(is_training=False)

    def finished(self) -> Self:
        return self.scored().filter(HAS_FINAL_ANSWER)


class Trial(models.Model):
    """What one person saw and answered. Each answer format has its own columns, and the others' are null.

    The row is written with the first answer and completed by the final one, which is always numbered 2. Where there
    is only one answer, it is the final one, except in a norming study, which stores it as the first.
    """

    # The unique constraint's index serves look-ups by participant.
    participant = models.ForeignKey(Participant, models.PROTECT, related_name="trials", db_index=False)
    position = models.IntegerField()
    # Not foreign keys, because an imported trial has no stored item, and its person may have been in several arms.
    task = models.CharField(max_length=200, blank=True)
    arm = models.CharField(max_length=200, blank=True)
    item = models.CharField(max_length=200, blank=True)
    block = models.CharField(max_length=30, null=True)
    is_training = models.BooleanField(db_default=False)
    # Other columns of an imported file, as text.
    extra = models.JSONField(null=True)

    timing = models.CharField(max_length=20, null=True)
    # Null unless the advice came on request.
    advice_requested = models.BooleanField(null=True)
    # What was on the screen: the display, the advice in its words, and the items' column that explained it.
    # All three are null where no advice was shown, and for imported trials.
    display = models.CharField(max_length=20, null=True)
    advice_text = models.TextField(null=True)
    explanation = models.CharField(max_length=100, null=True)
    advice_noise = models.FloatField(default=0)
    # The draws that re-shaped the advice, in an exploring arm. See `analysis.policies.exploration`.
    person_draw = models.FloatField(null=True)
    trial_draw = models.FloatField(null=True)

    # The slider, in the option frame: positive is toward label 1. Answers and shown advice are whole hundredths.
    label = models.PositiveSmallIntegerField(null=True)
    option_1_on_left = models.BooleanField(null=True)
    response_1 = models.SmallIntegerField(null=True)
    advice = models.FloatField(null=True)
    advice_shown = models.SmallIntegerField(null=True)
    response_2 = models.SmallIntegerField(null=True)

    # For choices and estimates. On the slider, `advice_shown` says so.
    advice_seen = models.BooleanField(null=True)

    # A choice, by the option's text. Confidence runs from 0, a guess, to 1, certainty.
    options = models.PositiveSmallIntegerField(null=True)
    # The options' places in the item's own list, as they stood on the screen, such as "2 0 1".
    option_order = models.CharField(max_length=60, null=True)
    right_choice = models.CharField(max_length=200, null=True)
    choice_1 = models.CharField(max_length=200, null=True)
    confidence_1 = models.FloatField(null=True)
    advice_choice = models.CharField(max_length=200, null=True)
    advice_confidence = models.FloatField(null=True)
    # Noise or a policy can move advice between two options to the other one.
    advice_choice_shown = models.CharField(max_length=200, null=True)
    advice_confidence_shown = models.FloatField(null=True)
    choice_2 = models.CharField(max_length=200, null=True)
    confidence_2 = models.FloatField(null=True)

    # An estimate.
    truth = models.FloatField(null=True)
    estimate_1 = models.FloatField(null=True)
    advice_estimate = models.FloatField(null=True)
    advice_low = models.FloatField(null=True)
    advice_high = models.FloatField(null=True)
    estimate_2 = models.FloatField(null=True)

    # Times are by the server's clock. The browser counts the milliseconds from when the step could be answered.
    started_at = models.DateTimeField(null=True)
    response_1_at = models.DateTimeField(null=True)
    response_2_at = models.DateTimeField(null=True)
    response_1_ms = models.PositiveIntegerField(null=True)
    response_2_ms = models.PositiveIntegerField(null=True)

    # What the survey's script noticed, over all the trial's answers. Null where it recorded none.
    away_ms = models.IntegerField(null=True)
    copies = models.IntegerField(null=True)
    answers_without_input = models.IntegerField(null=True)

    objects = TrialQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "task", "position"], name="trial_once"),
            models.CheckConstraint(condition=HAS_FIRST_ANSWER | HAS_FINAL_ANSWER, name="trial_has_an_answer"),
            models.CheckConstraint(
                condition=Q(label__isnull=False) | Q(right_choice__isnull=False) | Q(truth__isnull=False),
                name="trial_has_a_right_answer",
            ),
            models.CheckConstraint(
                condition=Q(advice_shown=None) | Q(advice__isnull=False), name="shown_advice_has_its_source"
            ),
            within("label", 0, 1),
            within("response_1", -100, 100),
            within("advice", -1, 1),
            within("advice_shown", -100, 100),
            within("response_2", -100, 100),
            within("confidence_1", 0, 1),
            within("confidence_2", 0, 1),
        ]
