"""Each outcome in words that need no glossary."""

import math
from dataclasses import dataclass

from analysis.records.context import Outcome
from analysis.report.numbers import DECIMAL, PERCENT, WHOLE_PERCENT, Number, Unit, unit_for
from analysis.report.scores import SECONDS


@dataclass(frozen=True)
class Plain:
    """`more` and `less` follow "people", for a higher and a lower value of the outcome."""

    topic: str
    more: str
    less: str
    axis: str
    unit: Unit | None = WHOLE_PERCENT  # None for the study's own
    of: str = ""  # follows a level


def _how_often(did: str, axis: str) -> Plain:
    return Plain(f"how often people {did}", f"{did} more often", f"{did} less often", axis, of=" of the time")


def _how_far(advice: str, axis: str) -> Plain:
    further, less_far = f"moved further towards {advice}", f"moved less far towards {advice}"
    return Plain(f"how far people moved towards {advice}", further, less_far, axis, of=" of the way")


PLAIN: dict[Outcome, Plain] = {
    "error": Plain(
        "how far people ended from the truth",
        "ended further from the truth",
        "ended closer to the truth",
        "Distance from the truth",
        None,
    ),
    "log-loss": Plain(
        "the probability that people put on the right answer",
        "put less probability on the right answer",
        "put more probability on the right answer",
        "Probability put on the right answer",
    ),
    "accuracy": _how_often("were right", "Right answers"),
    "confidence": Plain(
        "how far people leant towards the right answer",
        "leant further towards the right answer",
        "leant less far towards the right answer",
        "Confidence in the right answer",
        DECIMAL,
    ),
    "activation": _how_often("moved their answer", "Moved their answer"),
    "brier": Plain(
        "how close people's probabilities were to the truth",
        "gave probabilities further from the truth",
        "gave probabilities closer to the truth",
        "Brier score (lower is better)",
        DECIMAL,
    ),
    "switch-rate": _how_often("switched their answer", "Switched their answer"),
    "agreement": _how_often("agreed with the advice", "Agreed with the advice"),
    "weight-of-advice": _how_far("the advice", "Share of the way moved to advice"),
    "weight-of-worse-advice": _how_far("advice that was worse than their own estimate", "Moved towards worse advice"),
    "over-reliance": _how_often("followed wrong advice", "Followed wrong advice"),
    "under-reliance": _how_often("ignored right advice", "Ignored right advice"),
    "time": Plain("how long people took", "took longer", "were quicker", "Time for a question", SECONDS),
    "trial-rating": Plain("people's ratings", "gave higher ratings", "gave lower ratings", "Rating", Unit(2)),
    "requests": _how_often("asked for advice", "Asked for advice"),
}


def plain_levels(outcome: Outcome, *means: float) -> list[Number]:
    """Log loss becomes the probability that it stands for, and log time becomes seconds: both are geometric means."""
    if outcome in ("log-loss", "time"):
        means = tuple(math.exp(mean if outcome == "time" else -mean) for mean in means)
    unit = PLAIN[outcome].unit or unit_for(*means)
    # A decimal is spared unless it is needed to tell the levels apart.
    if unit is WHOLE_PERCENT and len(means) > 1 and max(means) - min(means) < 0.03:
        unit = PERCENT
    return list(map(unit, means))
