"""Errors in the admin's own words. The table reader names command-line options, and Django says "slug"."""

from django.forms import BaseForm

from analysis.tables.options import with_option_names

FIELDS = {
    "columns": "the lists under “Columns”",
    "where": "“Keep only rows where”",
    "drop_incomplete": "“Leave out rows with gaps”",
}
PHRASES = {
    "takes no --column, --scale or --positive-label.": "takes no scale or positive label. Leave both as they were.",
    "point to with --positive-label.": "point to as the positive label.",
    "Give the scale with --scale:": "Choose its scale in the form:",
    "set --scale to": "choose its scale in the form:",
    "give its --scale.": "choose its scale in the form.",
    "use --drop-incomplete": "tick --drop-incomplete",
    "Enter a valid “slug” consisting of": "A short name can have only",
    "Study with this Slug already exists.": "A study with this short name already exists.",
}


def in_admin_words(message: str) -> str:
    for phrase, wording in PHRASES.items():
        message = message.replace(phrase, wording)
    message = with_option_names(message, lambda name: FIELDS.get(name, f"“{name.replace('_', ' ').capitalize()}”"))
    return message.removeprefix("Slug: ")


def reword_errors(form: BaseForm) -> None:
    for name, errors in list(form.errors.items()):
        del form.errors[name]
        form.add_error(name, [in_admin_words(str(message)) for message in errors])
