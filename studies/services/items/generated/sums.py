"""Sums to be judged at a glance. They suit a choice, and an estimate in any range and unit."""

from random import Random

from studies.models import Item
from studies.models.design import StimulusKind
from studies.protocol.formats.settings import EstimateSettings
from studies.protocol.questions.typed_numbers import written

PARTS = ["North", "South", "East", "West", "Centre"]
OPTIONS = 4
# The range of the totals that a choice asks about.
CHOICE_TOTALS = EstimateSettings(low=200, high=900)


def estimate_item(settings: EstimateSettings, kind: str, rng: Random) -> Item:
    total = round(settings.low + rng.uniform(0.2, 0.8) * (settings.high - settings.low), settings.decimals)
    shares = [rng.uniform(1, 4) for _ in PARTS]
    parts = [round(total * share / sum(shares), settings.decimals) for share in shares[1:]]
    amounts = [f"{written(part, settings.decimals)} {settings.unit}".rstrip() for part in [*parts, total - sum(parts)]]
    item = Item(question="At a glance, what do these add up to?", truth=total)
    if kind == StimulusKind.TEXT:
        item.kind, item.text = kind, " + ".join(amounts)
    else:
        item.kind, item.fields = StimulusKind.FIELDS, [list(pair) for pair in zip(PARTS, amounts, strict=True)]
    return item


def choice_item(kind: str, rng: Random) -> Item:
    item = estimate_item(CHOICE_TOTALS, kind, rng)
    total, gap = item.truth or 0, rng.randint(8, 30)
    item.truth, item.label = None, rng.randrange(OPTIONS)
    item.options = [written(total + gap * (place - item.label)) for place in range(OPTIONS)]
    return item
