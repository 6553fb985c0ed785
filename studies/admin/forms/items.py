from typing import Any

from django import forms
from django.forms import fields_for_model

from analysis.data.scale import probability
from studies.admin.forms.base import EditForm, LimitedFile, LongText, scale_field, table_field
from studies.models import Item, Study
from studies.models.design import StimulusKind
from studies.services.changes import values_of
from studies.services.items.stimuli import MAX_TEXT
from studies.services.items.stimulus_zip import MAX_ZIP_BYTES, megabytes

PLAIN = ["name", "question", "option_0", "option_1", "role"]


class UploadForm(forms.Form):
    stimuli = LimitedFile(
        label="Zip of stimuli",
        limit=MAX_ZIP_BYTES,
        accept=".zip",
        required=False,
        help_text=f"Images, .txt or .json files, up to {megabytes(MAX_ZIP_BYTES)}. Not needed if the table holds them.",
    )
    table = table_field("Items table")
    scale = scale_field("Scale of the advice", "Choose, if the table has advice")
    toward = forms.ChoiceField(
        label="Higher advice favours",
        choices=[("option_1", "option_1"), ("option_0", "option_0"), ("right", "The right answer, in either column")],
    )


class NormingForm(forms.Form):
    source: forms.Field = forms.ModelChoiceField(None, label="Norming study", help_text="Items are matched by name.")


class RewordForm(forms.Form):
    old = forms.ChoiceField(label="Option")
    new = forms.CharField(label="New wording", max_length=200, help_text="It changes on every item that has it.")

    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent)
        options = {option for pair in study.items.values_list("option_0", "option_1") for option in pair}
        self.fields["old"].choices = [(option, option) for option in sorted(options)]  # type: ignore[attr-defined]


class ItemForm(EditForm):
    label = forms.TypedChoiceField(label="Right answer", choices=[(0, "Option 0"), (1, "Option 1")], coerce=int)
    advice = forms.FloatField(
        label="Advice (%)", required=False, min_value=0, max_value=100, help_text="The chance that option 1 is right."
    )

    def __init__(self, *sent: Any, item: Item) -> None:
        advice = None if item.advice is None else round(100 * float(probability(item.advice)), 4)
        super().__init__(*sent, initial=values_of(item, [*PLAIN, "label", "text"]) | {"advice": advice})
        hints = {"question": "Empty for the study's question."}
        self.add_fields(fields_for_model(Item, PLAIN, help_texts=hints))
        if item.kind != StimulusKind.FIELDS:
            label = "Text" if item.kind == StimulusKind.TEXT else "Description, for people who cannot see the image"
            self.add_fields({"text": LongText(label=label, max_length=MAX_TEXT)})
            self.fields["text"].required = item.kind == StimulusKind.TEXT
        self.order_fields(["name", "question", "role", "option_0", "option_1"])

    def clean_advice(self) -> float | None:
        percent = self.cleaned_data["advice"]
        return None if percent is None else round(percent / 50 - 1, 12)
