from typing import Any

from django import forms

from studies.admin.forms.arm import offer_to_stop_exploring
from studies.admin.forms.base import EditForm, Lines, lines, number_field, tidy
from studies.models import Study
from studies.models.design import MAX_OPTIONS
from studies.protocol.formats.settings import MAX_CONFIDENCE_STEPS, ChoiceSettings, EstimateSettings
from studies.protocol.spec import parse_protocol

SETTINGS = {"choice": list(ChoiceSettings.model_fields), "estimate": list(EstimateSettings.model_fields)}


class AnswerFormatForm(EditForm):
    answer_format = forms.ChoiceField(
        label="People answer with",
        widget=forms.RadioSelect,
        choices={
            "slider": "A slider between two options, which also says how sure they are",
            "choice": f"A choice among 2 to {MAX_OPTIONS} options, as buttons",
            "estimate": "An estimate: a number",
        },
        help_text="HACAL fits a policy only for the slider, or for a choice between two options with confidence.",
    )
    confidence = forms.ChoiceField(
        label="Then ask how sure they are",
        choices={"slider": "On a slider", "steps": "In a few labelled steps", "none": "Do not ask"},
    )
    steps = Lines(
        label="The steps",
        most=MAX_CONFIDENCE_STEPS,
        help_text=f"From 2 to {MAX_CONFIDENCE_STEPS}, a line each, from a guess to certainty. Empty for the usual.",
    )
    shuffle = forms.BooleanField(label="Put the options in a random order", required=False)
    unit = forms.CharField(required=False, max_length=200, help_text="Such as kg, or thousand dollars.")
    input = forms.ChoiceField(label="The number is", choices={"typed": "Typed", "slider": "Chosen on a slider"})
    low = number_field("Lowest answer")
    high = number_field("Highest answer")
    decimals = forms.IntegerField(label="Decimal places", min_value=0, max_value=6)
    tolerance = number_field(
        "Error that earns no bonus",
        required=False,
        help_text="An answer this far from the truth scores nothing. Empty for a quarter of the range.",
    )

    headings = {
        "The answer format": ["answer_format", "stop_exploring"],
        "The choice": ["confidence", "steps", "shuffle"],
        "The estimate": ["unit", "input", "low", "high", "decimals", "tolerance"],
    }

    def __init__(self, *sent: Any, study: Study) -> None:
        plan = parse_protocol(study.protocol)
        initial = plan.choice.model_dump() | {name: tidy(value) for name, value in plan.estimate}
        super().__init__(
            *sent, initial=initial | {"answer_format": plan.answer_format, "steps": "\n".join(plan.choice.steps)}
        )
        for answer_format, names in SETTINGS.items():
            self.show_when(" ".join(names), answer_format=[answer_format])
        self.show_when("steps", confidence=["steps"])
        offer_to_stop_exploring(self, study, answer_format=["estimate"])

    def clean_tolerance(self) -> float | None:
        if (tolerance := self.cleaned_data["tolerance"]) is not None and tolerance <= 0:
            raise forms.ValidationError("Give a number above 0, or leave this empty.")
        return tolerance

    def apply_to(self, protocol: dict[str, Any]) -> None:
        for name, value in self.changes.items():
            if name == "answer_format":
                protocol[name] = value
            for key in (key for key, names in SETTINGS.items() if name in names):
                protocol.setdefault(key, {})[name] = lines(value) if name == "steps" else value
