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
from analysis.behaviour.models.observations import Observations, Situation, exposure, tensor
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.records.fitted import Randomised
from analysis.settings import Objective
from analysis.stats import measures

TRIALS_AT_ONCE = 2048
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
        whole_sittings = (np.bincount(seen.person, keep) > 0)[seen.person]
        self._context = ensemble.context(seen.where(whole_sittings))[torch.from_numpy(keep[whole_sittings])]
        self._first = seen.response_1[rows]
        self._activated = seen.activated[rows]
        self._right_side = tensor(measures.correct_confidence(1.0, self.trials["label"]))
        self._correction: Tensor | None = None
        self._latest: tuple[Tensor, Tensor] | None = None

    def correct(self, seed: int) -> None:
        """From now on, add the model's smoothed misses on these trials to its expected scores."""
        situation, expected = self._uncorrected(self.trials["advice_shown"])
        self._correction = fit_correction(situation, self._scores(situation) - expected, self.trials.person, seed)

    def predict(self) -> tuple[Floats, Floats, Floats]:
        """Under the advice really shown: each trial's chance of activation, its change if activated, and MEASURES."""
        situation = Situation.of(self._first, tensor(self.trials["advice_shown"]))
        parts = [
            torch.cat([_expected(each), each.change[..., None]], 2).mean(0)
            for _, each in self._forecasts(situation, torch.arange(len(self._first)))
        ]
        scores, change = torch.cat(parts).double().split([_SCORES.shape[1] + 1, 1], 1)
        expected = _by_label(scores, situation.direction == self._right_side)[0]
        return scores[:, -1].numpy(), change[:, 0].numpy(), expected.numpy()

    def observed(self) -> Floats:
        """The MEASURES of the real second answers, shape (trials, measures)."""
        situation = Situation.of(self._first, tensor(self.trials["advice_shown"]))
        return _by_label(self._scores(situation), situation.direction == self._right_side)[0].double().numpy()

    def expected(self, shown: Floats, past: Floats | None = None) -> NDArray[np.float32]:
        """Each member's expected MEASURES: under the true labels, then under the other ones.

        The shape is (2, members, trials, measures). `past` replaces the mean of each person's earlier departures.
        """
        situation, scores = self._uncorrected(shown, past)
        if self._correction is not None:
            scores = scores + correction(self._correction, situation)
        return _by_label(scores, situation.direction == self._right_side).numpy()

    def of_some(self, rows: NDArray[np.bool_]) -> Self:
        """Some of these trials. Their people's past is then incomplete, so `expected` must be given one."""
        some, index = copy(self), torch.from_numpy(np.flatnonzero(rows))
        some.trials, some._latest = self.trials.where(rows), None
        some._first, some._context = self._first[index], self._context[index]
        some._activated, some._right_side = self._activated[index], self._right_side[index]
        return some

    def expected_of_own_advice(self) -> Floats:
        """The expected MEASURES, had the advice really shown been the AI's own throughout. Shape (trials, measures)."""
        unaltered = copy(self)
        unaltered.trials, unaltered._latest = Trials(self.trials.table.with_columns(advice="advice_shown")), None
        return unaltered.expected(self.trials["advice_shown"])[0].mean(axis=0, dtype=float)

    def _scores(self, situation: Situation) -> Tensor:
        second = situation.direction * tensor(self.trials["response_2"])
        return torch.column_stack([_SCORES[_notch(second)], self._activated])

    def _uncorrected(self, shown: Floats, past: Floats | None = None) -> tuple[Situation, Tensor]:
        """The networks' own expected scores, shape (members, trials, scores), which the next call overwrites.

        One policy often shows the same as the last on most trials, so only the others are worked out again.
        """
        advice, exposed = tensor(shown), exposure(self.trials, shown, self.randomised, past)
        situation, inputs = Situation.of(self._first, advice, exposed), torch.column_stack([advice, exposed])
        before, scores = self._latest or (
            torch.full_like(inputs, torch.nan),
            torch.empty(len(self.ensemble), len(inputs), _SCORES.shape[1] + 1),
        )
        for rows, forecast in self._forecasts(situation, (inputs != before).any(1).nonzero()[:, 0]):
            scores.index_copy_(1, rows, _expected(forecast))
        self._latest = inputs, scores
        return situation, scores

    def _forecasts(self, situation: Situation, wanted: Tensor) -> Iterator[tuple[Tensor, Forecast]]:
        for start in range(0, len(wanted), TRIALS_AT_ONCE):
            rows = wanted[start : start + TRIALS_AT_ONCE]
            yield rows, self.ensemble.forecast(situation.of_rows(rows), self._context[rows])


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
