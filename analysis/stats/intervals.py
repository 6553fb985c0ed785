"""Means over trials, with 95% intervals that take the participant as the unit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from analysis.data.scale import Floats, hundredths
from analysis.stats.comparison import ALPHA
from analysis.stats.measures import mean

ANSWER_BINS = 21

Integers = NDArray[np.int64]


class Estimate(NamedTuple):
    """There is no interval with fewer than two people, or where people do not differ at all."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def within(self, least: float, most: float) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def mean_estimate(values: Floats, person: Integers) -> Estimate:
    """The mean of the values that are not NaN. Both arguments have shape (trials,)."""
    centre, present = mean(values), ~np.isnan(values)
    if centre is None:
        return Estimate(None)
    return _around(centre, (values[present] - centre) / present.sum(), person[present])


def answer_bin(correct_confidence: Floats) -> Integers:
    """The bins of the paper's Table 7, over first answers from surely wrong to surely right."""
    return np.minimum((hundredths(correct_confidence).astype(np.int64) + 100) * ANSWER_BINS // 200, ANSWER_BINS - 1)


def binned_estimate(values: Floats, bins: Integers, person: Integers) -> Estimate:
    """The mean over bins of the mean in each bin."""
    _, index, counts = np.unique(bins, return_inverse=True, return_counts=True)
    means = np.bincount(index, values) / counts
    return _around(float(means.mean()), (values - means[index]) / counts[index] / len(counts), person)


def _around(centre: float, influence: Floats, person: Integers) -> Estimate:
    """A t interval with a cluster-robust standard error, from each trial's share in the error of the estimate."""
    people = np.count_nonzero(np.bincount(person))
    spread = np.linalg.norm(np.bincount(person, influence))
    if people < 2 or spread < 1e-12:
        return Estimate(centre)
    margin = float(stdtrit(people - 1, 1 - ALPHA / 2) * spread * np.sqrt(people / (people - 1)))
    return Estimate(centre, centre - margin, centre + margin)
