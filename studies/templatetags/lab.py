from base64 import b64encode
from typing import Any

from django import template

from studies.models import Item
from studies.protocol.formats.slider import in_words
from studies.protocol.money import money
from studies.services.access import Visitor, studies_for
from studies.services.monitoring.next_step import next_step, with_progress

NEWEST_STUDIES = 15

register = template.Library()
register.filter(money)


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{round(100 * share, 1):g}%"


@register.filter
def advice_in_words(item: Item) -> str:
    return "None" if item.advice is None else in_words(100 * item.advice, item.option_0, item.option_1)


@register.filter
def jpeg_uri(image: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(image).decode()}"


@register.simple_tag
def newest_studies(user: Visitor) -> list[tuple[Any, Any]]:
    return [(study, next_step(study)) for study in with_progress(studies_for(user)).order_by("-pk")[:NEWEST_STUDIES]]
