"""95% intervals that take both the people and the items as samples.

Standard errors are clustered two ways (Cameron, Gelbach and Miller, 2011). They start from each trial's influence,
which is its share in the error of an estimate: for a mean, its distance from the mean over the number of trials.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers, hundredths
from analysis.data.trials import Trials

ALPHA = 0.05
ANSWER_BINS = 21
# A mean over fewer trials than this is mostly noise, and subtracting it would cost more precision than it brings.
TRIALS_FOR_OWN_MEAN = 20


class Estimate(NamedTuple):
    """There is no interval with fewer than two people or two items, or where the trials do not differ at all."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def within(self, least: float, most: float) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


@dataclass(frozen=True)
class Error:
    """The variance of an estimate, and the degrees of freedom that it is known with."""

    variance: float
    freedom: float

    def __add__(self, other: "Error") -> "Error":
        return Error.of_parts(self.variance + other.variance, self, other)

    @classmethod
    def of_parts(cls, variance: float, *parts: "Error") -> "Error":
        """Satterthwaite's degrees of freedom, for a variance that is worked out from these parts."""
        if math.isinf(variance):
            return cls(variance, 1)
        doubt = sum(part.variance**2 / part.freedom for part in parts)
        return cls(variance, max(variance**2 / doubt, min(part.freedom for part in parts)) if doubt else math.inf)

    @property
    def margin(self) -> float:
        return self.margin_at(ALPHA)

    def margin_at(self, level: float) -> float:
        # Loading scipy is slow, and the commands and pages that give no interval should not wait for it.
        from scipy.special import stdtrit  # noqa: PLC0415

        return float(stdtrit(self.freedom, 1 - level / 2)) * math.sqrt(self.variance)

    def p_value(self, estimate: float) -> float:
        """Two-sided, against a true value of 0."""
        from scipy.special import stdtr  # noqa: PLC0415

        return 2 * float(stdtr(self.freedom, -abs(estimate) / max(math.sqrt(self.variance), 1e-12)))


@dataclass(frozen=True)
class Clusters:
    """The person, the item and the pair of the two that each trial belongs to, as numbers from 0."""

    person: Integers
    item: Integers
    pair: Integers | None  # None where nobody met an item twice

    @classmethod
    def of(cls, trials: Trials) -> Self:
        pairs = np.sort(trials.person * trials.items + trials.item)
        return cls(trials.person, trials.item, trials.person_and_item if (pairs[1:] == pairs[:-1]).any() else None)

    def where(self, keep: NDArray[np.bool_]) -> Self:
        return self if keep.all() else self.of_rows(np.flatnonzero(keep))

    def of_rows(self, rows: Integers) -> Self:
        return type(self)(self.person.take(rows), self.item.take(rows), None if self.pair is None else self.pair[rows])

    @cached_property
    def effective_people(self) -> float:
        return _effective_count(self.person)

    @cached_property
    def effective_items(self) -> float:
        return _effective_count(self.item)

    def over_people(self, influence: Floats) -> Error:
        """The error for new people on these same items."""
        return _clustered(influence, self.person, self.effective_people)

    def over_both(self, influence: Floats) -> Error:
        """The error for new people on new items."""
        return self.adding_items(self.over_people(influence), influence)

    def adding_items(self, over_people: Error, influence: Floats, items: float | None = None) -> Error:
        """`items` is how many the estimate effectively rests on, if that is fewer than there are."""
        over_items = _clustered(influence, self.item, items or self.effective_items)
        # The noise of single trials is in both sums, so it is taken out once.
        twice = min(_sum_of_squares(influence, self.pair), over_people.variance, over_items.variance)
        variance = over_people.variance + over_items.variance
        return Error.of_parts(variance if math.isinf(variance) else variance - twice, over_people, over_items)

    def with_unlucky_items(
        self, count: int, estimate: float, if_flipped: float, error: Error, items: float | None = None
    ) -> tuple[float, Error]:
        """The estimate and its error, had the sample held this many more items whose labels went the other way.

        A few items on which sure advice is wrong carry most of a bold policy's cost. A small sample often has none,
        and then looks both better and steadier than it is. This is the remedy of Agresti and Coull (1998) for shares.
        """
        each = (if_flipped - estimate) / ((items or self.effective_items) + count)
        # The factor of 2 takes such items to vary about as much as they differ from the rest.
        return estimate + count * each, Error(error.variance + 2 * count * each**2, error.freedom)

    def around(self, centre: float, influence: Floats) -> Estimate:
        error = self.over_both(influence)
        if not 1e-24 < error.variance < math.inf:
            return Estimate(centre)
        return Estimate(centre, centre - error.margin, centre + error.margin)


def less_item_means(values: Floats, item: Integers, task: Integers) -> Floats:
    """Values of shape (trials, columns), less their item's mean in their task. A task's rare items share one mean."""
    cell = np.unique(item * (task.max() + 1) + task, return_inverse=True)[1]
    group = np.where(np.bincount(cell)[cell] >= TRIALS_FOR_OWN_MEAN, task.max() + 1 + cell, task)
    counts = np.maximum(np.bincount(group), 1)
    return values - np.column_stack([np.bincount(group, column) / counts for column in values.T])[group]


def mean_estimate(values: Floats, clusters: Clusters) -> Estimate:
    """The mean of the values that are not NaN."""
    present = ~np.isnan(values)
    if not present.any():
        return Estimate(None)
    centre = float(values[present].mean())
    return clusters.where(present).around(centre, (values[present] - centre) / present.sum())


def share_estimate(values: Floats, clusters: Clusters) -> Estimate:
    """The same for values from 0 to 1, with Wilson's interval, which holds better near either end."""
    share, low, high = mean_estimate(values, clusters)
    if share is None or low is None or high is None:
        return Estimate(share)
    margin = (high - low) / 2
    pull = margin**2 / (share * (1 - share))
    centre, reach = share + pull / 2, math.sqrt(margin**2 + pull**2 / 4)
    return Estimate(share, (centre - reach) / (1 + pull), (centre + reach) / (1 + pull))


def answer_bin(correct_confidence: Floats) -> Integers:
    """The bins of the paper's Table 7, over first answers from surely wrong to surely right."""
    return np.minimum((hundredths(correct_confidence).astype(np.int64) + 100) * ANSWER_BINS // 200, ANSWER_BINS - 1)


def binned_estimate(values: Floats, bins: Integers, clusters: Clusters) -> Estimate:
    """The mean over bins of the mean in each bin."""
    _, index, counts = np.unique(bins, return_inverse=True, return_counts=True)
    means = np.bincount(index, values) / counts
    return clusters.around(float(means.mean()), (values - means[index]) / counts[index] / len(counts))


def ece_estimate(gaps: Floats, bins: Integers, clusters: Clusters) -> Estimate:
    """Expected calibration error, from each trial's bin and its stated probability less its outcome.

    Noise in a bin adds to ECE whichever way it goes, so the low end also subtracts what noise is expected to add.
    """
    if not len(gaps):
        return Estimate(None)
    totals = np.bincount(bins, gaps)
    signed = np.where(totals < 0, -1, 1)[bins] * gaps
    ece, low, high = clusters.around(float(abs(totals).sum() / len(gaps)), (signed - signed.mean()) / len(gaps))
    if low is None:
        return Estimate(ece)
    noise = 0.0
    for number in np.flatnonzero(np.bincount(bins)):
        inside = bins == number
        # The gaps are not centred, since this is the noise that a calibrated bin would have.
        spread = math.sqrt(2 / math.pi * clusters.where(inside).over_both(gaps[inside] / len(gaps)).variance)
        # A bin with one item or one person says nothing about its own noise, so all of its gap may be noise.
        noise += spread if 0 < spread < math.inf else abs(totals[number]) / len(gaps)
    return Estimate(ece, max(low - noise, 0), high).within(0, 1)


def _clustered(influence: Floats, cluster: Integers, count: float) -> Error:
    if count < 1 + 1e-9:
        return Error(math.inf, 1)
    return Error(_sum_of_squares(influence, cluster) * count / (count - 1), max(count - 1, 1))


def _sum_of_squares(influence: Floats, cluster: Integers | None) -> float:
    return float(np.square(influence if cluster is None else np.bincount(cluster, influence)).sum())


def _effective_count(cluster: Integers) -> float:
    """Kish's count: clusters of unequal size are worth fewer equal ones."""
    return len(cluster) ** 2 / max(float(np.square(np.bincount(cluster), dtype=float).sum()), 1)
