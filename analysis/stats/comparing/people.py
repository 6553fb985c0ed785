"""The test of a contrast over people: for new people on these same items, or for a score that has no items."""

import math

import numpy as np

from analysis.data.scale import Floats
from analysis.stats.comparing.permutation import PERMUTATIONS, permutation_test
from analysis.stats.comparing.records import Test
from analysis.stats.comparing.regression import Fit
from analysis.stats.intervals import Error

# With more people than this, the t test gives the same answer as shuffling, in a hundredth of the time.
MOST_PEOPLE_SHUFFLED = 400


def over_people(
    fit: Fit, means: Floats, controls: list[Floats], seed: int, permutations: int = PERMUTATIONS
) -> tuple[Test, Error]:
    """Two separate groups of people get the permutation test. Every other contrast gets a t test."""
    present = ~np.isnan(means)
    if means.shape[1] > 2 or present.sum(axis=1).max() > 1 or present.sum() > MOST_PEOPLE_SHUFFLED:
        return Test.of(fit.estimate, fit.error), fit.error
    after = means[present][:, None]
    found = permutation_test(
        after,
        np.zeros_like(after),
        np.nonzero(present)[1] == 1,
        controls=np.column_stack([each[present] for each in controls]) if controls else None,
        permutations=permutations,
        seed=seed,
    )
    low, high, p_value = (float(each[0]) for each in (found.low, found.high, found.p_value))
    # The shuffled difference is the second group less the first, and the contrast may be any multiple of that.
    multiple = round(float(fit.weights[:, 1].sum()), 9)
    low, high = sorted([multiple * low, multiple * high])
    test = Test(None, None, p_value) if math.isnan(low) else Test(low, high, p_value)
    return test, Error((multiple * float(found.error[0])) ** 2, max(len(after) - 2, 1))
