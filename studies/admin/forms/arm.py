from typing import Any

from django import forms
from django.forms import fields_for_model

from analysis.policies.kinds import LARGEST_PARAMETER, PRESETS, Policy, Sigmoid, Step, parse_policy
from studies.admin.forms.base import EditForm, LimitedFile
from studies.models import Arm
from studies.services.changes import values_of
from studies.services.design.study_settings import ARM_FIELDS

PRESET_NAMES = {
    "identity": "The advice as it is",
    "paper": "The paper's bolder curve",
    "step-0.50": "The AI's side, always 75% sure",
    "step-0.95": "The AI's side, always 97.5% sure",
}
OWN = {"sigmoid": "A sigmoid of your own", "step": "A step of your own", "file": "A policy.json from an analysis"}
NEEDS = {"sigmoid": ["alpha", "beta"], "step": ["level"], "file": ["file"]}
PLAIN = [name for name in ARM_FIELDS if name != "policy"]


class ArmForm(EditForm):
    policy = forms.ChoiceField(label="How the advice is shown", widget=forms.RadioSelect)
    alpha = forms.FloatField(min_value=0, max_value=LARGEST_PARAMETER, help_text="Above 1 is bolder, below 1 softer.")
    beta = forms.FloatField(min_value=0, max_value=LARGEST_PARAMETER, help_text="Above 0 lifts even the least sure.")
    level = forms.FloatField(min_value=0.01, max_value=1, help_text="From 0.01 (barely sure) to 1 (certain).")
    file = LimitedFile(label="Policy file", limit=1_000_000, accept=".json")

    def __init__(self, *sent: Any, arm: Arm) -> None:
        super().__init__(*sent, initial=values_of(arm, PLAIN))
        self.add_fields(
            fields_for_model(
                Arm, PLAIN, labels={"explores": "This arm explores", "is_baseline": "This is the baseline"}
            )
        )
        self.order_fields(PLAIN)
        choices = PRESET_NAMES | OWN
        current = parse_policy(arm.policy) if arm.policy else PRESETS["identity"]
        self.initial["policy"] = next((name for name, preset in PRESETS.items() if preset == current), "current")
        if self.initial["policy"] == "current":
            choices = {"current": f"As now: {current.describe()}"} | choices
        self.fields["policy"].choices = list(choices.items())  # type: ignore[attr-defined]
        for choice, names in NEEDS.items():
            for name in names:
                self.fields[name].required = False
                self.fields[name].widget.attrs["data-when"] = f"policy={choice}"
        self.fields["file"].show_hidden_initial = False

    def clean(self) -> None:
        # The other policies' fields are hidden, so a fault in one could be neither seen nor mended.
        for choice, names in NEEDS.items():
            for name in names if choice != self.cleaned_data.get("policy") else []:
                self.errors.pop(name, None)
                self.cleaned_data[name] = None
        for name in NEEDS.get(self.cleaned_data.get("policy", ""), []):
            if name not in self.errors and self.cleaned_data[name] is None:
                self.add_error(name, "The policy that you chose needs this.")

    def values(self, *, changed_only: bool) -> dict[str, Any]:
        given = self.changes if changed_only else self.cleaned_data
        values = {name: given[name] for name in PLAIN if name in given}
        return values | {"policy": self._policy()} if given.get("policy", "current") != "current" else values

    def _policy(self) -> Policy:
        given = self.cleaned_data
        match given["policy"]:
            case "sigmoid":
                return Sigmoid(alpha=given["alpha"], beta=given["beta"])
            case "step":
                return Step(level=given["level"])
            case "file":
                return parse_policy(given["file"].read())
        return PRESETS[given["policy"]]
