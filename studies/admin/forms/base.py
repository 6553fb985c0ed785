from collections.abc import Collection
from typing import Any, cast

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from studies.admin.forms.conditional import ConditionalForm
from studies.protocol.questions.own import LARGEST_NUMBER
from studies.services.design.rules import text_fault
from studies.services.items.stimulus_zip import megabytes

MAX_TABLE_BYTES = 20_000_000


class EditForm(ConditionalForm):
    """Saves only the fields that this person changed, so that it never undoes a colleague's edit.

    Where both changed one field, it shows the colleague's version first. A form that `is_new` adds something, so
    every field counts as changed and none can clash.
    """

    def __init__(self, *args: Any, is_new: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_new = is_new
        self.add_fields(self.fields)

    def add_fields(self, fields: dict[str, forms.Field]) -> None:
        for field in fields.values():
            field.show_hidden_initial = not self.is_new
        self.fields |= fields

    def set_choices(self, name: str, choices: dict[str, str]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = list(choices.items())

    def lock(self, names: Collection[str]) -> None:
        """Disable fields. If an older copy of the page sends one, the service refuses it and says why."""
        for name in self.fields.keys() & set(names) - self.data.keys():
            self.fields[name].disabled = True

    def _post_clean(self) -> None:
        clashes = [self[name] for name in self.changes if not self.is_new and self._clashes(self[name])]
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
        if bound.html_initial_name not in self.data and field.hidden_widget is not forms.MultipleHiddenInput:
            return False
        began_with = field.hidden_widget().value_from_datadict(self.data, self.files, bound.html_initial_name)
        stored = field.to_python(field.prepare_value(bound.initial))
        return field.has_changed(stored, began_with) and field.has_changed(stored, bound.data)

    @property
    def changes(self) -> dict[str, Any]:
        names = [name for name in (self.fields if self.is_new else self.changed_data) if name in self.cleaned_data]
        return {
            name: self.cleaned_data[name] for name in names if self.applies(name) and not self.fields[name].disabled
        }

    @property
    def merged(self) -> dict[str, Any]:
        """What is stored now, with this person's changes."""
        return dict(self.initial) | self.changes

    def switched_off(self) -> list[str]:
        """The fields that have stopped applying through this person's changes."""
        changes = self.changes.keys()
        return [name for name in self.fields if not self.applies(name) and changes & self.conditions(name).keys()]


def _in_words(bound: forms.BoundField) -> str:
    value = bound.initial
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "ticked" if value else "not ticked"
    return "empty" if value in (None, "") else str(dict(getattr(bound.field, "choices", ())).get(value, value))


class LongText(forms.CharField):
    def __init__(self, *, rows: int = 4, required: bool = False, **kwargs: Any) -> None:
        super().__init__(required=required, widget=forms.Textarea({"rows": rows}), **kwargs)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class Lines(LongText):
    """A list, with an entry on each line. `lines` reads it."""

    def __init__(self, *, most: int, longest: int = 200, **kwargs: Any) -> None:
        self.most, self.longest = most, longest
        super().__init__(**kwargs)

    def validate(self, value: str) -> None:
        super().validate(value)
        if len(lines(value)) > self.most or any(len(line) > self.longest for line in lines(value)):
            raise forms.ValidationError(f"Give up to {self.most} lines, each of up to {self.longest:,} characters.")


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def sound_text(markdown: str) -> None:
    if fault := text_fault(markdown):
        raise forms.ValidationError(fault)


def number_field(label: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=-LARGEST_NUMBER, max_value=LARGEST_NUMBER, **options)


def tidy(value: Any) -> Any:
    """A stored value as a field should show it: 100, and not 100.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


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
