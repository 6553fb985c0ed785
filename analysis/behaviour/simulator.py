"""Replay real trials through a frozen ensemble, with other advice shown."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis import measures
from analysis.behaviour.design import Forecast
from analysis.behaviour.ensemble import Ensemble
from analysis.behaviour.observations import Observations, Situation, tensor
from analysis.scale import Floats
from analysis.settings import Objective
from analysis.trials import Trials

TRIALS_AT_ONCE = 1024
MEASURES = ("accuracy", "log_loss", "confidence", "activation_rate", "midpoint")
# Multiplying a measure by this makes higher better.
BETTER = np.array([1, -1, 1, 1, 1])
COLUMN: dict[Objective, int] = {"accuracy": 0, "log-loss": 1}

_ANSWERS = np.arange(-100, 101) / 100
_SCORES = np.column_stack([measures.accuracy(_ANSWERS, 1), measures.log_loss(_ANSWERS, 1), _ANSWERS, _ANSWERS == 0])


class Simulator:
    """One ensemble and some of the trials. Each person's history stays as it really was."""

    def __init__(self, ensemble: Ensemble, trials: Trials, seen: Observations, keep: NDArray[np.bool_]) -> None:
        self.ensemble, self.keep, self.trials = ensemble, keep, trials.where(keep)
        rows = torch.from_numpy(keep)
        self._first, self._context = seen.response_1[rows], ensemble.context(seen)[rows]
        self._right_side = tensor(measures.correct_confidence(1.0, self.trials["label"]))

    def predict(self) -> tuple[Floats, Floats]:
        """Each trial's probability of activation and change given activation, under the advice really shown."""
        forecasts = self._forecasts(self.trials["advice_shown"])
        both = torch.cat([torch.stack([each.activation, each.change]).mean(1) for _, _, each in forecasts], 1)
        return both[0].double().numpy(), both[1].double().numpy()

    def totals(self, shown: Floats, group: NDArray[np.int64], groups: int) -> Floats:
        """Each member's expected MEASURES, summed within groups of trials. Shape (members, groups, measures)."""
        members, group_of = len(self.ensemble), torch.tensor(group)
        tally, activation = torch.zeros(members, groups * len(_ANSWERS)), torch.zeros(members, groups)
        for rows, situation, forecast in self._forecasts(shown):
            # The label enters only here, after the forecast, to score it.
            answer = (forecast.answers * (100 * situation.direction * self._right_side[rows])).round_().long()
            tally.scatter_add_(
                1, answer.add_(100 + len(_ANSWERS) * group_of[rows]).flatten(1), forecast.chances.flatten(1)
            )
            activation.index_add_(1, group_of[rows], forecast.activation)
        scored = (tally.view(members, groups, -1) @ tensor(_SCORES)).double().numpy()
        return np.insert(scored, MEASURES.index("activation_rate"), activation.numpy(), axis=2)

    def _forecasts(self, shown: Floats) -> Iterator[tuple[slice, Situation, Forecast]]:
        advice: Tensor = tensor(shown)
        for start in range(0, len(advice), TRIALS_AT_ONCE):
            rows = slice(start, start + TRIALS_AT_ONCE)
            situation = Situation.of(self._first[rows], advice[rows])
            yield rows, situation, self.ensemble.forecast(situation, self._context[rows])
