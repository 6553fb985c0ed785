"""Forms that show a field only while it applies. The page hides it with CSS, so that needs no script."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django import forms
from django.utils.safestring import SafeString, mark_safe

# The values that each of some other fields must have.
Conditions = dict[str, list[Any]]


class Section(NamedTuple):
    heading: str
    fields: list[forms.BoundField]


class ConditionalForm(forms.Form):
    # The names of the fields under each heading. Empty for a form with no headings.
    headings: dict[str, list[str]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._conditions: dict[str, Conditions] = {}

    def show_when(self, names: str, **wanted: Sequence[Any]) -> None:
        """`names` are separated by spaces. The values are our own constants, never anything that was typed."""
        for name in names.split():
            self._conditions.setdefault(name, {}).update({other: list(values) for other, values in wanted.items()})

    def conditions(self, name: str) -> Conditions:
        """A field that depends on a hidden one is hidden too."""
        found: Conditions = {}
        for other, values in self._conditions.get(name, {}).items():
            if other in self.fields:
                for key, allowed in (*self.conditions(other).items(), (other, values)):
                    found[key] = [value for value in allowed if value in found.get(key, allowed)]
        return found

    def applies(self, name: str) -> bool:
        return all(self.cleaned_data.get(other) in values for other, values in self.conditions(name).items())

    def clean(self) -> None:
        # A fault in a hidden field could be neither seen nor mended.
        for name in [name for name in self.fields if not self.applies(name)]:
            self.errors.pop(name, None)
            self.cleaned_data[name] = None

    def sections(self) -> list[Section]:
        sections = (
            Section(heading, [self[name] for name in names if name in self.fields])
            for heading, names in self.headings.items()
        )
        return [section for section in sections if section.fields]

    def hiding_rules(self) -> SafeString:
        rules = [rule for name in self.fields for rule in self._rules(f'[data-field="{self[name].html_name}"]', [name])]
        for section in self.sections():
            selector = f'[data-section="{section.fields[0].html_name}"]'
            rules += self._rules(selector, [field.name for field in section.fields])
        return mark_safe(" ".join(rules))

    def _rules(self, selector: str, names: list[str]) -> Iterator[str]:
        """Hide something whenever a condition that all these fields share is not met."""
        for other, values in self.conditions(names[0]).items():
            if all(self.conditions(name).get(other) == values for name in names):
                yield f"form:not(:has({', '.join(self._chosen(other, values))})) {selector} {{ display: none; }}"

    def _chosen(self, name: str, values: list[Any]) -> Iterable[str]:
        control, widget = f'[name="{self[name].html_name}"]', self.fields[name].widget
        if isinstance(widget, forms.CheckboxInput):
            return [f"{control}:checked"]
        within = " " if isinstance(widget, forms.Select) else ""
        return (f'{control}{within}[value="{value}"]:checked' for value in values)
