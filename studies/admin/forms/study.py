from typing import Any

from django import forms
from django.forms import BoundField, fields_for_model

from studies.admin.forms.base import EditForm, LimitedFile, LongText, scale_field, table_field
from studies.models import Study
from studies.protocol.money import units
from studies.protocol.texts import TEXTS, unknown_placeholders
from studies.services.access import Visitor, related_studies
from studies.services.changes import values_of
from studies.services.design.editing import CODE_FIELDS, LINKS
from studies.services.items.stimulus_zip import MAX_ZIP_BYTES

MAX_PAGE_TEXT = 20_000
SECTIONS = {
    "The study": ["title", "contact", "question", "trials_per_participant", "check_attempts", "primary_outcome"],
    "The advice": ["advice_source", "stated_accuracy", "true_source"],
    "Recruitment": ["recruitment", "places", "idle_minutes", "keeps_out"],
    "Pay": ["currency", "base_pay_cents", "expected_minutes", "bonus_rule", "bonus_max_cents", "bonus_threshold"],
    "Completion codes for Prolific": CODE_FIELDS,
    "Analysis": ["pooled_with"],
}
MONEY = ["base_pay_cents", "bonus_max_cents"]
PLAIN = [name for names in SECTIONS.values() for name in names if name not in LINKS + MONEY]
LABELS = {
    "slug": "Short name",
    "kind": "Participants",
    "advice_source": "Stated source of the advice",
    "stated_accuracy": "Stated accuracy (%)",
    "true_source": "True source",
    "check_attempts": "Attempts at the check",
    "code_completed": "Completed",
    "code_no_consent": "No consent",
    "code_failed_check": "Failed the check",
    "code_full": "Study full",
}
HELP = {
    "slug": "It goes in the study's link, and cannot be changed. Letters, digits and hyphens.",
    "kind": "A simulated study is taken by bots, and never mixes with real ones.",
    "primary_outcome": "The one measure on which arms are judged. The others are secondary.",
    "advice_source": "A norming study collects unaided answers, whose means can be another study's advice.",
    "bonus_threshold": "From 0 to 1. A lower score earns no bonus. The proper scoring rule ignores it.",
}


def study_fields(*names: str) -> dict[str, forms.Field]:
    return fields_for_model(Study, names, labels=LABELS, help_texts=HELP)


class MoneyField(forms.DecimalField):
    """Typed in dollars or pounds, and cleaned to whole cents."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=1000, decimal_places=2, **kwargs)

    def clean(self, value: Any) -> int:
        return int(super().clean(value) * 100)


def _links(label: str, help_text: str) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        None, label=label, help_text=help_text, required=False, widget=forms.CheckboxSelectMultiple
    )


class SettingsForm(EditForm):
    base_pay_cents = MoneyField(label="Base pay", help_text="In dollars or pounds, to everyone who finishes.")
    bonus_max_cents = MoneyField(label="Largest bonus", help_text="In dollars or pounds, for a perfect score.")
    keeps_out = _links("Keep out people who took", "Only other studies that you belong to are offered.")
    pooled_with = _links("Pool trials with", "Their trials join this study's in training and reports, as tasks.")

    def __init__(self, *sent: Any, study: Study, user: Visitor) -> None:
        offered = related_studies(study, user)
        initial = values_of(study, PLAIN) | {name: units(getattr(study, name)) for name in MONEY}
        super().__init__(*sent, initial=initial)
        self.add_fields(study_fields(*PLAIN))
        for name in LINKS:
            self.fields[name].queryset = offered  # type: ignore[attr-defined]
            self.initial[name] = list(getattr(study, name).filter(pk__in=offered))

    def sections(self) -> list[tuple[str, list[BoundField]]]:
        return [(heading, [self[name] for name in names]) for heading, names in SECTIONS.items()]


class TextsForm(EditForm):
    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent, initial={key: study.texts.get(key) or str(text.default) for key, text in TEXTS.items()})
        for key, text in TEXTS.items():
            rows = 2 + sum(1 + len(line) // 130 for line in self.initial[key].splitlines())
            help_text = "Edited. Empty the box to bring back the default." if key in study.texts else ""
            field = LongText(label=text.label, rows=rows, max_length=MAX_PAGE_TEXT, help_text=help_text)
            field.validators.append(_known_placeholders)
            self.add_fields({key: field})

    def applied_to(self, texts: dict[str, str]) -> dict[str, str]:
        """Only what differs from a default is stored."""
        return {key: text for key, text in (texts | self.changes).items() if text not in ("", TEXTS[key].default)}


def _known_placeholders(markdown: str) -> None:
    if unknown := unknown_placeholders(markdown):
        raise forms.ValidationError(f"{{{unknown[0]}}} is not one of the placeholders listed above.")


class NewStudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["title", "slug", "question", "contact", "advice_source", "recruitment", "kind"]
        labels = LABELS
        help_texts = HELP


class CloneForm(forms.ModelForm):
    keep_out = forms.BooleanField(label="Keep out people who took the original", required=False, initial=True)

    class Meta(NewStudyForm.Meta):
        fields = ["title", "slug", "advice_source", "kind"]


class StudyFileForm(forms.Form):
    file = LimitedFile(label="Study file", limit=MAX_ZIP_BYTES, accept=".zip", help_text="From a study's Overview.")
    slug = forms.SlugField(label="Short name", required=False, max_length=50, help_text="Empty for the file's own.")


class TrialTableForm(forms.ModelForm):
    table = table_field("Trial table")
    scale = scale_field("Scale of answers and advice", "Signed, if some values are negative")
    positive_label = forms.CharField(required=False, help_text="If labels are names: the one that high answers mean.")

    class Meta(NewStudyForm.Meta):
        fields = ["title", "slug", "kind"]
