"""Student's t distribution. scipy has it, but loading scipy takes as long as all the rest of `hacal describe`."""

import math
from statistics import NormalDist

# Beyond this many degrees of freedom, the distribution is the normal one to six places.
AS_GOOD_AS_NORMAL = 1e7


def two_sided_p(t: float, freedom: float) -> float:
    if freedom > AS_GOOD_AS_NORMAL:
        return math.erfc(abs(t) / math.sqrt(2))
    total = freedom + t * t
    return _incomplete_beta(freedom / 2, 0.5, freedom / total, t * t / total)


def critical_value(level: float, freedom: float) -> float:
    """The t whose two-sided p is `level`, by Newton's method. It starts below the answer, and rises to it."""
    t = NormalDist().inv_cdf(1 - level / 2)
    if freedom > AS_GOOD_AS_NORMAL:
        return t
    t += (t**3 + t) / (4 * freedom)
    while True:
        log_density = -(freedom + 1) / 2 * math.log1p(t * t / freedom) - _log_beta(freedom / 2, 0.5)
        step = (two_sided_p(t, freedom) - level) * math.sqrt(freedom) / (2 * math.exp(log_density))
        t += step
        if not step > 1e-6 * t:
            return t


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised function, as a continued fraction by Lentz's method. `rest` is 1 - x, without its rounding."""
    if x <= 0:
        return 0
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, rest, x)
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = lower
    for m in range(1, 1000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            upper, lower = 1 + term / upper, 1 / (1 + term * lower)
            fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-13:
            break
    return math.exp(a * math.log(x) + b * math.log(rest) - _log_beta(a, b)) * fraction / a
