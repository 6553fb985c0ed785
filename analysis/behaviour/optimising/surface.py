"""The predicted objective for every confidence that could be shown, tabulated so that trying a policy is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from analysis.data.scale import Floats, Integers
from analysis.data.trials import Trials
from analysis.policies.departure import toward_advice
from analysis.policies.kinds import evidence

SAME_SIDE = np.array([0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98, 1])
EITHER_SIDE = np.concatenate([-SAME_SIDE[::-2], SAME_SIDE])


def cells_of(trials: Trials, *, by_side: bool) -> Integers:
    """Trials with about the same advice and first answer share a cell. So do mirror images, unless `by_side`."""
    advice, first = trials["advice"], toward_advice(trials["advice"], trials["response_1"])
    right = toward_advice(advice, 2 * trials["label"] - 1) > 0
    keys = [np.ceil(12 * evidence(abs(advice))), np.sign(first) * np.ceil(4 * evidence(abs(first))), right]
    return np.unique(np.column_stack([*keys, by_side & (advice < 0)]) @ [1000, 4, 2, 1], return_inverse=True)[1]


@dataclass(frozen=True)
class Surface:
    """One row for each cell. Values are signed so that positive is on the advice's side."""

    side: Floats  # of the advice, -1 or 1; always 1 where mirror images share a cell
    advice: Floats
    response_1: Floats
    right: Floats  # 1 where the advice is right, and 0 where it is wrong
    least: Floats  # the explored range of shown confidence
    most: Floats
    weight: Floats  # the number of trials
    objective: Floats  # (cells, confidences): the mean objective with that confidence shown; higher is better

    @classmethod
    def joined(cls, surfaces: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(each, field.name) for each in surfaces]) for field in fields(cls)))

    @property
    def confidences(self) -> Floats:
        return SAME_SIDE if self.objective.shape[1] == len(SAME_SIDE) else EITHER_SIDE

    @property
    def advice_accuracy(self) -> float:
        return float(np.average(self.right, weights=self.weight))

    def with_odds(self, factor: float) -> Self:
        """The same trials, weighted so that the odds of the advice being right are multiplied by the factor."""
        return replace(self, weight=self.weight * factor**self.right)
