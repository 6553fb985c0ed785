"""What a test found, as results.json gives it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from analysis.records.context import Outcome, Scope
from analysis.records.fitted import Gain, Record
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.permutation import holm
from analysis.stats.intervals import Error


@dataclass(frozen=True)
class Test:
    """The interval is None where the data cannot bound it."""

    low: float | None
    high: float | None
    p_value: float

    @classmethod
    def of(cls, estimate: float, error: Error) -> "Test":
        if np.isinf(error.variance):
            return cls(None, None, 1)
        if error.variance < 1e-20:
            # Everyone differed by the same amount, which leaves only the sign test.
            return cls(None, None, 0.5**error.freedom if abs(estimate) > 1e-9 else 1)
        return cls(estimate - error.margin, estimate + error.margin, error.p_value(estimate))

    def covering(self, readings: list[tuple[float, Error]]) -> "Test":
        """The test that also covers each of these estimates with its error."""
        if self.low is None or self.high is None:
            return self
        low = min(self.low, *(centre - error.margin for centre, error in readings))
        high = max(self.high, *(centre + error.margin for centre, error in readings))
        if np.isinf(low):
            return Test(None, None, 1)
        disagree = min(centre for centre, _ in readings) < 0 < max(centre for centre, _ in readings)
        p_value = 1 if disagree else max(self.p_value, *(error.p_value(centre) for centre, error in readings))
        return Test(low, high, p_value)


@dataclass(frozen=True)
class Found:
    """An estimate with its two tests, before any correction."""

    estimate: float
    new_items: Test
    these_items: Test
    adjusted_for: tuple[str, ...] = field(default=(), kw_only=True)


class Tested(Record):
    """A 95% interval and its test. Holm's correction is over the arms."""

    low: float | None
    high: float | None
    p_value: float
    p_holm: float


class Difference(Tested):
    """Its own interval and test are for new people on new items. Time is compared as the log of a ratio."""

    outcome: Outcome
    estimate: float | None
    on_these_items: Tested
    # Scores of a trial, "item", "previous_arm", "participant" and terms for order. Null in earlier releases' results.
    adjusted_for: list[str] | None = None

    def test(self, scope: Scope) -> Tested:
        return self if scope == "new-items" else self.on_these_items

    def gain(self, scope: Scope) -> Gain | None:
        """Signed so that positive is better."""
        estimate, low, high = self.estimate, self.test(scope).low, self.test(scope).high
        if estimate is None or low is None or high is None:
            return None
        if OUTCOMES[self.outcome].better < 0:
            estimate, low, high = -estimate, -high, -low
        return Gain(estimate=estimate, low=low, high=high)


def corrected(family: Sequence[Test]) -> list[Tested]:
    p_values = holm(np.array([test.p_value for test in family]))
    return [Tested(**asdict(test), p_holm=p_holm) for test, p_holm in zip(family, p_values, strict=True)]


def difference_fields(outcome: Outcome, family: Sequence[Found]) -> list[dict[str, Any]]:
    """The fields of a `Difference` for each member of a family, corrected by Holm's method."""
    new_items, these_items = corrected([each.new_items for each in family]), corrected([e.these_items for e in family])
    return [
        {"outcome": outcome, "estimate": each.estimate, "on_these_items": these, **dict(new)}
        | {"adjusted_for": list(each.adjusted_for)}
        for each, new, these in zip(family, new_items, these_items, strict=True)
    ]
