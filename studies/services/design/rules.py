"""Limits on a study's settings that the database does not hold, since an earlier release may have stored other values.

They apply to what is being set, whether by a form, a study file or a program, and never to what is already stored.
"""

from collections.abc import Mapping
from typing import Any

from analysis.errors import InputError
from studies.protocol.wording.texts import TEXTS, unknown_placeholders
from studies.services.design.study_settings import SETTINGS

MIN_PLACES = 1
MAX_CENTS = 100_000
MAX_PAGE_TEXT = 20_000
MONEY = ["base_pay_cents", "bonus_max_cents"]


def check_settings(values: Mapping[str, Any]) -> None:
    """Takes values that the model has already validated."""
    if values.get("places", MIN_PLACES) < MIN_PLACES:
        raise InputError(f"Places must be at least {MIN_PLACES}.")
    for setting in SETTINGS:
        if setting.name in MONEY and values.get(setting.name, 0) > MAX_CENTS:
            raise InputError(f"{setting.label} can be at most {MAX_CENTS // 100:,}, which is {MAX_CENTS:,} cents.")
    for key, markdown in values.get("texts", {}).items():
        if key not in TEXTS:
            raise InputError(f"There is no text called {key!r}.")
        if fault := text_fault(markdown):
            raise InputError(f"The text {key!r}: {fault}")


def text_fault(markdown: str) -> str:
    if len(markdown) > MAX_PAGE_TEXT:
        return f"A text can have at most {MAX_PAGE_TEXT:,} characters."
    if unknown := unknown_placeholders(markdown):
        return f"{{{unknown[0]}}} is not one of the placeholders that the Texts page lists."
    return ""
