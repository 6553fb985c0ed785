from typing import Self

from django.db import models
from django.db.models import Q

from studies.models.constraints import within
from studies.models.participant import Participant


class TrialQuerySet(models.QuerySet["Trial"]):
    def finished(self) -> Self:
        return self.filter(response_2__isnull=False)


class Trial(models.Model):
    """What one person saw and answered, in the option frame: positive is toward the option with label 1.

    Answers and shown advice are whole hundredths. The row is written with the first answer and completed by the
    second. In a norming study it has no advice and no second answer.
    """

    # The unique constraint's index serves look-ups by participant.
    participant = models.ForeignKey(Participant, models.PROTECT, related_name="trials", db_index=False)
    position = models.IntegerField()
    # Not foreign keys, because an imported trial has no stored item, and its person may have been in several arms.
    task = models.CharField(max_length=200, blank=True)
    arm = models.CharField(max_length=200, blank=True)
    item = models.CharField(max_length=200, blank=True)
    label = models.PositiveSmallIntegerField()
    option_1_on_left = models.BooleanField(null=True)

    response_1 = models.SmallIntegerField()
    advice = models.FloatField(null=True)
    advice_noise = models.FloatField(default=0)
    # The draws that re-shaped the advice, in an exploring arm. See `analysis.policies.exploration`.
    person_draw = models.FloatField(null=True)
    trial_draw = models.FloatField(null=True)
    advice_shown = models.SmallIntegerField(null=True)
    response_2 = models.SmallIntegerField(null=True)

    # Times are by the server's clock. The browser counts the milliseconds from when the step could be answered.
    started_at = models.DateTimeField(null=True)
    response_1_at = models.DateTimeField(null=True)
    response_2_at = models.DateTimeField(null=True)
    response_1_ms = models.PositiveIntegerField(null=True)
    response_2_ms = models.PositiveIntegerField(null=True)

    objects = TrialQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "task", "position"], name="trial_once"),
            models.CheckConstraint(
                condition=Q(response_2=None) | Q(advice__isnull=False, advice_shown__isnull=False),
                name="second_answer_follows_advice",
            ),
            within("label", 0, 1),
            within("response_1", -100, 100),
            within("advice", -1, 1),
            within("advice_shown", -100, 100),
            within("response_2", -100, 100),
        ]
