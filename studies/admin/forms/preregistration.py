from typing import Any, cast

from django import forms
from django.utils.text import capfirst

from studies.admin.forms.base import EditForm, LongText
from studies.admin.forms.study import study_fields
from studies.models import Registration, Study
from studies.models.study import Outcome
from studies.protocol.analysis_plan import LONGEST_STATEMENT, MOST_FAILED_CHECKS, ArmContrast, Contrast, parse_plan
from studies.services.changes import values_of
from studies.services.preregistration.contrasts import Contrasts, in_words
from studies.services.preregistration.exclusion_rules import RULES, count_attention_checks, possible_rules

STATEMENTS = {
    "hypotheses": ("Hypotheses", "What you expect, and in which direction."),
    "population": ("Who takes part", "Any screening, such as country, language or experience."),
    "size_reasons": (
        "Your reasons for the size",
        "Why the smallest effect of interest is that, or what else limits it.",
    ),
    "other": ("Further plans", "Other analyses, ethics approval, or anything else that you want on record."),
}
OF_THE_STUDY = ("primary_outcome", "primary_scope", "places")


def checkboxes(label: str, choices: dict[str, str], help_text: str = "") -> forms.Field:
    return forms.MultipleChoiceField(
        label=label, choices=choices, help_text=help_text, required=False, widget=forms.CheckboxSelectMultiple
    )


class PlanForm(EditForm):
    headings = {
        "What only you can say": list(STATEMENTS),
        "The primary test": ["primary_outcome", "primary_scope", "contrasts", "new_arms", "new_against"],
        "Exclusions": ["exclude", "failed_checks"],
        "Size": ["places"],
    }

    def __init__(self, *sent: Any, study: Study, offers_contrasts: bool) -> None:
        plan, self.design = parse_plan(study.analysis_plan), Contrasts(study)
        initial = values_of(study, OF_THE_STUDY) | plan.model_dump(mode="json", exclude={"contrasts", "size"})
        super().__init__(*sent, initial=initial | {"primary_outcome": self.design.outcome})
        for name, (label, help_text) in STATEMENTS.items():
            self.add_fields({name: LongText(label=label, help_text=help_text, rows=3, max_length=LONGEST_STATEMENT)})
        self.add_fields(study_fields(*OF_THE_STUDY if study.gives_advice else ["places"]))
        self.fields["places"].label = "People who are to finish"
        self.fields["places"].help_text = "In all arms together, before exclusions. These are the study's places."
        if study.gives_advice:
            self.set_choices("primary_outcome", {each: Outcome(each).label for each in self.design.outcomes})
        if offers_contrasts and len(self.design.arms) > 1:
            self._add_contrasts()
        rules = {rule: capfirst(RULES[rule]) for rule in RULES if rule in (*possible_rules(study), *plan.exclude)}
        about = "They are still paid, and the report gives the results with and without them."
        self.add_fields({"exclude": checkboxes("Leave out anyone who", cast(dict[str, str], rules), about)})
        if "attention" in rules:
            failed = forms.IntegerField(
                label="Failed attention checks that are too many",
                help_text=f"Each person meets {count_attention_checks(study)}.",
                min_value=1,
                max_value=MOST_FAILED_CHECKS,
            )
            self.add_fields({"failed_checks": failed})
            self.initial["failed_checks"] = min(plan.failed_checks, max(count_attention_checks(study), 1))

    def _add_contrasts(self) -> None:
        design = self.design
        # A contrast is its own key, so that a tick means the same after a colleague has changed the arms.
        self.offered = {
            each.model_dump_json(): each for each in (*design.of_factors, *design.with_baseline, *design.chosen)
        }
        choices = {key: capfirst(in_words(each)) for key, each in self.offered.items()}
        about = "Fewer contrasts have more power. The report tests the others too, as exploratory."
        self.add_fields({"contrasts": checkboxes("Planned contrasts", choices, about)})
        self.initial["contrasts"] = [each.model_dump_json() for each in design.chosen]
        if len(design.arms) > 2:
            arms = {name: name for name in design.arms}
            self.fields["new_arms"] = checkboxes("Add a contrast: the mean of these arms", arms)
            self.fields["new_against"] = checkboxes("against the mean of these", arms)

    def clean(self) -> None:
        super().clean()
        arms, against = (set(self.cleaned_data.get(name) or ()) for name in ("new_arms", "new_against"))
        if bool(arms) != bool(against) or arms & against:
            self.add_error("new_against", "Tick at least one arm on each side, and no arm on both.")
        elif "contrasts" in self.cleaned_data and not (arms or self.cleaned_data["contrasts"]):
            self.add_error("contrasts", "Tick at least one contrast, or add one.")

    @property
    def study_changes(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name in OF_THE_STUDY}

    @property
    def plan_changes(self) -> dict[str, Any]:
        changes = {name: value for name, value in self.changes.items() if name in (*STATEMENTS, "exclude")}
        if "attention" in self.merged["exclude"] or "failed_checks" in self.changes:
            changes["failed_checks"] = self.merged["failed_checks"]
        if self.changes.keys() & {"contrasts", "new_arms"}:
            chosen: list[Contrast] = [self.offered[key] for key in self.merged["contrasts"]]
            if arms := self.cleaned_data.get("new_arms"):
                added = ArmContrast(arms=arms, against=self.cleaned_data["new_against"])
                chosen += [] if any(each.sides == added.sides for each in chosen) else [added]
            is_usual = set(chosen) == set(self.design.usual)
            changes["contrasts"] = None if is_usual else [each.model_dump(mode="json") for each in chosen]
        return changes


class AfterwardsForm(EditForm):
    address = forms.URLField(
        label="Where the plan is registered",
        help_text="Its public address, such as on OSF or AsPredicted. The report gives it.",
        required=False,
        max_length=500,
        assume_scheme="https",
    )
    stated_departures = LongText(
        label="Other departures from the plan",
        help_text="The report lists those that HACAL can see, and adds these words. Name no participant.",
        max_length=LONGEST_STATEMENT,
    )

    def __init__(self, *sent: Any, registration: Registration) -> None:
        super().__init__(*sent, initial=values_of(registration, self.base_fields))
