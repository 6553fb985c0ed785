"""The unit that each score is written in."""

import math

from analysis.report.numbers import CHANGE, DECIMAL, FINE_CHANGE, PERCENT, POINTS, Number, Unit, unit_for
from analysis.stats.intervals import Estimate

SECONDS = Unit(1, suffix="\N{NO-BREAK SPACE}s")
SHARE = (PERCENT, 0, 1)
# The unit and the range of each kind of score, by a part of its name. Errors have the study's own unit.
KINDS: dict[str, tuple[Unit | None, float, float]] = {
    "accuracy_change": (POINTS, -1, 1),
    "synergy": (POINTS, -1, 1),
    "confidence_change": (CHANGE, -2, 2),
    "confidence": (DECIMAL, -1, 1),
    "log_loss_gain": (FINE_CHANGE, -math.inf, math.inf),
    "log_loss": (DECIMAL, 0, math.inf),
    "brier": (DECIMAL, 0, 1),
    "weight_of_advice": (DECIMAL, 0, 1),
    "weight_of_worse_advice": (DECIMAL, 0, 1),
    "error_change": (None, -math.inf, math.inf),
    "error": (None, 0, math.inf),
    "log_seconds": (SECONDS, 0, math.inf),
    "trial_rating": (Unit(2), -math.inf, math.inf),
    "": SHARE,
}


def is_share(score: str) -> bool:
    return _kind(score) == SHARE


def number_of(score: str, estimate: Estimate, typical_error: float | None = None) -> Number:
    """`typical_error` sets the digits of an error."""
    unit, least, most = _kind(score)
    if score == "log_seconds":
        estimate = Estimate(*(None if each is None else math.exp(min(each, 20)) for each in estimate))
    return (unit or unit_for(typical_error, signed=score.endswith("_change")))(*estimate.within(least, most))


def _kind(score: str) -> tuple[Unit | None, float, float]:
    return next(kind for part, kind in KINDS.items() if part in score)
