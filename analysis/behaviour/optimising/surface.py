"""What a model predicts for every confidence that could be shown, tabulated so that trying a policy is quick."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.behaviour.fitting.replay import BETTER, COLUMN, Simulator
from analysis.data.scale import Floats
from analysis.policies.kinds import evidence
from analysis.settings import Objective
from analysis.stats import measures

CONFIDENCES = np.array([0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98, 1])


@dataclass(frozen=True)
class Surface:
    """Trials with like advice, first answer and label share a cell. They are mirrored so that advice is positive."""

    advice: Floats  # (cells,)
    response_1: Floats
    label: Floats
    weight: Floats  # each cell's share of the trials
    merit: Floats  # (members, cells, confidences): the mean objective with that confidence shown; higher is better
    cell: NDArray[np.int64]  # (trials,)

    @classmethod
    def of(cls, simulator: Simulator, objective: Objective) -> Self:
        trials = simulator.trials
        side = np.sign(trials["advice"])
        mirror = np.where(side == 0, 1, side)
        advice, first = mirror * trials["advice"], mirror * trials["response_1"]
        label = measures.accuracy(mirror, trials["label"])
        keys = np.column_stack(
            [np.ceil(15 * evidence(advice)), np.sign(first) * np.ceil(6 * evidence(abs(first))), label]
        )
        cell = np.unique(keys @ [1000, 2, 1], return_inverse=True)[1]
        count, column = np.bincount(cell), COLUMN[objective]
        totals = [simulator.totals(side * confidence, cell, len(count))[..., column] for confidence in CONFIDENCES]
        return cls(
            advice=np.bincount(cell, advice) / count,
            response_1=np.bincount(cell, first) / count,
            label=np.bincount(cell, label) / count,
            weight=count / len(cell),
            merit=BETTER[column] * np.stack(totals, axis=2) / count[:, None],
            cell=cell,
        )

    @property
    def advice_accuracy(self) -> float:
        return float(self.weight @ measures.accuracy(self.advice, self.label))

    def resampled(self, member: int, trial_weights: Floats) -> Self:
        weight = np.bincount(self.cell, trial_weights)
        return replace(self, weight=weight / weight.sum(), merit=self.merit[member, None])

    def with_odds(self, factor: float) -> Self:
        """The same trials, weighted so that the odds of the advice being right are multiplied by the factor."""
        weight = self.weight * factor ** measures.accuracy(self.advice, self.label)
        return replace(self, weight=weight / weight.sum())
