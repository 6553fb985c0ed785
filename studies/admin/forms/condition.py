"""The settings of a condition, for an arm or for one level of a factor."""

import re
from collections.abc import Collection
from typing import Any

from django import forms
from django.forms import fields_for_model

from analysis.policies.kinds import LARGEST_PARAMETER, PRESETS, Policy, Sigmoid, Step, parse_policy
from studies.admin.forms.base import EditForm, LimitedFile, LongText, lines, sound_text
from studies.models import Arm, Study
from studies.models.conditions import (
    ADVICE_COLUMN,
    EXPLANATION_COLUMNS,
    Display,
    Explanation,
    Timing,
    Withhold,
    explanation_kind,
)
from studies.protocol.checks.conflicts import MAX_WORD_BANDS
from studies.protocol.conditions.condition import Condition
from studies.protocol.conditions.displays import word_bands
from studies.protocol.wording.language import speaking
from studies.services.changes import values_of
from studies.services.design.factors import CONDITION_FIELDS
from studies.services.items.item_contents import ItemContents

PRESET_NAMES = {
    "identity": "The advice as it is",
    "paper": "The paper's bolder curve",
    "step-0.50": "The AI's side, always 75% sure",
    "step-0.95": "The AI's side, always 97.5% sure",
}
OWN_POLICIES = {
    "sigmoid": "A sigmoid of your own",
    "step": "A step of your own",
    "file": "A policy.json from an analysis",
}
PARAMETERS = {"sigmoid": ["alpha", "beta"], "step": ["level"], "file": ["file"]}
POLICY_FIELDS = ["policy", "alpha", "beta", "level", "file"]
# The fields of `Arm` that the form does not show as they are stored.
CONVERTED = ["policy", "word_bands", "explanation", "explanation_column", "advice_column", "item_group", "note"]
PLAIN = [name for name in CONDITION_FIELDS if name not in CONVERTED]
# An estimate has no confidence to change, and no side to agree on.
NOT_FOR_ESTIMATES = [*POLICY_FIELDS, "noise", "explores", "withhold", "withhold_at", "word_bands"]
ESTIMATE_DISPLAYS = {Display.MARKER.value: "The advice's interval, if it has one", Display.NONE.value: "Not at all"}
ADVISED = [timing for timing in Timing.values if timing != Timing.NEVER]
BAND = re.compile(r"(\d{1,3})\s*%?(?:\s*[:=,]\s*|\s+)(\S.*)")


def offered(names: list[str], current: str, blank: dict[str, str]) -> list[tuple[str, str]]:
    """Choices among what the items have. What is chosen now stays on offer, even if they lack it."""
    lacking = {current: f"{current} (the items lack it)"} if current not in (*names, *blank) else {}
    return list((blank | {name: name for name in names} | lacking).items())


def condition_fields(study: Study) -> list[str]:
    """The names of the form's fields that make sense with the study's answer format."""
    names = [*PLAIN, *POLICY_FIELDS, "word_bands", "explained_by", "advice_column", "item_group", "note"]
    unsuited = {"slider": ["options_shown"], "choice": [], "estimate": ["options_shown", *NOT_FOR_ESTIMATES]}
    return [name for name in names if name not in unsuited[study.answer_format]]


class ConditionForm(EditForm):
    policy = forms.ChoiceField(label="Policy", help_text="It re-shapes the confidence before that is shown.")
    alpha = forms.FloatField(min_value=0, max_value=LARGEST_PARAMETER, help_text="Above 1 is bolder, below 1 softer.")
    beta = forms.FloatField(min_value=0, max_value=LARGEST_PARAMETER, help_text="Above 0 lifts even the least sure.")
    level = forms.FloatField(min_value=0.01, max_value=1, help_text="From 0.01 (barely sure) to 1 (certain).")
    file = LimitedFile(label="Policy file", limit=1_000_000, accept=".json")
    word_bands = LongText(
        label="The words",
        rows=5,
        help_text=f"A line for each band, up to {MAX_WORD_BANDS}: the percentage where it begins, then its words.",
    )
    note = LongText(
        label="Also tell people",
        rows=3,
        max_length=Arm._meta.get_field("note").max_length,
        validators=[sound_text],
        help_text="Any text, for this condition alone. It follows the description of the advice.",
    )

    def __init__(
        self, *sent: Any, study: Study, arm: Arm, contents: ItemContents, only: Collection[str] = (), **options: Any
    ) -> None:
        initial = values_of(arm, [*PLAIN, "explained_by", "advice_column", "item_group", "note"])
        with speaking(study.language):
            self.usual_bands = [list(band) for band in word_bands(Condition(""))]
        initial["word_bands"] = "\n".join(f"{start} {words}" for start, words in arm.word_bands or self.usual_bands)
        super().__init__(*sent, initial=initial, **options)
        self._add_plain(study)
        self._add_from_items(arm, contents)
        self._offer_policies(arm)
        wanted = condition_fields(study)
        self.fields = {name: self.fields[name] for name in only or wanted if name in wanted}

        self.show_when("wait_seconds", timing=[Timing.AFTER_WAIT])
        self.show_when("withhold display explained_by advice_column advice_source states_accuracy", timing=ADVISED)
        self.show_when("options_shown", timing=ADVISED)
        self.show_when("withhold_at", withhold=[Withhold.UNSURE, Withhold.SURE])
        self.show_when("word_bands", display=[Display.WORDS])
        self.show_when("policy noise explores", display=[each for each in Display.values if each != Display.NONE])
        self.show_when("stated_accuracy", states_accuracy=[True])
        for choice, names in PARAMETERS.items():
            self.show_when(" ".join(names), policy=[choice])

    def _add_plain(self, study: Study) -> None:
        labels = {"explores": "This arm explores", "wait_seconds": "The wait, in seconds"}
        hints = {"stated_accuracy": f"Empty for the study's, {study.stated_accuracy}%.", "advice_source": ""}
        hints["feedback"] = "Whether people learn the right answers. A block can have its own."
        self.add_fields(fields_for_model(Arm, PLAIN, labels=labels, help_texts=hints))
        sources = dict(self.fields["advice_source"].choices)  # type: ignore[attr-defined]
        self.set_choices("advice_source", sources | {"": f"The study's: {study.get_advice_source_display()}"})
        if study.answer_format == "estimate":
            self.set_choices("display", ESTIMATE_DISPLAYS)

    def _add_from_items(self, arm: Arm, contents: ItemContents) -> None:
        explanations = {"": "None"}
        for column in dict.fromkeys(
            filter(None, [*contents.explanations, *EXPLANATION_COLUMNS.values(), arm.explained_by])
        ):
            lacking = "" if column in contents.explanations else ", which the items lack"
            explanations[column] = f"{Explanation(explanation_kind(column)).label} (column {column}{lacking})"
        fields = {
            "explained_by": ("Explanation", list(explanations.items()), "It comes with the advice."),
            "advice_column": (
                "Advice from the column",
                offered(contents.advice[1:], arm.advice_column, {"": ADVICE_COLUMN}),
                "For other advice, give the items table a column such as advice_expert.",
            ),
            "item_group": (
                "Group of items",
                offered(contents.groups, arm.item_group, {"": "Any item"}),
                "Groups come from the column called group in the items table.",
            ),
        }
        for name, (label, choices, hint) in fields.items():
            self.add_fields({name: forms.ChoiceField(label=label, choices=choices, help_text=hint, required=False)})

    def _offer_policies(self, arm: Arm) -> None:
        choices = PRESET_NAMES | OWN_POLICIES
        self.stored_policy = current = parse_policy(arm.policy) if arm.policy else PRESETS["identity"]
        self.initial["policy"] = next((name for name, preset in PRESETS.items() if preset == current), "current")
        if self.initial["policy"] == "current":
            choices = {"current": f"As now: {current.describe()}"} | choices
        self.set_choices("policy", choices)
        for name in POLICY_FIELDS[1:]:
            self.fields[name].error_messages["required"] = "The policy that you chose needs this."
        self.fields["file"].show_hidden_initial = False

    def clean_word_bands(self) -> str:
        for line in lines(self.cleaned_data["word_bands"]):
            if not BAND.fullmatch(line):
                raise forms.ValidationError(f"Begin each line with a whole percentage, as in 70 fairly sure: {line}")
        return str(self.cleaned_data["word_bands"])

    def settings(self) -> dict[str, Any]:
        """The fields of `Arm` to store. What has stopped applying returns to its default."""
        given = self.changes
        settings = {name: given[name] for name in [*PLAIN, "advice_column", "item_group", "note"] if name in given}
        if "policy" in given:
            settings["policy"] = self._policy().as_dict()
        if "word_bands" in given:
            bands = _bands(given["word_bands"])
            settings["word_bands"] = [] if bands == self.usual_bands else bands
        if "explained_by" in given:
            column = given["explained_by"]
            settings["explanation"] = explanation_kind(column)
            settings["explanation_column"] = "" if column in EXPLANATION_COLUMNS.values() else column
        for name in self.switched_off():
            stored = ["explanation", "explanation_column"] if name == "explained_by" else [name]
            settings |= values_of(Arm(), set(stored) & set(CONDITION_FIELDS))
        return settings

    def _policy(self) -> Policy:
        given = self.cleaned_data
        match given["policy"]:
            case "sigmoid":
                return Sigmoid(alpha=given["alpha"], beta=given["beta"])
            case "step":
                return Step(level=given["level"])
            case "file":
                given["file"].seek(0)
                return parse_policy(given["file"].read())
        return PRESETS.get(given["policy"], self.stored_policy)


def _bands(text: str) -> list[list[Any]]:
    return sorted([int(band[1]), band[2]] for band in filter(None, map(BAND.fullmatch, lines(text))))
