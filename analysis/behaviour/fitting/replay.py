"""Replay real trials through a frozen ensemble, with other advice shown."""

from collections.abc import Iterator
from copy import copy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from analysis.behaviour.fitting.correction import correction, fit_correction
from analysis.behaviour.fitting.ensemble import Ensemble
from analysis.behaviour.models.interface import Forecast
from analysis.behaviour.models.observations import Observations, Situation, exposure, tensor
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.records.fitted import Randomised
from analysis.settings import Objective
from analysis.stats import measures

TRIALS_AT_ONCE = 1024
MEASURES = ("accuracy", "log_loss", "confidence", "midpoint", "activation_rate")
# Multiplying a measure by this makes higher better.
BETTER = np.array([1, -1, 1, 1, 1])
COLUMN: dict[Objective, int] = {"accuracy": 0, "log-loss": 1}

# Each answer's scores where the first answer's side is right, and where it is wrong. Everything is worked out for both
# cases, so the label is needed only to pick one at the very end.
_ANSWERS = np.arange(-100, 101) / 100
_SCORERS = (measures.accuracy, measures.log_loss, measures.correct_confidence)
_SCORES = tensor(np.column_stack([*(score(_ANSWERS, label) for label in (1, 0) for score in _SCORERS), _ANSWERS == 0]))


class Replay:
    """An ensemble, and the trials of some of the people."""

    def __init__(
        self,
        ensemble: Ensemble,
        trials: Trials,
        seen: Observations,
        keep: NDArray[np.bool_],
        randomised: Randomised = "no",
    ) -> None:
        self.ensemble, self.keep, self.trials, self.randomised = ensemble, keep, trials.where(keep), randomised
        rows = torch.from_numpy(keep)
        self._first, self._context = seen.response_1[rows], ensemble.context(seen)[rows]
        self._activated = seen.activated[rows]
        self._right_side = tensor(measures.correct_confidence(1.0, self.trials["label"]))
        self._correction: Tensor | None = None

    def correct(self, seed: int) -> None:
        """From now on, add the model's smoothed misses on these trials to its expected scores."""
        shown = self.trials["advice_shown"]
        expected = torch.cat([_expected(forecast) for _, _, forecast in self._forecasts(shown)], 1)
        situation = Situation.of(self._first, tensor(shown))
        self._correction = fit_correction(situation, self._scores(situation) - expected, self.trials.person, seed)

    def predict(self) -> tuple[Floats, Floats]:
        """Each trial's probability of activation and change given activation, under the advice really shown."""
        forecasts = self._forecasts(self.trials["advice_shown"])
        both = torch.cat([torch.stack([each.activation, each.change]).mean(1) for _, _, each in forecasts], 1)
        return both[0].double().numpy(), both[1].double().numpy()

    def observed(self) -> Floats:
        """The MEASURES of the real second answers, shape (trials, measures)."""
        situation = Situation.of(self._first, tensor(self.trials["advice_shown"]))
        return _by_label(self._scores(situation), situation.direction == self._right_side)[0].double().numpy()

    def expected(self, shown: Floats, past: Floats | None = None) -> NDArray[np.float32]:
        """Each member's expected MEASURES: under the true labels, then under the other ones.

        The shape is (2, members, trials, measures). `past` replaces the mean of each person's earlier departures.
        """
        parts = []
        for rows, situation, forecast in self._forecasts(shown, past):
            scores = _expected(forecast)
            if self._correction is not None:
                scores += correction(self._correction, situation)
            parts.append(_by_label(scores, situation.direction == self._right_side[rows]))
        return torch.cat(parts, 2).numpy()

    def expected_of_own_advice(self) -> Floats:
        """The expected MEASURES, had the advice really shown been the AI's own throughout. Shape (trials, measures)."""
        unaltered = copy(self)
        unaltered.trials = Trials(self.trials.table.with_columns(advice="advice_shown"))
        return unaltered.expected(self.trials["advice_shown"])[0].mean(axis=0, dtype=float)

    def _scores(self, situation: Situation) -> Tensor:
        second = situation.direction * tensor(self.trials["response_2"])
        return torch.column_stack([_SCORES[_notch(second)], self._activated])

    def _forecasts(self, shown: Floats, past: Floats | None = None) -> Iterator[tuple[slice, Situation, Forecast]]:
        advice, exposed = tensor(shown), exposure(self.trials, shown, self.randomised, past)
        for start in range(0, len(advice), TRIALS_AT_ONCE):
            rows = slice(start, start + TRIALS_AT_ONCE)
            situation = Situation.of(self._first[rows], advice[rows], exposed[rows])
            yield rows, situation, self.ensemble.forecast(situation, self._context[rows])


def _by_label(scores: Tensor, first_side_is_right: Tensor) -> Tensor:
    if_right, if_wrong, either = scores.split(len(_SCORERS), -1)
    worlds = (first_side_is_right[:, None], ~first_side_is_right[:, None])
    return torch.stack([torch.cat([torch.where(right, if_right, if_wrong), either], -1) for right in worlds])


def _notch(answers: Tensor) -> Tensor:
    return (100 * answers + 100).round().int()


def _expected(forecast: Forecast) -> Tensor:
    """The mean of each score over the forecast answers, then activation. Shape (members, trials, scores)."""
    notches, chances = (values.mT.flatten(0, 1) for values in (_notch(forecast.answers), forecast.chances))
    scores = embedding_bag(notches, _SCORES, per_sample_weights=chances, mode="sum")
    return torch.cat([scores.view(*forecast.activation.shape, -1), forecast.activation[..., None]], 2)
