"""What advice did to people's answers: on the whole, where it was right, and where it was wrong."""

import numpy as np
from numpy.typing import NDArray

from analysis.records.fitted import Record
from analysis.stats.comparing.design import Design
from analysis.stats.intervals import mean_estimate


class Change(Record):
    """In accuracy, or in the robust error of estimates. The interval is of after less before."""

    trials: int
    before: float
    after: float
    low: float | None
    high: float | None


class BeforeAndAfter(Record):
    """On the trials with advice between two answers. Advice on an estimate is right if it beat the first estimate."""

    overall: Change
    advice_right: Change | None
    advice_wrong: Change | None


def before_and_after(design: Design) -> BeforeAndAfter | None:
    scores, is_estimate = design.scores, design.trials.format == "estimate"
    measure = "robust_error" if is_estimate else "accuracy"
    before, after = scores[f"{measure}_before"], scores[f"{measure}_after"]
    advised = design.trials.advice_seen & ~np.isnan(before)
    if is_estimate:
        rightness = scores["error_before"] - scores["advice_error"]
    else:
        rightness = scores["shown_confidence"] if design.trials.format == "slider" else scores["shown_accuracy"] - 0.5

    def change(rows: NDArray[np.bool_]) -> Change | None:
        if not rows.any():
            return None
        first, final = before[rows], after[rows]
        _, low, high = mean_estimate(final - first, design.clusters.where(rows))
        return Change(trials=len(first), before=first.mean(), after=final.mean(), low=low, high=high)

    if (overall := change(advised)) is None:
        return None
    right, wrong = change(advised & (rightness > 0)), change(advised & (rightness < 0))
    return BeforeAndAfter(overall=overall, advice_right=right, advice_wrong=wrong)
