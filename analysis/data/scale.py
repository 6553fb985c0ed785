"""The signed scale: -1 is sure of the option with label 0, +1 is sure of the option with label 1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def hundredths(values: ArrayLike) -> Floats:
    """Count in whole hundredths. A value that takes a side keeps it: only 0 becomes 0."""
    # Round to nine places first, so that floating-point error neither takes a side nor breaks a tie.
    scaled = np.rint(np.multiply(values, 1e9)) / 1e7
    return np.sign(scaled) * np.maximum(np.rint(np.abs(scaled)), 1)


def probability(values: ArrayLike) -> Floats:
    """The probability of label 1."""
    return np.add(values, 1) / 2
