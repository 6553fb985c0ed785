"""How an outcome changes over a person's trials, in each arm."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.data.scale import Floats, Integers
from analysis.records.context import Outcome
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference, Found, Test, difference_fields
from analysis.stats.intervals import Clusters

PER_TRIALS = 10


class Trend(Difference):
    """The change over ten trials, within people. Holm's correction is over the arms."""

    arm: str
    baseline_arm: str | None = None
    against_baseline: Difference | None = None  # this trend minus that arm's


@dataclass(frozen=True)
class Slope:
    estimate: float
    rows: Integers
    influence: Floats

    def __sub__(self, other: "Slope") -> "Slope":
        influence = np.concatenate([self.influence, -other.influence])
        return Slope(self.estimate - other.estimate, np.concatenate([self.rows, other.rows]), influence)

    def tested(self, clusters: Clusters) -> Found:
        clusters = clusters.of_rows(self.rows)
        over_people = clusters.over_people(self.influence)
        these_items = Test.of(self.estimate, over_people)
        over_both = clusters.adding_items(over_people, self.influence)
        return Found(self.estimate, these_items.covering([(self.estimate, over_both)]), these_items)


def trends(design: Design, outcomes: Iterable[Outcome], baseline: str) -> list[Trend]:
    return [trend for outcome in outcomes for trend in _trends(design, outcome, baseline)]


def _trends(design: Design, outcome: Outcome, baseline: str) -> list[Trend]:
    defined = [arm for arm in design.arms if design.defines(outcome, arm)]
    slopes = {arm: slope for arm in defined if (slope := _slope(design, outcome, design.arms[arm]))}
    reference = design.reference(outcome, baseline)
    others = [arm for arm in slopes if arm != reference] if reference in slopes else []
    gaps = [(slopes[arm] - slopes[reference or ""]).tested(design.clusters) for arm in others]
    against = {
        arm: {"baseline_arm": reference, "against_baseline": Difference(**fields)}
        for arm, fields in zip(others, difference_fields(outcome, gaps), strict=True)
    }
    own = difference_fields(outcome, [slope.tested(design.clusters) for slope in slopes.values()])
    return [Trend(arm=arm, **fields | against.get(arm, {})) for arm, fields in zip(slopes, own, strict=True)]


def _slope(design: Design, outcome: Outcome, rows: Integers) -> Slope | None:
    """With each person's own level in each task held fixed, so that who leaves early makes no trend."""
    trials, values = design.trials, design.scores.of_rows(rows)[OUTCOMES[outcome].score]
    if np.isnan(values.sum()):
        kept = np.flatnonzero(~np.isnan(values))
        rows, values = rows.take(kept), values.take(kept)
    sitting = design.sitting.take(rows)
    counts = np.maximum(np.bincount(sitting), 1)
    when, values = (
        each - (np.bincount(sitting, each) / counts).take(sitting)
        for each in (trials.earlier_trials.take(rows) / PER_TRIALS, values)
    )
    if (spread := float(when @ when)) < 1e-9:
        return None
    estimate = float(when @ values) / spread
    return Slope(estimate, rows, when / spread * (values - estimate * when))
