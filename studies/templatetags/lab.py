from base64 import b64encode
from typing import Any

from django import template

from studies.models import Item, Study
from studies.models.conditions import ADVICE_COLUMN
from studies.protocol.formats.slider import in_words
from studies.protocol.wording.money import money
from studies.services.access import Visitor, studies_for
from studies.services.monitoring.next_step import next_step, with_progress

NEWEST_STUDIES = 15

register = template.Library()
register.filter(money)


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{round(100 * share, 1):g}%"


@register.filter
def advice_in_words(item: Item) -> list[tuple[str, str]]:
    """For each of the item's columns of advice, the main one first."""
    columns = sorted({ADVICE_COLUMN, *item.other_advice})
    return [(column, _advice_in_words(item.advice_in(column), item)) for column in columns]


def _advice_in_words(advice: Any, item: Item) -> str:
    match advice:
        case None:
            return "None"
        case {"option": place, "confidence": confidence} if confidence is not None:
            return f"{item.options[place]}, {percent(confidence)} sure"
        case {"option": place}:
            return str(item.options[place])
        case {"estimate": estimate, "low": low, "high": high} if low is not None:
            return f"{estimate:,.10g} ({low:,.10g} to {high:,.10g})"
        case {"estimate": estimate}:
            return f"{estimate:,.10g}"
    return in_words(100 * advice, item.option_0, item.option_1)


@register.filter
def varies_within(study: Study) -> bool:
    return study.gives_advice and study.protocol.get("conditions_vary", "between") != "between"


@register.filter
def jpeg_uri(image: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(image).decode()}"


@register.simple_tag
def newest_studies(user: Visitor) -> list[tuple[Any, Any]]:
    return [(study, next_step(study)) for study in with_progress(studies_for(user)).order_by("-pk")[:NEWEST_STUDIES]]
