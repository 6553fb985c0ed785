"""What was randomised about the shown confidence in a set of trials, and regression on that variation alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analysis.data.scale import Floats, hundredths
from analysis.data.trials import Trials
from analysis.policies.departure import confidence_at, departure, toward_advice
from analysis.policies.kinds import evidence
from analysis.records.fitted import Randomised
from analysis.stats.intervals import less_item_means

# Departures with a smaller standard deviation than this are rounding, or too slight to learn from.
LEAST_SPREAD = 0.1
# Smaller tasks share their slopes on the controls.
TRIALS_FOR_OWN_SLOPES = 100
# The explored range is found in this many bands of the AI's confidence, without the outermost share at each end.
BANDS, TRIMMED = 8, 0.025
# Shown advice is rounded to hundredths, so this little beyond the range does not count as outside it.
ROUNDING = 0.015


def departures(trials: Trials, shown: Floats) -> Floats:
    return departure(hundredths(trials["advice"]) / 100, shown)


def controls(trials: Trials, *, first_answers: bool = True) -> Floats:
    """Smooth functions of what the draws could not affect, shape (trials, columns)."""
    advice = trials["advice"]
    sure, right = abs(advice), toward_advice(advice, 2 * trials["label"] - 1)
    columns = [sure, sure**2, np.sqrt(sure), evidence(sure), (sure - 0.9).clip(0), right, right * evidence(sure)]
    if first_answers:
        agreement = toward_advice(advice, trials["response_1"])
        columns += [agreement, agreement**2, agreement**3, agreement * sure, agreement * right]
    return np.column_stack(columns)


def held_fixed(values: Floats, trials: Trials, *, first_answers: bool = True) -> Floats:
    """What is left of each column with the task, the item, the raw advice and the first answer held fixed."""
    fixed = controls(trials, first_answers=first_answers)
    both = less_item_means(np.hstack([fixed, values]), trials.item, trials.task)
    fixed, values = np.split(both, [fixed.shape[1]], axis=1)
    task = np.where(np.bincount(trials.task)[trials.task] >= TRIALS_FOR_OWN_SLOPES, trials.task, -1)
    for rows in (task == number for number in np.unique(task)):
        own = fixed[rows]
        values[rows] -= own @ (_inverse(own.T @ own, len(own)) @ (own.T @ values[rows]))
    return values


def _inverse(moments: Floats, trials: float) -> Floats:
    """A direction in which the columns hardly vary is left out."""
    spreads, directions = np.linalg.eigh(moments)
    kept = spreads > 1e-8 * trials
    return directions[:, kept] / spreads[kept] @ directions[:, kept].T


@dataclass(frozen=True)
class Regression:
    """Least squares of outcomes on treatments, after `held_fixed` has been applied to both."""

    treatments: Floats  # (trials, terms)
    outcomes: Floats  # (trials, outcomes)

    @classmethod
    def of(cls, treatments: Floats, outcomes: Floats, trials: Trials, *, first_answers: bool = True) -> Self:
        both = held_fixed(np.hstack([treatments, outcomes]), trials, first_answers=first_answers)
        return cls(*np.split(both, [treatments.shape[1]], axis=1))

    def weighted(self, weights: Floats) -> Floats:
        """The coefficients with each trial counted this many times, shape (terms, outcomes)."""
        weighted = self.treatments.T * weights
        return _inverse(weighted @ self.treatments, weights.sum()) @ (weighted @ self.outcomes)

    @cached_property
    def coefficients(self) -> Floats:
        return self.weighted(np.ones(len(self.treatments)))

    @cached_property
    def residuals(self) -> Floats:
        return self.outcomes - self.treatments @ self.coefficients

    def leverage(self, contrast: Floats) -> Floats:
        """The weight of each trial's outcome in `contrast @ coefficients`, shape (trials,)."""
        return self.treatments @ (_inverse(self.treatments.T @ self.treatments, len(self.treatments)) @ contrast)


def what_was_randomised(trials: Trials, stated: bool) -> Randomised:
    """`stated` says that departures from the advice were drawn at random. Recorded draws on every trial say so too.

    One policy for everyone is no variation, however it was chosen, so the trials themselves have the last word.
    """
    if not len(trials) or not (stated or trials.all_explored):
        return "no"
    varied = held_fixed(departures(trials, trials["advice_shown"])[:, None], trials)[:, 0]
    sums, squares, counts = (np.bincount(trials.person, each) for each in (varied, varied**2, None))
    # The covariance between two trials of one person. People with a single trial have nothing to get used to.
    pairs = (counts * (counts - 1)).sum()
    between_people = (sums**2 - squares).sum() / pairs if pairs else varied.var()
    if between_people > LEAST_SPREAD**2:
        return "between_people"
    # A fixed policy that reads the first answer leaves a little variation that the controls do not catch.
    return "within_people" if varied.std() > 2 * LEAST_SPREAD else "no"


@dataclass(frozen=True)
class Explored:
    """The least and the most confidence that the data can speak for on each trial, toward its advice's side."""

    advice: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, trials: Trials, randomised: Randomised) -> Self:
        advice, shown = trials["advice"], trials["advice_shown"]
        if randomised == "no":
            # The model takes any confidence that it has seen for the same thing, whatever advice lay behind it.
            return cls(advice, *(np.full(len(advice), end) for end in (-abs(shown).max(), abs(shown).max())))
        drawn, ends = departures(trials, shown), np.zeros((2, len(advice)))
        band = np.searchsorted(np.quantile(abs(advice), np.arange(1, BANDS) / BANDS), abs(advice))
        for number in np.unique(band):
            ends[:, band == number] = np.quantile(drawn[band == number], [TRIMMED, 1 - TRIMMED])[:, None]
        return cls(advice, *confidence_at(advice, ends))

    def share_outside(self, shown: Floats) -> float:
        confidence = toward_advice(self.advice, shown)
        return float(((confidence < self.least - ROUNDING) | (confidence > self.most + ROUNDING)).mean())
