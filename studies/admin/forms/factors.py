"""Factors, in two steps: what each one varies, and then its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import cycle
from typing import Any

from django import forms

from analysis.errors import InputError
from studies.admin.forms.arm import offer_final_bonus
from studies.admin.forms.base import EditForm
from studies.admin.forms.condition import POLICY_FIELDS, ConditionForm, condition_fields
from studies.admin.forms.conditional import ConditionalForm
from studies.models import Arm, Study
from studies.protocol.checks.conflicts import MAX_FACTORS
from studies.services.changes import values_of
from studies.services.design.arms import MAX_LEVEL_NAME
from studies.services.design.factors import Factor, arm_settings, crossed_arms, factors_of
from studies.services.items.item_contents import ItemContents

MAX_LEVELS = 6
SETTINGS_IN_A_FACTOR = 3


@dataclass(frozen=True)
class Aspect:
    label: str
    # Fields of `ConditionForm`, and of `Arm` where those differ.
    fields: list[str]
    stored: Sequence[str] = ()

    def of(self, arm: Arm) -> dict[str, Any]:
        return values_of(arm, self.stored or self.fields)


ASPECTS = {
    "timing": Aspect("When advice comes", ["timing", "wait_seconds"]),
    "withholding": Aspect("When it is withheld", ["withhold", "withhold_at"]),
    "display": Aspect("How confidence is shown", ["display", "word_bands"]),
    "options": Aspect("How many options the advice shows", ["options_shown"]),
    "explanation": Aspect("The explanation", ["explained_by"], ["explanation", "explanation_column"]),
    "policy": Aspect("The policy and noise", [*POLICY_FIELDS, "noise", "explores"], ["policy", "noise", "explores"]),
    "source": Aspect("The stated source", ["advice_source"]),
    "accuracy": Aspect("The stated accuracy", ["states_accuracy", "stated_accuracy"]),
    "note": Aspect("A text that people are told", ["note"]),
    "advice": Aspect("The column of advice", ["advice_column"]),
    "items": Aspect("The group of items", ["item_group"]),
    "feedback": Aspect("Feedback", ["feedback"]),
}


@dataclass(frozen=True)
class Outline:
    """A factor before its levels are set."""

    aspects: list[str]
    levels: int
    name: str = ""
    # If the study has this factor already: by each level's name, an arm that has it.
    examples: dict[str, Arm] = field(default_factory=dict)


def present_factors(arms: Sequence[Arm]) -> list[Outline]:
    outlines = []
    for factor, levels in factors_of(arms).items():
        examples = {level: next(arm for arm in arms if arm.levels.get(factor) == level) for level in levels}
        first, *others = examples.values()
        varied = [key for key, aspect in ASPECTS.items() if any(aspect.of(arm) != aspect.of(first) for arm in others)]
        outlines.append(Outline(varied, len(levels), factor, examples))
    return outlines


class OutlineForm(ConditionalForm):
    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent)
        self.present, suited = present_factors(list(study.arms.all())), condition_fields(study)
        choices = {key: aspect.label for key, aspect in ASPECTS.items() if aspect.fields[0] in suited}
        self.headings = {}
        for n in range(MAX_FACTORS):
            names = [f"varies_{n}_{k}" for k in range(SETTINGS_IN_A_FACTOR)]
            for k, name in enumerate(names):
                label, blank = (
                    ("And with it", "Nothing else") if k else ("It varies", "Choose" if n < 2 else "Not used")
                )
                self.fields[name] = forms.ChoiceField(
                    label=label, choices={"": blank} | choices, required=n < 2 and not k
                )
                self.show_when(" ".join(names[k + 1 :]), **{name: list(choices)})
            self.fields[f"levels_{n}"] = forms.IntegerField(
                label="Levels", min_value=2, max_value=MAX_LEVELS, initial=2, help_text=f"From 2 to {MAX_LEVELS}."
            )
            self.show_when(f"levels_{n}", **{names[0]: list(choices)})
            self.headings[f"Factor {n + 1}"] = [names[0], f"levels_{n}", *names[1:]]
            for present in self.present[n : n + 1]:
                self.initial.update(zip(names, present.aspects, strict=False))
                self.initial[f"levels_{n}"] = present.levels

    def clean(self) -> None:
        super().clean()
        varied = [key for name, key in self.cleaned_data.items() if name.startswith("varies") and key]
        if len(set(varied)) < len(varied):
            raise forms.ValidationError("Each setting can be varied only once.")

    def outlines(self) -> list[Outline]:
        outlines = []
        for n in range(MAX_FACTORS):
            if keys := [key for k in range(SETTINGS_IN_A_FACTOR) if (key := self.cleaned_data[f"varies_{n}_{k}"])]:
                same = next(
                    (each for each in self.present if set(each.aspects) == set(keys)), Outline(keys, 0, keys[0])
                )
                outlines.append(replace(same, aspects=keys, levels=self.cleaned_data[f"levels_{n}"]))
        return outlines


class LevelForm(ConditionForm):
    def __init__(
        self, *sent: Any, study: Study, contents: ItemContents, outline: Outline, place: int, prefix: str
    ) -> None:
        name, arm = [*outline.examples.items(), *[("", Arm())] * MAX_LEVELS][place]
        only = [each for key in outline.aspects for each in ASPECTS[key].fields]
        super().__init__(*sent, study=study, arm=arm, contents=contents, only=only, prefix=prefix, is_new=True)
        # The first level explains the fields for them all.
        for each in self.fields.keys() - {"word_bands"} if place else ():
            self.fields[each].help_text = ""
        self.main = only[0]
        if not name and (choices := [value for value, _ in getattr(self.fields[self.main], "choices", [])]):
            # New levels start out different from each other.
            self.initial[self.main] = self._suggestions(choices, outline)[place]
        self.initial["name"] = name
        hint = {"placeholder": "Empty to name it after its setting"}
        level_name = forms.CharField(required=False, max_length=MAX_LEVEL_NAME, widget=forms.TextInput(hint))
        self.fields = {"name": level_name} | self.fields

    def _suggestions(self, choices: list[str], outline: Outline) -> list[str]:
        used = [getattr(arm, self.main) for arm in outline.examples.values()]
        # The study's own source would be the same as one of the others.
        unused = [value for value in choices if value not in used and (value or self.main != "advice_source")]
        return used + [value for value, _ in zip(cycle(unused or choices), range(MAX_LEVELS), strict=False)]

    def level_name(self, place: int) -> str:
        given = self.cleaned_data
        if given["name"]:
            return str(given["name"])
        if self.main == "states_accuracy":
            return (
                f"{given['stated_accuracy']}%"
                if given["stated_accuracy"]
                else "usual"
                if given[self.main]
                else "unstated"
            )
        usual = {"advice_column": "advice", "item_group": "any", "advice_source": "usual"}.get(self.main, "none")
        value = f"text {place + 1}" if self.main == "note" and given["note"] else given[self.main] or usual
        return str(value).replace("_", " ")[:MAX_LEVEL_NAME]


class LevelsForm(EditForm):
    start = forms.ChoiceField(
        label="Every other setting is",
        choices={"baseline": "As in the present baseline arm", "plain": "As in a new arm"},
    )
    # The arms that this person's page said it would replace.
    replaces = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *sent: Any, study: Study, outlines: list[Outline]) -> None:
        self.present = list(study.arms.all())
        self.baseline = next((arm for arm in self.present if arm.is_baseline and arm.policy), Arm())
        replaces = sha256(repr(arm_settings(self.present)).encode()).hexdigest()
        initial = {"start": "plain" if self.baseline.explores else "baseline", "replaces": replaces}
        super().__init__(*sent, initial=initial, is_new=True)
        contents = ItemContents.of(study)
        self.factors: list[tuple[forms.BoundField, list[LevelForm]]] = []
        for n, outline in enumerate(outlines):
            self.fields[f"factor_{n}"] = forms.CharField(
                label="Name of the factor", initial=outline.name, max_length=MAX_LEVEL_NAME
            )
            levels = [
                LevelForm(*sent, study=study, contents=contents, outline=outline, place=place, prefix=f"f{n}l{place}")
                for place in range(outline.levels)
            ]
            self.factors.append((self[f"factor_{n}"], levels))
        if any("timing" in outline.aspects for outline in outlines):
            offer_final_bonus(self, study)

    def clean(self) -> None:
        if [level for _, levels in self.factors for level in levels if not level.is_valid()]:
            raise forms.ValidationError("Nothing was saved. Please correct the marked fields.")

    def arms(self) -> list[Arm]:
        factors = []
        for bound, levels in self.factors:
            name = self.cleaned_data[bound.name]
            settings = {level.level_name(place): level.settings() for place, level in enumerate(levels)}
            if len(settings) < len(levels):
                raise InputError(f"Two levels of the factor {name!r} would have one name. Give each its own.")
            factors.append(Factor(name, settings))
        return crossed_arms(self.baseline if self.cleaned_data["start"] == "baseline" else Arm(), factors)

    def refuse_unseen_changes(self, arms: list[Arm]) -> None:
        """Their next press goes through, since they have then been told."""
        is_stale = self.cleaned_data["replaces"] != self.initial["replaces"]
        if is_stale and arm_settings(arms) != arm_settings(self.present):
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["replaces"] = self.initial["replaces"]
            names = ", ".join(arm.name for arm in self.present)
            raise InputError(f"Someone changed the arms while you were here. Press again to replace theirs: {names}.")
