"""The form for one item, with a field for each column that the study's items have."""

from copy import deepcopy
from typing import Any

from django import forms
from django.forms import fields_for_model

from analysis.errors import InputError
from studies.admin.forms.base import EditForm, LongText, number_field, tidy
from studies.models import Item
from studies.models.conditions import ADVICE_COLUMN, Explanation, explanation_kind
from studies.models.design import GENERATED_MARK, StimulusKind
from studies.services.changes import values_of
from studies.services.items.explanations import explanation_cell, read_explanation
from studies.services.items.item_contents import ItemContents
from studies.services.items.item_rules import MAX_OPTION_TEXT, choice_advice, estimate_advice, format_of, set_advice
from studies.services.items.stimuli import MAX_TEXT

PLAIN = ["name", "question", "role", "group"]
EXPLANATION_HINTS = {
    Explanation.TEXT.value: "",
    Explanation.HIGHLIGHTS.value: "Spans of the item's text, one on each line.",
    Explanation.IMPORTANCE.value: "A field on each line, such as Age: 0.4. From -1 to 1, and positive toward {}.",
}
TOWARD = {"slider": "option 1", "choice": "the advice's pick", "estimate": "a higher estimate"}


def percent_field(label: str, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=100, help_text=help_text)


class ItemForm(EditForm):
    def __init__(self, *sent: Any, item: Item) -> None:
        super().__init__(*sent, initial=values_of(item, PLAIN))
        self.item, self.format = item, format_of(item)
        self.headings = {"The item": PLAIN.copy()}
        self.add_fields(fields_for_model(Item, PLAIN, help_texts={"question": "Empty for the study's question."}))
        if item.kind != StimulusKind.FIELDS:
            label = "Text" if item.kind == StimulusKind.TEXT else "Description, for people who cannot see the image"
            text = LongText(label=label, max_length=MAX_TEXT, required=item.kind == StimulusKind.TEXT)
            self._add("The item", "text", text, item.text)
        self._add_answers()
        contents = ItemContents.of(item.study)
        self.advice_columns = contents.advice
        for column in contents.advice:
            self._add_advice(column)
        self.explained = [name for name in contents.explanations if explanation_kind(name) in EXPLANATION_HINTS]
        for column in self.explained:
            hint = EXPLANATION_HINTS[explanation_kind(column)].format(TOWARD[self.format])
            cell = explanation_cell(column, item.explanations.get(column))
            self._add("Explanations", column, LongText(label=column, rows=3, help_text=hint), cell)
        self.extra = {
            f"extra_{number}": name for number, name in enumerate(sorted(item.extra.keys() - {GENERATED_MARK}))
        }
        for name, column in self.extra.items():
            field = LongText(label=column, rows=1, max_length=MAX_TEXT)
            self._add("Other columns, which people never see", name, field, item.extra[column])

    def _add(self, heading: str, name: str, field: forms.Field, value: Any) -> None:
        self.headings.setdefault(heading, []).append(name)
        self.add_fields({name: field})
        self.initial[name] = tidy(value)

    def _option_labels(self) -> dict[Any, str]:
        return {place: f"Option {place + bool(self.item.options)}" for place in range(len(self.item.choices))}

    def _add_answers(self) -> None:
        if self.format == "estimate":
            self._add("The answer", "truth", number_field("True value"), self.item.truth)
            return
        labels = self._option_labels()
        for place, option in enumerate(self.item.choices):
            field = forms.CharField(label=labels[place], max_length=MAX_OPTION_TEXT)
            self._add("The answer", f"option_{place}", field, option)
        label = forms.TypedChoiceField(label="Right answer", choices=labels, coerce=int)
        self._add("The answer", "label", label, self.item.label)

    def _add_advice(self, column: str) -> None:
        advice = self.item.advice_in(column)
        heading = "The advice" if column == ADVICE_COLUMN else f"The advice in {column}"
        if self.format == "slider":
            field = percent_field("Advice (%)", "The chance that option 1 is right.")
            self._add(heading, column, field, None if advice is None else round(50 * (advice + 1), 4))
        elif self.format == "estimate":
            for part, label in {"estimate": "Estimate", "low": "Interval from", "high": "Interval to"}.items():
                self._add(heading, f"{column}-{part}", number_field(label, required=False), (advice or {}).get(part))
        else:
            labels, advice = self._option_labels(), advice or {}
            pick = forms.TypedChoiceField(
                label="Its pick", choices={"": "None"} | labels, coerce=int, empty_value=None, required=False
            )
            self._add(heading, f"{column}-option", pick, advice.get("option"))
            shares = {
                f"{place}": (label, share)
                for (place, label), share in zip(labels.items(), advice.get("probabilities") or [], strict=False)
            }
            for part, (label, share) in (shares or {"confidence": ("Confidence", advice.get("confidence"))}).items():
                percent = None if share is None else round(100 * share, 4)
                self._add(heading, f"{column}-{part}", percent_field(f"{label} (%)"), percent)

    def settings(self) -> dict[str, Any]:
        """The fields of `Item` that this person's changes alter."""
        item, changes = self.edited(), self.changes
        names = [field.name for field in Item._meta.fields]
        return {
            name: value
            for name, value in values_of(item, names).items()
            if changes and value != getattr(self.item, name)
        }

    def edited(self) -> Item:
        """A copy of the item, with the changes."""
        item, changes = deepcopy(self.item), self.changes
        for name, value in changes.items():
            if name in self.extra:
                item.extra = {key: text for key, text in (item.extra | {self.extra[name]: value}).items() if text}
            elif name.startswith("option_") and item.options:
                item.options[int(name.removeprefix("option_"))] = value
            elif name in (*PLAIN, "text", "label", "truth", "option_0", "option_1"):
                setattr(item, name, value)
        for column in {name.partition("-")[0] for name in changes} & {*self.advice_columns, *self.explained}:
            try:
                self._change_column(item, column)
            except InputError as error:
                raise InputError(f"The column {column!r} {error}") from None
        return item

    def _change_column(self, item: Item, column: str) -> None:
        given = self.merged
        parts = {name.partition("-")[2]: value for name, value in given.items() if name.partition("-")[0] == column}
        if column in self.explained:
            item.explanations.pop(column, None)
            if given[column] and (explanation := read_explanation(column, given[column], item)):
                item.explanations[column] = explanation
        elif self.format == "slider":
            set_advice(item, column, None if given[column] is None else round(given[column] / 50 - 1, 12))
        elif self.format == "estimate":
            set_advice(item, column, estimate_advice(**parts))
        else:
            pick = parts.pop("option")
            shares = {part: round(percent / 100, 12) for part, percent in parts.items() if percent is not None}
            set_advice(item, column, choice_advice(pick, shares.pop("confidence", None), list(shares.values())))
