from typing import Any

from django import forms

from studies.admin.forms.base import LimitedFile, scale_field, table_field
from studies.models import Study
from studies.services.items.stimulus_zip import MAX_ZIP_BYTES, megabytes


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

    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent)
        if study.answer_format != "slider":
            del self.fields["toward"]
        if study.answer_format == "estimate":
            del self.fields["scale"]
        elif study.answer_format == "choice":
            scale: Any = self.fields["scale"]
            scale.label = "Scale of the advice's confidence"
            scale.choices = [("", "Choose, if the table gives one"), *scale.choices[1:3]]


class NormingForm(forms.Form):
    source: forms.Field = forms.ModelChoiceField(None, label="Norming study", help_text="Items are matched by name.")


class RewordForm(forms.Form):
    old = forms.ChoiceField(label="Option")
    new = forms.CharField(label="New wording", max_length=200, help_text="It changes on every item that has it.")

    def __init__(self, *sent: Any, study: Study) -> None:
        super().__init__(*sent)
        items = study.items.only("study", "option_0", "option_1", "options")
        options = {option for item in items for option in item.choices}
        self.fields["old"].choices = [(option, option) for option in sorted(options)]  # type: ignore[attr-defined]
