from typing import Any

from django import forms
from django.forms import fields_for_model

from studies.admin.forms.base import EditForm
from studies.admin.forms.condition import POLICY_FIELDS, ConditionForm
from studies.models import Arm, Study
from studies.models.conditions import Timing
from studies.models.study import BonusRule
from studies.protocol.bonus import rule_in_force
from studies.services.changes import values_of
from studies.services.design.arms import MAX_LEVEL_NAME
from studies.services.design.factors import factors_of
from studies.services.items.item_contents import ItemContents

OWN = ["name", "weight", "is_baseline"]


def offer_final_bonus(form: EditForm, study: Study) -> None:
    """Advice that comes with the question leaves no first answer to score, so the way out is offered on the spot."""
    if rule_in_force(study) == BonusRule.FIRST_ANSWER and study.gives_advice:
        field = forms.BooleanField(
            label="Pay the bonus for the final answer, in every arm",
            required=False,
            help_text="It is now paid for the first answer. With advice beside the question, there is none.",
        )
        form.add_fields({"final_bonus": field})
        form.show_when("final_bonus", timing=[Timing.TOGETHER])


def bonus_changes(form: EditForm) -> dict[str, Any]:
    return {"bonus_rule": BonusRule.SECOND_ANSWER} if form.cleaned_data.get("final_bonus") else {}


def offer_to_stop_exploring(form: EditForm, study: Study, **when: list[str]) -> None:
    """The default design explores, which some choices rule out."""
    if names := ", ".join(study.arms.filter(explores=True).values_list("name", flat=True)):
        help_text = f"This choice rules out exploring, which varies the confidence at random. Arms that do so: {names}."
        field = forms.BooleanField(label="Stop exploring, and keep no items back", required=False, help_text=help_text)
        form.add_fields({"stop_exploring": field})
        form.show_when("stop_exploring", **when)


class ArmForm(ConditionForm):
    def __init__(self, *sent: Any, study: Study, arm: Arm) -> None:
        super().__init__(*sent, study=study, arm=arm, contents=ItemContents.of(study), is_new=not arm.pk)
        self.initial.update(values_of(arm, OWN))
        hints = {"name": "For your data. Participants never see it."}
        self.add_fields(fields_for_model(Arm, OWN, labels={"is_baseline": "This is the baseline"}, help_texts=hints))
        offer_final_bonus(self, study)
        self.factors = {f"level_{n}": factor for n, factor in enumerate(factors_of(study.arms.all()))}
        for name, factor in self.factors.items():
            self.initial[name] = arm.levels.get(factor, "")
            level = forms.CharField(label=f"Level of {factor}", required=False, max_length=MAX_LEVEL_NAME)
            self.add_fields({name: level})
        self.headings = {
            "The arm": [*OWN, *self.factors],
            "When advice comes": ["timing", "wait_seconds", "final_bonus", "withhold", "withhold_at"],
            "How it is shown": ["display", "options_shown", "word_bands", "explained_by"],
            "Changing the confidence": [*POLICY_FIELDS, "noise", "explores"],
            "What people are told": ["advice_source", "states_accuracy", "stated_accuracy", "note", "feedback"],
            "Which advice and items": ["advice_column", "item_group"],
        }

    def settings(self) -> dict[str, Any]:
        settings = super().settings() | {name: value for name, value in self.changes.items() if name in OWN}
        if self.factors.keys() & self.changes.keys():
            settings["levels"] = {
                factor: self.merged[name] for name, factor in self.factors.items() if self.merged[name]
            }
        return settings


class VariationForm(EditForm):
    conditions_vary = forms.ChoiceField(
        label="Conditions vary",
        widget=forms.RadioSelect,
        choices={
            "between": "Between people: each person is in one arm",
            "by_block": "By block: each person meets every arm, one in each block, in a counterbalanced order",
            "by_trial": "By trial: each person meets every arm, mixed within each block",
        },
    )
    between_factors = forms.MultipleChoiceField(
        label="Factors that stay between people",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each person keeps one level of these, and meets every level of the others.",
    )

    def __init__(self, *sent: Any, study: Study) -> None:
        between = list(study.protocol.get("between_factors", []))
        initial = {"conditions_vary": study.protocol.get("conditions_vary", "between"), "between_factors": between}
        super().__init__(*sent, initial=initial)
        self.factors = factors_of(study.arms.all())
        self.set_choices("between_factors", {name: name for name in [*self.factors, *between]})
        self.show_when("between_factors", conditions_vary=["by_block", "by_trial"])
        offer_to_stop_exploring(self, study, conditions_vary=["by_block", "by_trial"])
        if not self.factors and not between:
            del self.fields["between_factors"]

    def clean(self) -> None:
        super().clean()
        if self.factors and set(self.cleaned_data.get("between_factors") or []) >= self.factors.keys():
            self.add_error("between_factors", "Leave a factor to vary within people, or choose Between people.")

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.changes | {name: [] for name in self.switched_off()}
        return {name: value for name, value in settings.items() if name != "stop_exploring"}
