from django.db import models
from django.db.models import F, Q

from studies.models.constraints import one_of, within
from studies.models.study import Study


def identity_policy() -> dict[str, object]:
    return {"version": 1, "kind": "identity"}


class Arm(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="arms")
    name = models.CharField(max_length=200)
    # A copy of the policy, so that retraining never changes an arm. It is null if the arm's trials were imported.
    policy = models.JSONField(default=identity_policy, null=True)
    weight = models.PositiveSmallIntegerField(default=1, help_text="Arms fill in proportion to their weights.")
    noise = models.FloatField(
        default=0, help_text="A quarter of the advice moves this far one way, a quarter the other. The paper used 0.4."
    )
    explores = models.BooleanField(
        default=False,
        help_text="Re-shape the confidence at random for each person and trial, so that its effect can be estimated.",
    )
    is_baseline = models.BooleanField(default=False, help_text="The arm that the others are compared with.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="arm_name_once"),
            models.UniqueConstraint(fields=["study"], condition=Q(is_baseline=True), name="one_baseline_arm"),
            within("weight", 1, 100),
            within("noise", 0, 1),
        ]

    def __str__(self) -> str:
        return self.name


class StimulusKind(models.TextChoices):
    IMAGE = "image"
    TEXT = "text"
    FIELDS = "fields", "Table of fields"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=StimulusKind)
    question = models.CharField(max_length=300, blank=True)
    # For a text item, the stimulus. For an image, its text alternative.
    text = models.TextField(blank=True)
    # Pairs of a name and a value. It is a list because PostgreSQL reorders the keys of a JSON object.
    fields = models.JSONField(default=list, blank=True)
    image = models.FileField(upload_to="stimuli", blank=True)
    option_0 = models.CharField(max_length=200)
    option_1 = models.CharField(max_length=200)
    label = models.PositiveSmallIntegerField(help_text="The right option: 0 or 1.")
    advice = models.FloatField(null=True, blank=True, help_text="From -1 (sure of option 0) to 1 (sure of option 1).")
    is_practice = models.BooleanField(default=False)
    is_kept_back = models.BooleanField(default=False, help_text="Never shown here, so a validation study can use it.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="item_name_once"),
            models.UniqueConstraint(fields=["study"], condition=Q(is_practice=True), name="one_practice_item"),
            models.CheckConstraint(
                condition=~Q(option_0=F("option_1")),
                name="item_options_differ",
                violation_error_message="The two options must differ.",
            ),
            models.CheckConstraint(
                condition=~Q(is_practice=True, is_kept_back=True),
                name="practice_item_is_shown",
                violation_error_message="The practice item cannot be kept back.",
            ),
            one_of("kind", StimulusKind.values),
            within("label", 0, 1),
            within("advice", -1, 1),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def right_answer(self) -> str:
        return self.option_1 if self.label else self.option_0
