"""The settings that earn a participant's pay, and so must stay out of anything that may be made public."""

import re
from copy import copy
from typing import Any

from studies.models import Study

SECRET_SETTINGS = ("return_url", "code_completed", "code_no_consent", "code_failed_check", "code_full")
WITHHELD = "[withheld]"
# The keys of the protocol that hold the lab's own words.
WRITTEN = ("title", "text", "introduction", "instructions")


def without_secrets(text: str, study: Study) -> str:
    """A lab may have typed a completion code into a text of its own."""
    for secret in filter(None, (getattr(study, name) for name in SECRET_SETTINGS)):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", WITHHELD, text)
    return text


def public_copy(study: Study) -> Study:
    """The study without those settings, wherever they stand. Never save it."""

    def cleaned(part: Any, key: str = "") -> Any:
        if isinstance(part, dict):
            return {name: cleaned(each, name) for name, each in part.items()}
        if isinstance(part, list):
            return [cleaned(each) for each in part]
        return without_secrets(part, study) if key in WRITTEN and isinstance(part, str) else part

    public = copy(study)
    public.protocol = cleaned(study.protocol)
    public.texts = {key: without_secrets(text, study) for key, text in study.texts.items()}
    for name in SECRET_SETTINGS:
        setattr(public, name, getattr(study, name) and WITHHELD)
    return public
