"""The scores of numeric estimates."""

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.stats.measures import answers
from analysis.stats.measures.base import Scores, only

# A robust error counts any error above this quantile as equal to it, so that no wild estimate decides anything.
CAPPED_AT = 0.95


class EstimateScores(Scores):
    def _error(self, column: str) -> Floats:
        return abs(self.column(column) - self.column("truth"))

    def _robust_error(self, column: str) -> Floats:
        return np.minimum(self._error(column), self.error_cap())

    def error_cap(self) -> Floats:
        """Each task has one cap for all its arms and for answers before and after advice, so they can be compared."""
        truth = pl.col("truth")
        first, final = ((pl.col(name) - truth).abs() for name in ("estimate_1", "estimate_2"))
        errors = first.append(final)
        # Where nearly every answer is exact, a cap of zero would hide the rest.
        cap = errors.filter(errors > 0).quantile(CAPPED_AT, "lower").over("task").fill_null(0)
        return self.column("error cap", lambda: cap)

    def own_advice(self) -> Floats:
        return self.column("advice_estimate")

    def error_before(self) -> Floats:
        return self._error("estimate_1")

    def error_after(self) -> Floats:
        return self._error("estimate_2")

    def advice_error(self) -> Floats:
        return self._error("advice_estimate")

    def robust_error_before(self) -> Floats:
        return self._robust_error("estimate_1")

    def robust_error_after(self) -> Floats:
        return self._robust_error("estimate_2")

    def advice_robust_error(self) -> Floats:
        return self._robust_error("advice_estimate")

    def advice_coverage(self) -> Floats:
        """Whether the advice's interval held the truth."""
        if not self.holds("advice_low"):
            return self.undefined
        return self.column("covered", lambda: pl.col("truth").is_between("advice_low", "advice_high"))

    def activation_rate(self) -> Floats:
        """Any change at all, since estimates have no common scale."""
        return abs(np.sign(self.column("estimate_2") - self.column("estimate_1")))

    def weight_of_advice(self) -> Floats:
        shown = only(self.column("advice_estimate"), self.advice_rate() == 1)
        return answers.weight_of_advice(self.column("estimate_1"), shown, self.column("estimate_2"))

    def weight_of_worse_advice(self) -> Floats:
        """What over-reliance is to choices, since advice on an estimate is never simply wrong."""
        return only(self.weight_of_advice(), self.advice_error() > self.error_before())
