"""The form that plans a study's size. It is in the report's units, and the stored plan is in the analysis's."""

from collections.abc import Iterable
from typing import Any

from django import forms

from analysis.records.sample_size import HIGHEST_POWER, LOWEST_POWER, MOST_LOST, SMALLEST, Pilot, SizePlan, Stated
from analysis.stats.comparing.outcomes import OUTCOMES
from studies.admin.forms.base import EditForm, tidy
from studies.models import Study
from studies.protocol.bonus import recruit_cents
from studies.protocol.wording.money import units
from studies.services.data.pilots import pilot_from
from studies.services.preregistration.size_design import SizeDesign
from studies.services.preregistration.size_units import EffectUnit

# No study's short name has a colon.
SAVED_PILOT = ":saved"
SHARES = ("power", "dropout", "excluded")
DEVIATIONS = {
    "people": (
        "Between people",
        "Of people's own levels in one arm. That of their means in an earlier study is a cautious choice.",
    ),
    "trials": ("Between a person's trials", "Around that person's own level."),
    "items": ("Between items", "Of the items' own levels in one arm."),
    "effect_over_items": (
        "Of the effect, over items",
        "If it equals the effect, the effect is reversed on one item in six. More people cannot make up for it.",
    ),
    "effect_over_people": ("Of the effect, over people", "If it equals the effect, one person in six has the reverse."),
}


def _percentage(label: str, least: float, most: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(
        label=f"{label} (%)", min_value=round(100 * least), max_value=round(100 * most), help_text=help_text
    )


class SizeForm(EditForm):
    # What the page's numbers were typed for, in case a colleague changes the outcome meanwhile.
    tested = forms.CharField(widget=forms.HiddenInput)
    power = _percentage("Power", LOWEST_POWER, HIGHEST_POWER)
    pilot = forms.ChoiceField(
        required=False, help_text="A study with the same answer format. To use a file, import it as a study first."
    )
    dropout = _percentage("Dropout", 0, MOST_LOST, "Of recruits. Their places are filled again.")
    excluded = _percentage("Exclusions", 0, MOST_LOST, "Of those who finish. Their places are not filled again.")
    cost = forms.DecimalField(
        label="Cost of each recruit",
        min_value=0,
        max_digits=8,
        decimal_places=2,
        required=False,
        help_text="With the platform's fee. Empty for the study's pay and largest bonus.",
    )

    def __init__(self, *sent: Any, design: SizeDesign, stored: SizePlan | None, pilots: Iterable[Study]) -> None:
        super().__init__(*sent)
        self.design, self.unit = design, EffectUnit(design.outcome)
        self.saved_pilot, self.pilots = stored.pilot if stored else None, {each.slug: each for each in pilots}
        saved = {SAVED_PILOT: f"{self.saved_pilot.name}, as it was when saved"} if self.saved_pilot else {}
        self.set_choices("pilot", {"": "None"} | saved | {slug: slug for slug in self.pilots})
        self.fields["cost"].widget.attrs["placeholder"] = units(recruit_cents(design.study))
        self.add_fields(self._in_the_outcomes_unit())
        self.initial = self._values_of(stored)

    def _in_the_outcomes_unit(self) -> dict[str, forms.Field]:
        design, name = self.design, OUTCOMES[self.design.outcome].name
        what = f"The change in {name} from first to final answers" if design.of_change else f"A difference in {name}"
        fields = {"smallest_effect": self._number("Smallest effect of interest", f"{what} that would matter.", True)}
        if design.outcome == "error":
            about = "How far a final estimate is from the truth, on average. Not needed with a pilot."
            fields["typical_error"] = self._number("Typical error", about)
        unused = {"effect_over_items": design.of_change, "effect_over_people": not design.is_within}
        return fields | {name: self._number(*words) for name, words in DEVIATIONS.items() if not unused.get(name)}

    def _number(self, label: str, help_text: str, required: bool = False) -> forms.Field:
        label += f" ({self.unit.name})" * bool(self.unit.name)
        most = tidy(float(f"{self.unit.most:.3g}"))
        errors = {"min_value": "This cannot be negative.", "max_value": f"This cannot be more than {most:,}."}
        return forms.FloatField(
            label=label, help_text=help_text, required=required, min_value=0, max_value=most, error_messages=errors
        )

    def _values_of(self, stored: SizePlan | None) -> dict[str, Any]:
        shares = {name: getattr(stored, name) if stored else SizePlan.model_fields[name].default for name in SHARES}
        values: dict[str, Any] = {name: tidy(round(100 * share, 9)) for name, share in shares.items()}
        values["tested"] = f"{self.design.outcome} {self.design.of_change}"
        if stored:
            sizes = {"smallest_effect": stored.smallest_effect, "typical_error": stored.typical_error}
            sizes |= dict(stored.stated)
            values |= {name: tidy(self.unit.shown(size)) for name, size in sizes.items() if size is not None}
            values["cost"] = None if stored.cost_cents is None else units(stored.cost_cents)
            values["pilot"] = SAVED_PILOT if stored.pilot else ""
        return values

    def clean(self) -> None:
        for name in ("smallest_effect", "typical_error"):
            if (size := self.cleaned_data.get(name)) is not None and self.unit.stored(size) < SMALLEST:
                self.add_error(name, "This is too small to plan for." if size else "This must be more than 0.")
        if self.cleaned_data.get("tested") != self.initial["tested"]:
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["tested"] = self.initial["tested"]
            self.add_error(None, "What the study tests has changed. Check your numbers and their units, and try again.")

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        names = {
            "main": ("smallest_effect", "typical_error", "power", "pilot"),
            "deviations": DEVIATIONS,
            "recruiting": ("dropout", "excluded", "cost"),
        }
        return {group: [self[name] for name in its if name in self.fields] for group, its in names.items()}

    @property
    def shows_deviations(self) -> bool:
        return any(field.value() not in (None, "") for field in self.groups["deviations"])

    def plan(self) -> SizePlan:
        """This reads the trials of a newly chosen pilot."""
        # A colleague may have taken the plan away, and then what this person left alone is not stored any more.
        given = self.merged if "smallest_effect" in self.initial else self.cleaned_data
        sizes = {
            name: self.unit.stored(given[name])
            for name in ("smallest_effect", "typical_error", *DEVIATIONS)
            if name in self.fields and given.get(name) is not None
        }
        return SizePlan(
            smallest_effect=sizes.pop("smallest_effect"),
            typical_error=sizes.pop("typical_error", None),
            stated=Stated(**sizes),
            outcome=self.design.outcome,
            of_change=self.design.of_change,
            pilot=self._pilot(given["pilot"]),
            cost_cents=None if given["cost"] is None else int(100 * given["cost"]),
            **{name: given[name] / 100 for name in SHARES},
        )

    def _pilot(self, chosen: str) -> Pilot | None:
        if chosen in self.pilots:
            return pilot_from(self.pilots[chosen], self.design.outcome, of_change=self.design.of_change)
        return self.saved_pilot if chosen == SAVED_PILOT else None
