from typing import Any

from django import forms
from django.forms import fields_for_model
from django.utils.html import format_html

from studies.admin.forms.base import EditForm, LimitedFile, LongText, sound_text
from studies.models import Study
from studies.protocol.wording.money import units
from studies.protocol.wording.texts import TEXTS
from studies.services.access import Visitor, related_studies
from studies.services.changes import values_of
from studies.services.design.rules import MAX_CENTS, MIN_PLACES, MONEY
from studies.services.design.starting_designs import DEFAULT_DESIGN, STARTING_DESIGNS, StartingDesign
from studies.services.design.study_settings import LINKS, SECTIONS, SETTINGS
from studies.services.items.stimulus_zip import MAX_ZIP_BYTES

PLAIN = [setting.name for section in SECTIONS.values() for setting in section if setting.name not in LINKS + MONEY]
LABELS = {setting.name: setting.label for setting in SETTINGS if setting.label}
HELP = {setting.name: setting.help for setting in SETTINGS if setting.help}


def study_fields(*names: str) -> dict[str, forms.Field]:
    return fields_for_model(Study, names, labels=LABELS, help_texts=HELP)


class MoneyField(forms.DecimalField):
    """Typed in dollars or pounds, and cleaned to whole cents."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=MAX_CENTS // 100, decimal_places=2, **kwargs)

    def clean(self, value: Any) -> int:
        return int(super().clean(value) * 100)


class SettingsForm(EditForm):
    headings = {heading: [setting.name for setting in section] for heading, section in SECTIONS.items()}

    def __init__(self, *sent: Any, study: Study, user: Visitor) -> None:
        offered = related_studies(study, user)
        initial = values_of(study, PLAIN) | {name: units(getattr(study, name)) for name in MONEY}
        super().__init__(*sent, initial=initial)
        self.add_fields(study_fields(*PLAIN))
        self.fields["places"].widget.attrs["min"] = MIN_PLACES
        self.add_fields({name: MoneyField(label=LABELS[name], help_text=HELP[name]) for name in MONEY})
        for name in LINKS:
            links = forms.ModelMultipleChoiceField(
                offered, label=LABELS[name], help_text=HELP[name], required=False, widget=forms.CheckboxSelectMultiple
            )
            self.add_fields({name: links})
            self.initial[name] = list(getattr(study, name).filter(pk__in=offered))


class TextsForm(EditForm):
    def __init__(self, *sent: Any, study: Study) -> None:
        self.defaults = {key: text.default(study.language) for key, text in TEXTS.items()}
        super().__init__(*sent, initial={key: study.texts.get(key) or text for key, text in self.defaults.items()})
        for key, text in TEXTS.items():
            rows = 2 + sum(1 + len(line) // 130 for line in self.initial[key].splitlines())
            help_text = "Edited. Empty the box to bring back the default." if key in study.texts else ""
            field = LongText(label=text.label, rows=rows, help_text=help_text)
            field.validators.append(sound_text)
            self.add_fields({key: field})

    def applied_to(self, texts: dict[str, str]) -> dict[str, str]:
        """Only what differs from a default is stored."""
        return {key: text for key, text in (texts | self.changes).items() if text not in ("", self.defaults[key])}


def _summary(design: StartingDesign) -> str:
    name, _, line = design.summary.partition(":")
    return format_html("<span><strong>{}:</strong>{}</span>", name, line)


class NewStudyForm(forms.ModelForm):
    design = forms.TypedChoiceField(
        label="Starting design",
        choices={name: _summary(design) for name, design in STARTING_DESIGNS.items()},
        initial=DEFAULT_DESIGN,
        required=False,
        empty_value=DEFAULT_DESIGN,
        widget=forms.RadioSelect,
    )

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
