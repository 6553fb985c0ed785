"""The form that imports a table of trials. Once it has seen the file, it offers the file's own columns."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from django import forms

from analysis.data.formats import ANSWER_SCHEMAS, ROLES, SCHEMAS
from analysis.data.names import plain
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.tables.options import NO_COLUMN, ReadOptions
from analysis.tables.sheet import Sheet
from analysis.tables.trial_rows import haiid
from analysis.tables.trial_rows.layout import format_in, put_to_other_use
from analysis.tables.trial_table import trial_sheet, trials_of, unmapped_sheet
from studies.admin.forms.base import MAX_TABLE_BYTES, LongText, scale_field, table_field
from studies.admin.forms.study import LABELS
from studies.models import Study

FORMATS = {"slider": "A slider between two options", "choice": "A choice among options", "estimate": "A number"}
OPTIONS_OF = {
    "slider": ("scale", "positive_label"),
    "choice": ("confidence_range", "advice_confidence_range"),
    "estimate": (),
}
WHO_AND_WHAT = ("participant", "arm", "item", "position")
MEANINGS = {
    "participant": "Who answered",
    "arm": "Their condition",
    "item": "The question",
    "position": "The trial's place in their order",
    "label": "The right option",
    "response_1": "The answer before advice",
    "advice": "The AI's own advice",
    "advice_shown": "The advice as shown, if it differed",
    "response_2": "The final answer",
    "options": "How many options there were",
    "choice_1": "The choice before advice",
    "confidence_1": "The confidence in it",
    "advice_choice": "The advised option",
    "advice_confidence": "The advice's confidence",
    "advice_confidence_shown": "That confidence as shown, if it differed",
    "choice_2": "The final choice",
    "confidence_2": "The final confidence",
    "truth": "The right answer",
    "estimate_1": "The estimate before advice",
    "advice_estimate": "The advised estimate",
    "advice_low": "The low end of its interval",
    "advice_high": "The high end of its interval",
    "estimate_2": "The final estimate",
}
ANSWERS = {name: [column for column in schema if column in MEANINGS] for name, schema in ANSWER_SCHEMAS.items()}
FURTHER = [name for name in SCHEMAS["slider"] if name not in MEANINGS] + ["advice_seen"]
LONGEST_EXAMPLE = 16


class TrialTableForm(forms.Form):
    table = table_field("Trial table")
    answer_format = forms.ChoiceField(label="People answered with", choices=FORMATS, required=False)
    scale = scale_field("Scale of answers and advice", "Signed, if some values are negative")
    positive_label = forms.CharField(required=False, help_text="If labels are names: the one that high answers mean.")
    confidence_range = forms.CharField(
        required=False, help_text="The confidences that mean a guess and certainty, such as 50:100 or 1:7."
    )
    advice_confidence_range = forms.CharField(required=False, help_text="Only if the advice has a range of its own.")
    where = LongText(
        label="Keep only rows where",
        rows=2,
        max_length=5000,
        help_text="One condition on each line, such as country=UK, arm!=pilot or game_id>0.",
    )
    drop_incomplete = forms.BooleanField(label="Leave out rows with gaps", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data: dict[str, Any] = dict(self.data.items())
        self._sent_columns = "column_participant" in self.data
        # A browser without scripts comes back with no file, but its choices are kept for when it sends one.
        self.offers_columns = bool(self._sheet and not haiid.is_haiid(self._sheet)) or self._sent_columns
        if self.offers_columns:
            for name in dict.fromkeys([*MEANINGS, *FURTHER]):
                self.fields[f"column_{name}"] = self._picker(name)
            if self._sheet and "answer_format" not in self.data:
                self.data["answer_format"] = format_in(self._sheet, {})

    def fields_named(self, *names: str) -> list[forms.BoundField]:
        return [self[key] for name in names for key in (name, f"column_{name}") if key in self.fields]

    def groups(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        """The fields about columns, with the answer formats that each is shown for."""
        if not self.offers_columns:
            yield "", self.fields_named(*OPTIONS_OF["slider"], *OPTIONS_OF["choice"])
            return
        yield "", self.fields_named("answer_format", *WHO_AND_WHAT)
        yield "slider choice", self.fields_named("label")
        for name, columns in ANSWERS.items():
            yield name, self.fields_named(*(column for column in columns if column != "label"), *OPTIONS_OF[name])

    def file_fields(self) -> list[forms.BoundField]:
        return self.fields_named("title", "slug", "kind", "table")

    def further_fields(self) -> list[forms.BoundField]:
        return self.fields_named(*FURTHER)

    def row_fields(self) -> list[forms.BoundField]:
        return self.fields_named("where", "drop_incomplete")

    def read(self) -> Trials:
        given, chosen = self.cleaned_data, self.cleaned_data["answer_format"] if self._was_mapped else None
        names = [*WHO_AND_WHAT, *ANSWERS[chosen], *FURTHER] if chosen else []
        columns = {name: given[f"column_{name}"] for name in names if given[f"column_{name}"]}
        if chosen and (lacking := [name for name in ("participant", *ROLES[chosen]) if name not in columns]):
            raise InputError(f"Choose the table's column for: {'; '.join(MEANINGS[name] for name in lacking)}.")
        columns = dict.fromkeys(names, NO_COLUMN) | columns
        options = ReadOptions.of(
            columns,
            where=[line.strip() for line in given["where"].splitlines() if line.strip()],
            drop_incomplete=given["drop_incomplete"],
            **{name: given[name] for each, own in OPTIONS_OF.items() for name in own if chosen in (None, each)},
        )
        return trials_of(trial_sheet(self._content, given["table"].name, options.renames), options)

    @property
    def _was_mapped(self) -> bool:
        """Whether the page that was sent had the lists of columns on it, and they apply to this file."""
        is_haiid = self._sheet is not None and haiid.is_haiid(self._sheet)
        return self._sent_columns and bool(self.cleaned_data["answer_format"]) and not is_haiid

    @cached_property
    def _content(self) -> bytes:
        file = self.files.get("table")
        return file.read() if file and (file.size or 0) <= MAX_TABLE_BYTES else b""

    @cached_property
    def _sheet(self) -> Sheet | None:
        """A file that cannot be read offers no columns. Importing it says why."""
        with suppress(InputError):
            return unmapped_sheet(self._content, self["table"].data.name) if self._content else None
        return None

    @cached_property
    def _columns(self) -> dict[str, str]:
        """Each of the file's columns, as its list shows it."""
        if self._sheet is None:
            return {}
        columns = {}
        for place, name in enumerate(map(str.strip, self._sheet.header)):
            first = self._sheet.cells[:, place].first(ignore_nulls=True) if self._sheet.cells.height else None
            if name:
                columns[name] = f"{name} ({str(first)[:LONGEST_EXAMPLE]}, …)" if first else name
        return columns

    def _picker(self, name: str) -> forms.CharField:
        key, roles = f"column_{name}", ROLES.values()
        needed = name == "participant" or any(name in each for each in roles)
        choices = {"": "Choose a column" if needed else "None"} | self._columns
        if any(name in (each.first, each.advice) for each in roles):
            choices[NO_COLUMN] = "There was none"
        sent = str(self.data.get(key, ""))
        if self._sheet is None and sent:
            choices.setdefault(sent, sent)
        elif not self._sent_columns:
            namesake = next((column for column in self._columns if plain(column) == plain(name)), "")
            self.data[key] = "" if self._sheet and name in put_to_other_use(self._sheet) else namesake
        label = f"{MEANINGS[name]} ({name})" if name in MEANINGS else name
        return forms.CharField(label=label, required=False, widget=forms.Select(choices=list(choices.items())))


class ImportedStudyForm(TrialTableForm, forms.ModelForm):
    class Meta:
        model = Study
        fields = ["title", "slug", "kind"]
        labels = LABELS
        help_texts = {
            "title": "",
            "slug": "Letters, digits and hyphens.",
            "kind": "Simulated and real trials never mix.",
        }
