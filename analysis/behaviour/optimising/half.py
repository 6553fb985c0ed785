"""One half of the people with their own model, adjusted by what the randomised variation shows.

A network learns from everything that goes with the shown confidence, and leans towards smooth answers. So its misses
are regressed on the random departures from the advice, and the fitted line is added to its predictions. The network
then gives the shape of the response, and randomisation gives its slope. This is a one-step, or debiased, estimator
(Chernozhukov and others, The Econometrics Journal 2018).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.behaviour.fitting.replay import BETTER, COLUMN, Replay
from analysis.behaviour.optimising.surface import EITHER_SIDE, SAME_SIDE, Surface, cells_of
from analysis.data.scale import Floats, Integers
from analysis.policies.departure import departure, toward_advice
from analysis.policies.kinds import Identity
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.randomisation import Explored, Regression, departures

# Trials in one cell are so alike that the model's mean over this many of them stands for all.
TRIALS_FOR_A_CELL = 6


@dataclass(frozen=True)
class Effect:
    """What other advice would change for one half, against the identity. The last axis is always MEASURES."""

    by_trial: Floats  # (trials, measures): the model's prediction
    totals: Floats  # (members, measures): summed over the trials, and adjusted
    if_labels_flipped: Floats  # (measures,): the same sum, were every label the other one
    noise: Floats  # (trials, measures): each trial's share in the error of the adjustment


class Half:
    def __init__(self, replay: Replay, explored: Explored, settings: Settings) -> None:
        """`explored` covers the trials of both halves."""
        self.trials, self.keep = replay.trials, replay.keep
        self._replay, self._settings, self._range = replay, settings, (explored.least, explored.most)
        replay.correct(settings.seed)
        shown = self.trials["advice_shown"]
        misses = replay.observed() - replay.expected(shown)[0]
        self.misses: Floats = misses.mean(axis=0)
        self._regression = Regression.of(self._treatments(shown), self.misses, self.trials)
        # The treatments are already free of the controls, so each member's misses need not be.
        self._member_misses = misses.astype(np.float32)
        self._unchanged = Identity().show(self.trials["advice"])
        self._unchanged_treatments = self._treatments(self._unchanged).sum(axis=0)
        self._identity = replay.expected(self._unchanged)
        self.identity: Floats = self._identity[0].mean(axis=0, dtype=float)

    def effect(self, shown: Floats) -> Effect:
        is_identity = np.array_equal(shown, self._unchanged)
        change = (self._identity if is_identity else self._replay.expected(shown)) - self._identity
        leverage = self._regression.leverage(self._treatments(shown).sum(axis=0) - self._unchanged_treatments)
        totals = change.sum(axis=2, dtype=float) + leverage @ self._member_misses
        noise = leverage[:, None] * self._regression.residuals
        return Effect(change[0].mean(axis=0, dtype=float), totals[0], totals[1].mean(axis=0), noise)

    def due_to_departures(self) -> Floats:
        """What people did beyond responding to the advice in front of them, shape (trials, measures)."""
        return self._replay.observed() - self._replay.expected_of_own_advice()

    def surface(self, weights: Floats) -> Surface:
        """With each trial counted this many times."""
        totals = (self._membership * weights) @ self._table
        used = totals[:, 0] > 0
        count, side, advice, first, right, least, most = totals[used].T
        side, advice, first, right, least, most = np.divide([side, advice, first, right, least, most], count)
        # Each cell stands for a sitting in which all advice is re-shaped alike, so the past departure is its own.
        drawn = departure(advice[:, None], self._confidences)
        terms = self._terms(drawn, drawn, advice[:, None], first[:, None])
        column = COLUMN[self._settings.objective]
        objective = self._objective[used] + terms @ self._regression.weighted(weights)[:, column]
        return Surface(side, advice, first, right, least, most, count, BETTER[column] * objective)

    @property
    def _confidences(self) -> Floats:
        """Only calibration can move advice to the other side."""
        return EITHER_SIDE if self._settings.calibrate else SAME_SIDE

    @cached_property
    def _cell(self) -> Integers:
        return cells_of(self.trials, by_side=self._settings.calibrate)

    @cached_property
    def _membership(self) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(self._cell)), (self._cell, np.arange(len(self._cell)))))

    @cached_property
    def _table(self) -> Floats:
        """For each trial: 1, and the fields of a Surface up to `most`."""
        advice, ones = self.trials["advice"], np.ones(len(self.trials))
        columns = [
            ones,
            toward_advice(advice, ones) if self._settings.calibrate else ones,
            abs(advice),
            toward_advice(advice, self.trials["response_1"]),
            measures.accuracy(advice, self.trials["label"]),
            *(end[self.keep] for end in self._range),
        ]
        return np.column_stack(columns)

    @cached_property
    def _objective(self) -> Floats:
        """The model's mean objective in each cell, at each confidence."""
        # The trials by cell, in random order within each.
        order = np.lexsort([np.random.default_rng(self._settings.seed).random(len(self._cell)), self._cell])
        rows = np.zeros(len(order), dtype=bool)
        rows[order] = np.arange(len(order)) - np.searchsorted(self._cell[order], self._cell[order]) < TRIALS_FOR_A_CELL
        replay, cell, columns = self._replay.of_some(rows), self._cell[rows], []
        for confidence in self._confidences:
            shown = toward_advice(replay.trials["advice"], np.full(len(cell), confidence))
            expected = replay.expected(shown, past=departures(replay.trials, shown))
            columns.append(np.bincount(cell, expected[0, :, :, COLUMN[self._settings.objective]].mean(axis=0)))
        return np.column_stack(columns) / np.bincount(cell)[:, None]

    def _treatments(self, shown: Floats) -> Floats:
        now, advice = departures(self.trials, shown), self.trials["advice"]
        first = toward_advice(advice, self.trials["response_1"])
        return self._terms(now, self.trials.earlier_mean(now), abs(advice), first)

    def _terms(self, now: Floats, past: Floats, confidence: Floats, agreement: Floats) -> Floats:
        """The terms that were randomised, along a new last axis. Without randomisation there are none."""
        used = {"no": 0, "within_people": 3, "between_people": 4}[self._replay.randomised]
        return np.stack([now, now * confidence, now * agreement, past], axis=-1)[..., :used]
