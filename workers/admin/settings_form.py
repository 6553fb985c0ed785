from collections.abc import Iterable
from typing import Any, get_args

from django import forms
from pydantic.fields import FieldInfo

from analysis.settings import Settings


def field_for(setting: FieldInfo) -> forms.Field:
    """The form field of a setting, so that its choices, limits and help are stated once."""
    help_text = setting.description or ""
    if choices := [(each, each) for each in get_args(setting.annotation) if isinstance(each, str)]:
        return forms.ChoiceField(choices=choices, help_text=help_text)
    if setting.annotation is bool:
        return forms.BooleanField(required=False, help_text=help_text)
    if setting.annotation == str | None:
        return forms.CharField(required=False, empty_value=None, help_text=help_text)
    low, high = setting.metadata
    if setting.annotation is int:
        return forms.IntegerField(min_value=low.ge, max_value=high.lt - 1, help_text=help_text)
    return forms.FloatField(
        min_value=low.ge, max_value=high.le, required=setting.default is not None, help_text=help_text
    )


class SettingsForm(forms.Form):
    retrain_every = forms.IntegerField(
        min_value=1, required=False, help_text="Run by itself each time this many more have finished. Empty for never."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: field_for(setting) for name, setting in Settings.model_fields.items()} | self.fields

    def offer_subgroups(self, columns: Iterable[str]) -> None:
        names = dict.fromkeys(filter(None, [*columns, self.initial.get("by")]))
        self.fields["by"].widget = forms.Select(
            choices=[("", "Blocks and item groups"), *((name, name) for name in names)]
        )
        self.fields["by"].label = "Subgroups by"

    def hide_model_settings(self) -> None:
        """They keep their values."""
        for name in Settings.model_fields.keys() - {"seed", "randomised", "by"}:
            self.fields[name].widget = forms.HiddenInput()

    def settings(self) -> Settings:
        return Settings.model_validate({name: self.cleaned_data[name] for name in Settings.model_fields})
