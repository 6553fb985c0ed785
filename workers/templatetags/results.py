from django import template

from analysis.records.context import Outcome
from analysis.records.fitted import Gain
from analysis.report.numbers import UNDEFINED, gain_in

register = template.Library()


@register.filter
def gain(found: Gain | None, outcome: Outcome) -> str:
    """With the sign and the unit that the report gives it."""
    return str(gain_in(outcome, found)) if found else UNDEFINED
