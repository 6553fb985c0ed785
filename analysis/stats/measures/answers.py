"""Scoring single answers. The functions take arrays on the signed scale, in the option frame, and broadcast."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.data.scale import Floats, Integers, hundredths, probability

PROBABILITY_LIMITS = (0.01, 0.99)
CALIBRATION_BINS = 10


def activated(first: ArrayLike, second: ArrayLike, threshold: float) -> NDArray[np.bool_]:
    """Whether the answer moved by more than the threshold, compared in whole hundredths."""
    return np.abs(hundredths(second) - hundredths(first)) > round(threshold * 100, 6)


def correct_confidence(answer: ArrayLike, label: ArrayLike) -> Floats:
    """The answer signed so that positive is right. It gives the label away, so it is for scoring only."""
    return np.multiply(answer, np.multiply(label, 2.0) - 1)


def accuracy(answer: ArrayLike, label: ArrayLike, midpoint: Literal["half", "wrong"] = "half") -> Floats:
    """1 on the right side and 0 on the wrong side."""
    side = np.sign(correct_confidence(answer, label))
    return (side + 1) / 2 if midpoint == "half" else np.maximum(side, 0.0)


def log_loss(answer: ArrayLike, label: ArrayLike) -> Floats:
    """Minus the log of the probability given to the true label, clamped so that certainty costs a finite amount."""
    return -np.log(np.clip(probability(correct_confidence(answer, label)), *PROBABILITY_LIMITS))


def brier(answer: ArrayLike, label: ArrayLike) -> Floats:
    """The squared distance of the answer's probability from the label."""
    return np.square(np.subtract(probability(answer), label))


def calibration_bin(answer: Floats) -> NDArray[np.int64]:
    """The bin of an answer's confidence in its own pick. A bin holds its lower edge, and the last one holds 1."""
    return np.minimum(np.round(np.abs(answer) * CALIBRATION_BINS, 9).astype(np.int64), CALIBRATION_BINS - 1)


def calibration_gaps(answer: Floats, label: Floats, *, of_label: bool = False) -> tuple[Floats, Integers]:
    """Each trial's stated probability less its outcome, and its bin.

    The probability is that of the chosen option, or with `of_label` that of label 1. Only the second sees an AI that
    overrates a rare label, since its errors on the two sides cancel in the first.
    """
    if of_label:
        # Five bins mirror each other on either side of the midpoint, which has one of its own.
        bins = np.sign(answer).astype(np.int64) * (1 + calibration_bin(answer) // 2) + CALIBRATION_BINS // 2
        return probability(answer) - label, bins
    return probability(np.abs(answer)) - accuracy(answer, label), calibration_bin(answer)


def ece(answer: Floats, label: Floats, *, of_label: bool = False) -> float | None:
    return ece_of(*calibration_gaps(answer, label, of_label=of_label))


def ece_of(gaps: Floats, bins: Integers) -> float | None:
    """Expected calibration error: the gap between probability and outcome in each bin, weighted by count."""
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(gaps)) if len(gaps) else None


def weight_of_advice(first: Floats, advice: Floats, second: Floats) -> Floats:
    """How much of the way to the advice an answer moved, from 0 to 1 (Harvey and Fischer, 1997). NaN if no way."""
    with np.errstate(over="ignore"):
        return np.clip((second - first) / np.where(advice == first, np.nan, advice - first), 0, 1)


def mean(values: Floats) -> float | None:
    """The mean of the values that are not NaN, if there are any."""
    total, count = float(values.sum()), len(values)
    if math.isnan(total):
        count -= int(np.count_nonzero(np.isnan(values)))
        # Of a number and NaN, fmax and fmin give the number. This is far quicker than selecting the numbers.
        total = float(np.fmax(values, 0).sum() + np.fmin(values, 0).sum())
    return total / count if count else None


def median(values: Floats) -> float | None:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else None
