import math

import pytest
from scipy import stats

from analysis.stats.student import critical_value, two_sided_p


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 7.5, 31, 500, 30_000, 9e6, 1e12, math.inf])
def test_the_distribution_agrees_with_scipys(freedom):
    for t in (0, 1e-9, -0.3, 1, 1.73, -1.96, 4, 12, 1e13):
        assert two_sided_p(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=1e-6, abs=1e-30)
    for level in (0.2, 0.05, 0.01, 0.001):
        assert critical_value(level, freedom) == pytest.approx(stats.t.isf(level / 2, freedom), rel=1e-6)
