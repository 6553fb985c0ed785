"""Replay real trials through a frozen ensemble, with other advice shown."""

from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from analysis.behaviour.fitting.correction import correction, fit_correction
from analysis.behaviour.fitting.ensemble import Ensemble
from analysis.behaviour.models.interface import Forecast
from analysis.behaviour.models.observations import Observations, Situation, tensor
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.settings import Objective
from analysis.stats import measures

TRIALS_AT_ONCE = 1024
MEASURES = ("accuracy", "log_loss", "confidence", "midpoint", "activation_rate")
# Multiplying a measure by this makes higher better.
BETTER = np.array([1, -1, 1, 1, 1])
COLUMN: dict[Objective, int] = {"accuracy": 0, "log-loss": 1}

# An answer's scores in both worlds: where the first answer's side is right, and where it is wrong. Everything is
# worked out for both, so the label is needed only to pick one at the very end.
_ANSWERS = np.arange(-100, 101) / 100
_SCORERS = (measures.accuracy, measures.log_loss, measures.correct_confidence)
_SCORES = tensor(np.column_stack([*(score(_ANSWERS, label) for label in (1, 0) for score in _SCORERS), _ANSWERS == 0]))


class Simulator:
    """One ensemble and some of the trials. Each person's history stays as it really was."""

    def __init__(self, ensemble: Ensemble, trials: Trials, seen: Observations, keep: NDArray[np.bool_]) -> None:
        self.ensemble, self.keep, self.trials = ensemble, keep, trials.where(keep)
        rows = torch.from_numpy(keep)
        self._first, self._context = seen.response_1[rows], ensemble.context(seen)[rows]
        self._activated = seen.activated[rows]
        self._right_side = tensor(measures.correct_confidence(1.0, self.trials["label"]))
        self._correction: Tensor | None = None

    def corrected(self, seed: int) -> Self:
        """A simulator whose scores agree with the real ones of these trials, situation by situation."""
        shown, simulator = self.trials["advice_shown"], copy(self)
        situation = Situation.of(self._first, tensor(shown))
        second = situation.direction * tensor(self.trials["response_2"])
        observed = torch.column_stack([_SCORES[_notch(second)], self._activated])
        expected = torch.cat([_expected(forecast) for _, _, forecast in self._forecasts(shown)], 1)
        simulator._correction = fit_correction(situation, observed - expected, self.trials.person, seed)
        return simulator

    def predict(self) -> tuple[Floats, Floats]:
        """Each trial's probability of activation and change given activation, under the advice really shown."""
        forecasts = self._forecasts(self.trials["advice_shown"])
        both = torch.cat([torch.stack([each.activation, each.change]).mean(1) for _, _, each in forecasts], 1)
        return both[0].double().numpy(), both[1].double().numpy()

    def totals(self, shown: Floats, group: NDArray[np.int64], groups: int) -> Floats:
        """Each member's expected MEASURES, summed within groups of trials. Shape (members, groups, measures)."""
        totals = torch.zeros(groups, len(self.ensemble), len(MEASURES), dtype=torch.float64)
        for rows, situation, forecast in self._forecasts(shown):
            scores = _expected(forecast)
            if self._correction is not None:
                scores += correction(self._correction, situation)
            if_right, if_wrong, either = scores.split(len(_SCORERS), 2)
            right = (situation.direction == self._right_side[rows])[:, None]
            scored = torch.cat([torch.where(right, if_right, if_wrong), either], 2)
            totals.index_add_(0, torch.tensor(group[rows]), scored.transpose(0, 1).double())
        return totals.transpose(0, 1).numpy()

    def _forecasts(self, shown: Floats) -> Iterator[tuple[slice, Situation, Forecast]]:
        advice = tensor(shown)
        for start in range(0, len(advice), TRIALS_AT_ONCE):
            rows = slice(start, start + TRIALS_AT_ONCE)
            situation = Situation.of(self._first[rows], advice[rows])
            yield rows, situation, self.ensemble.forecast(situation, self._context[rows])


def _notch(answers: Tensor) -> Tensor:
    return (100 * answers + 100).round().int()


def _expected(forecast: Forecast) -> Tensor:
    """The mean of each score over the forecast answers, then activation. Shape (members, trials, scores)."""
    notches, chances = (values.mT.flatten(0, 1) for values in (_notch(forecast.answers), forecast.chances))
    scores = embedding_bag(notches, _SCORES, per_sample_weights=chances, mode="sum")
    return torch.cat([scores.view(*forecast.activation.shape, -1), forecast.activation[..., None]], 2)
