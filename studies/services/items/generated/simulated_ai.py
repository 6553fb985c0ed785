"""The advice and explanations of a simulated AI. An explanation argues for the advice, whether that is right or not."""

import io
import math
from random import Random
from statistics import NormalDist
from typing import Any

from PIL import Image, ImageDraw

from analysis.simulation import AI_SEPARATION
from studies.models import Item
from studies.models.conditions import Explanation
from studies.protocol.formats.settings import EstimateSettings
from studies.protocol.questions.typed_numbers import written
from studies.services.items.stimuli import store_image

# With four options, this makes the simulated AI right about 80% of the time.
CHOICE_SEPARATION = 1.9


def advice_toward_truth(count: int, modesty: float = 1) -> list[float]:
    """Evenly spaced quantiles of the AI's advice, from the surest to the most mistaken.

    It states `modesty` times the log odds that it should.
    """
    impression = NormalDist(AI_SEPARATION)
    quantiles = (impression.inv_cdf(1 - (n + 0.5) / count) for n in range(count))
    return [round(math.tanh(modesty * AI_SEPARATION * each), 2) for each in quantiles]


def choice_advice(item: Item, rng: Random) -> dict[str, Any]:
    impressions = [rng.gauss(CHOICE_SEPARATION * (place == item.label)) for place in range(len(item.options))]
    odds = [math.exp(CHOICE_SEPARATION * each) for each in impressions]
    chances = [round(each / sum(odds), 4) for each in odds]
    return {"option": odds.index(max(odds)), "confidence": max(chances), "probabilities": chances}


def estimate_advice(item: Item, settings: EstimateSettings, rng: Random) -> dict[str, float]:
    spread = (settings.high - settings.low) / 30
    centre = rng.gauss(item.truth or 0, spread)
    ends = {"low": centre - 2 * spread, "estimate": centre, "high": centre + 2 * spread}
    return {name: round(min(max(end, settings.low), settings.high), settings.decimals) for name, end in ends.items()}


def explain(item: Item, kind: str, advice: Any, rng: Random) -> Any:
    """None if the item's stimulus cannot have this kind of explanation."""
    if isinstance(advice, dict):
        pick, side = written(advice["estimate"]) if "estimate" in advice else item.options[advice["option"]], 1
    else:
        pick, side = item.choices[advice > 0], 1 if advice > 0 else -1
    match kind:
        case Explanation.TEXT:
            return f"I took in the largest parts first, and judged the rest roughly. That points to: {pick}."
        case Explanation.HIGHLIGHTS if item.kind == "text":
            return sorted(item.text.split(), key=len)[-2:]
        case Explanation.IMPORTANCE if item.fields:
            return [[name, round(side * rng.uniform(-0.3, 0.9), 2)] for name, _ in item.fields]
        case Explanation.IMAGE:
            return store_image(_heat_map(item, rng))
    return None


def _heat_map(item: Item, rng: Random) -> bytes:
    """The item's picture, if it has one, with the places that the AI attended to."""
    picture = Image.new("RGB", (576, 384), "#f3f5f9")
    if item.image:
        with item.image.open("rb") as file, Image.open(file) as stimulus:
            picture = stimulus.convert("RGB").resize(picture.size)
    draw = ImageDraw.Draw(picture, "RGBA")
    for _ in range(3):
        draw.circle((rng.uniform(70, 506), rng.uniform(70, 314)), 65, fill="#d9206044")
    encoded = io.BytesIO()
    picture.save(encoded, "BMP")
    return encoded.getvalue()
