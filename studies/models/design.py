from typing import Any

from django.db import models
from django.db.models import F, Q

from studies.models.conditions import (
    ADVICE_COLUMN,
    EXPLANATION_COLUMNS,
    AdviceSource,
    Display,
    Explanation,
    FeedbackTiming,
    Timing,
    Withhold,
)
from studies.models.constraints import one_of, within
from studies.models.study import Study

MAX_OPTIONS = 20
# A key of `Item.extra`.
GENERATED_MARK = "hacal_generated"
IS_GENERATED = Q(extra__has_key=GENERATED_MARK)
STATED_SOURCES = [choice for choice in AdviceSource.choices if choice[0] != AdviceSource.NONE]


def identity_policy() -> dict[str, object]:
    return {"version": 1, "kind": "identity"}


class Arm(models.Model):
    """A condition of the study. `studies.protocol.checks.conflicts` says which settings cannot go together."""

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
    # The arm's level of each factor, by the factor's name.
    levels = models.JSONField(default=dict, blank=True)

    timing = models.CharField("When advice comes", max_length=20, choices=Timing, default=Timing.AFTER)
    wait_seconds = models.PositiveSmallIntegerField(default=10, help_text="The server enforces the wait.")
    withhold = models.CharField("Withhold the advice", max_length=20, choices=Withhold, default=Withhold.NONE)
    withhold_at = models.PositiveSmallIntegerField(
        "Threshold (%)", default=70, help_text="The AI's own confidence in its pick, before any policy."
    )
    display = models.CharField("How confidence is shown", max_length=20, choices=Display, default=Display.MARKER)
    # Pairs of the percentage where a band begins and its words, in rising order. Empty for the usual bands.
    word_bands = models.JSONField(default=list, blank=True)
    options_shown = models.PositiveSmallIntegerField(
        default=1, help_text="How many of the AI's likeliest options are shown, where it gives a probability for each."
    )
    explanation = models.CharField(max_length=20, choices=Explanation, default=Explanation.NONE)
    explanation_column = models.CharField(max_length=100, blank=True, help_text="Empty for the usual column.")
    advice_source = models.CharField(
        "Stated source", max_length=20, choices=STATED_SOURCES, blank=True, help_text="Empty for the study's."
    )
    states_accuracy = models.BooleanField("Tell people how accurate the advice is", default=True)
    stated_accuracy = models.PositiveSmallIntegerField(
        "Stated accuracy (%)", null=True, blank=True, help_text="Empty for the study's."
    )
    note = models.TextField("Also tell people", max_length=5000, blank=True, help_text="Markdown, for this arm alone.")
    advice_column = models.CharField(max_length=100, blank=True, help_text="Empty for the column called advice.")
    item_group = models.CharField(max_length=100, blank=True, help_text="Empty for any item.")
    feedback = models.CharField(max_length=20, choices=FeedbackTiming, default=FeedbackTiming.NONE)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="arm_name_once"),
            models.UniqueConstraint(fields=["study"], condition=Q(is_baseline=True), name="one_baseline_arm"),
            within("weight", 1, 100),
            within("noise", 0, 1),
            one_of("timing", Timing.values),
            one_of("withhold", Withhold.values),
            one_of("display", Display.values),
            one_of("explanation", Explanation.values),
            one_of("advice_source", ["", *dict(STATED_SOURCES)]),
            one_of("feedback", FeedbackTiming.values),
            within("wait_seconds", 1, 120),
            within("withhold_at", 1, 100),
            within("options_shown", 1, MAX_OPTIONS),
            within("stated_accuracy", 1, 100),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def explained_by(self) -> str:
        """The items' column that holds the arm's explanations, if it shows any."""
        usual = EXPLANATION_COLUMNS.get(self.explanation, "")
        return usual and (self.explanation_column or usual)


class StimulusKind(models.TextChoices):
    IMAGE = "image"
    TEXT = "text"
    FIELDS = "fields", "Table of fields"


class ItemRole(models.TextChoices):
    TEST = "test", "A trial"
    PRACTICE = "practice", "The practice question"
    TRAINING = "training", "For training blocks"
    ATTENTION = "attention", "An attention check"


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
    # The slider's two ends. They are empty in the other answer formats.
    option_0 = models.CharField(max_length=200, blank=True)
    option_1 = models.CharField(max_length=200, blank=True)
    # The options of a choice.
    options = models.JSONField(default=list, blank=True)
    label = models.PositiveSmallIntegerField(null=True, blank=True, help_text="The right option, counted from 0.")
    truth = models.FloatField(null=True, blank=True, help_text="The right answer to an estimate.")
    advice = models.FloatField(null=True, blank=True, help_text="From -1 (sure of option 0) to 1 (sure of option 1).")
    # By column, in the form that `advice_in` describes. It holds every column but the slider's own `advice`.
    other_advice = models.JSONField(default=dict, blank=True)
    # By column: a text; a list of spans of `text`; pairs of a field's name and its importance, from -1 to 1 and
    # positive toward option 1, the advised choice or a higher estimate; or the name of a stored image.
    explanations = models.JSONField(default=dict, blank=True)
    # The other columns of the items table, as text.
    extra = models.JSONField(default=dict, blank=True)
    role = models.CharField(max_length=20, choices=ItemRole, default=ItemRole.TEST)
    group = models.CharField(max_length=100, blank=True, help_text="A block or an arm can be given one group's items.")
    is_kept_back = models.BooleanField(default=False, help_text="Never shown here, so a validation study can use it.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="item_name_once"),
            models.UniqueConstraint(fields=["study"], condition=Q(role="practice"), name="one_practice_item"),
            models.CheckConstraint(
                condition=~Q(option_0=F("option_1")) | Q(option_0=""),
                name="item_options_differ",
                violation_error_message="The two options must differ.",
            ),
            models.CheckConstraint(
                condition=Q(role="test") | Q(is_kept_back=False),
                name="only_test_items_are_kept_back",
                violation_error_message="A practice, training or attention item cannot be kept back.",
            ),
            models.CheckConstraint(
                condition=(Q(label__in=[0, 1], label__isnull=False, truth=None) & ~Q(option_0="") & ~Q(option_1=""))
                | Q(option_0="", option_1="", label__isnull=False, truth=None)
                | Q(option_0="", option_1="", label=None, truth__isnull=False),
                name="item_has_one_right_answer",
                violation_error_message="An item needs its options and the right one, or else a true value.",
            ),
            one_of("role", ItemRole.values),
            one_of("kind", StimulusKind.values),
            within("label", 0, MAX_OPTIONS - 1),
            within("advice", -1, 1),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_practice(self) -> bool:
        return self.role == ItemRole.PRACTICE

    @property
    def is_generated(self) -> bool:
        """Made up by HACAL, so that a starting design can be previewed."""
        return GENERATED_MARK in self.extra

    @property
    def choices(self) -> list[str]:
        """The options of a choice or the ends of the slider, in the order that `label` counts them."""
        return self.options or [option for option in (self.option_0, self.option_1) if option]

    @property
    def right_answer(self) -> str:
        return f"{self.truth:.15g}" if self.label is None else self.choices[self.label]

    def advice_in(self, column: str) -> Any:
        """The advice in a column, or in the main one if none is named. None if the item has none there.

        For the slider it is a number like `advice`. For a choice it is {"option": its place, "confidence": the
        probability that it is right, "probabilities": one for each option}. For an estimate it is {"estimate", "low",
        "high"}. Only the first key of each is required.
        """
        column = column or ADVICE_COLUMN
        return self.other_advice.get(column, self.advice if column == ADVICE_COLUMN else None)
