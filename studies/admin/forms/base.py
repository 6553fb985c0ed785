from collections.abc import Collection
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from studies.services.items.stimulus_zip import megabytes

MAX_TABLE_BYTES = 20_000_000


class EditForm(forms.Form):
    """Saves only the fields that this person changed, so that it never undoes a colleague's edit.

    Where both changed one field, it shows the colleague's version first.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_fields(self.fields)

    def add_fields(self, fields: dict[str, forms.Field]) -> None:
        for field in fields.values():
            field.show_hidden_initial = True
        self.fields |= fields

    def lock(self, names: Collection[str]) -> None:
        """Disable fields. If an older copy of the page sends one, the service refuses it and says why."""
        for name in self.fields.keys() & set(names) - self.data.keys():
            self.fields[name].disabled = True

    def _post_clean(self) -> None:
        clashes = [self[name] for name in self.changed_data if name in self.cleaned_data and self._clashes(self[name])]
        for bound in clashes:
            self.add_error(
                bound.name,
                "Someone else changed this while you were editing. Save again to replace their version, "
                f"which is: {_in_words(bound)}",
            )
            # They have now seen the stored value, so their next save goes through.
            stored = bound.field.prepare_value(bound.initial)
            shown = stored if isinstance(stored, list) else ["" if stored is None else stored]
            self.data = sent = cast(QueryDict, self.data).copy()
            sent.setlist(bound.html_initial_name, list(map(str, shown)))

    def _clashes(self, bound: forms.BoundField) -> bool:
        """Whether the stored value is neither what this person's page began with, nor what they now send."""
        field = bound.field
        # A list with nothing ticked sends nothing.
        if bound.html_initial_name not in self.data and not isinstance(field, forms.ModelMultipleChoiceField):
            return False
        began_with = field.hidden_widget().value_from_datadict(self.data, self.files, bound.html_initial_name)
        stored = field.to_python(field.prepare_value(bound.initial))
        return field.has_changed(stored, began_with) and field.has_changed(stored, bound.data)

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data if not self.fields[name].disabled}


def _in_words(bound: forms.BoundField) -> str:
    value = bound.initial
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "ticked" if value else "not ticked"
    return "empty" if value in (None, "") else str(dict(getattr(bound.field, "choices", ())).get(value, value))


class LongText(forms.CharField):
    def __init__(self, *, rows: int = 4, **kwargs: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **kwargs)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class LimitedFile(forms.FileField):
    def __init__(self, *, limit: int, accept: str, **kwargs: Any) -> None:
        self.limit = limit
        super().__init__(widget=forms.FileInput({"accept": accept, "data-limit": limit}), **kwargs)

    def validate(self, value: UploadedFile | None) -> None:
        super().validate(value)
        if value and (value.size or 0) > self.limit:
            raise forms.ValidationError(f"{value.name} is larger than the limit of {megabytes(self.limit)}.")


def table_field(label: str) -> LimitedFile:
    help_text = f"CSV or Excel, up to {megabytes(MAX_TABLE_BYTES)}."
    return LimitedFile(label=label, limit=MAX_TABLE_BYTES, accept=".csv,.tsv,.txt,.xlsx", help_text=help_text)


def scale_field(label: str, prompt: str) -> forms.ChoiceField:
    scales = {
        "probability": "Probability, from 0 to 1",
        "percent": "Percent, from 0 to 100",
        "signed": "Signed, from -1 to 1",
    }
    return forms.ChoiceField(label=label, required=False, choices={"": prompt} | scales)
