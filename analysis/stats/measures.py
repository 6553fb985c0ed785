"""What we measure on a trial, and the observed means over a set of trials.

The per-trial functions take arrays on the signed scale, in the option frame, and broadcast.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

from analysis.data.scale import Floats, Integers, hundredths, probability
from analysis.data.trials import Trials
from analysis.settings import Settings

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
    return np.heaviside(correct_confidence(answer, label), 0.5 if midpoint == "half" else 0.0)


def log_loss(answer: ArrayLike, label: ArrayLike) -> Floats:
    """Minus the log of the probability given to the true label, clamped so that certainty costs a finite amount."""
    return -np.log(np.clip(probability(correct_confidence(answer, label)), *PROBABILITY_LIMITS))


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
    """Expected calibration error: the gap between probability and outcome in each bin, weighted by count."""
    gaps, bins = calibration_gaps(answer, label, of_label=of_label)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(answer)) if len(answer) else None


def scores(trials: Trials, settings: Settings) -> dict[str, Floats]:
    """Every measure that is a mean over trials, shape (trials,), with NaN on the trials that it leaves out."""
    label, first, second = trials["label"], trials["response_1"], trials["response_2"]
    before, after = correct_confidence(first, label), correct_confidence(second, label)
    shown = correct_confidence(trials["advice_shown"], label)
    right = {"before": accuracy(first, label, settings.midpoint), "after": accuracy(second, label, settings.midpoint)}
    return {
        **{f"accuracy_{when}": each for when, each in right.items()},
        **{f"sensitivity_{when}": np.where(label == 1, each, np.nan) for when, each in right.items()},
        **{f"specificity_{when}": np.where(label == 0, each, np.nan) for when, each in right.items()},
        "base_rate": label,
        "commoner_option_accuracy": label if 2 * label.sum() >= len(label) else 1 - label,
        "shown_accuracy": accuracy(trials["advice_shown"], label, settings.midpoint),
        "advice_accuracy": accuracy(trials["advice"], label, settings.midpoint),
        "activation_rate": activated(first, second, settings.activation_threshold).astype(float),
        "confidence_before": before,
        "confidence_after": after,
        "log_loss_before": log_loss(first, label),
        "log_loss_after": log_loss(second, label),
        # Schemmer et al., IUI 2023: relative AI reliance and relative self-reliance.
        "rair": np.where((before < 0) & (shown > 0), after > 0, np.nan),
        "rsr": np.where((before > 0) & (shown < 0), after > 0, np.nan),
    }


def synergy(score: dict[str, Floats]) -> Floats:
    """Each trial's final accuracy, less that of whichever is better alone: the people, or the advice that they saw."""
    return score["accuracy_after"] - max(score["accuracy_before"], score["shown_accuracy"], key=np.sum)


def mean(values: Floats) -> float | None:
    """The mean of the values that are not NaN, if there are any."""
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else None


class Observed(BaseModel):
    """Means over trials. A measure that no trial defines is null."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    accuracy_before: float | None
    accuracy_after: float | None
    advice_accuracy: float | None
    shown_accuracy: float | None
    activation_rate: float | None
    confidence_before: float | None
    confidence_after: float | None
    log_loss_before: float | None
    log_loss_after: float | None
    ece: float | None
    human_ece: float | None
    label_ece: float | None
    shown_label_ece: float | None
    rair: float | None
    rsr: float | None
    synergy: float | None
    base_rate: float | None
    commoner_option_accuracy: float | None
    sensitivity_before: float | None
    sensitivity_after: float | None
    specificity_before: float | None
    specificity_after: float | None


def observed(trials: Trials, settings: Settings) -> Observed:
    score = scores(trials, settings)
    return Observed(
        **{name: mean(values) for name, values in score.items()},
        ece=ece(trials["advice"], trials["label"]),
        human_ece=ece(trials["response_1"], trials["label"]),
        label_ece=ece(trials["advice"], trials["label"], of_label=True),
        shown_label_ece=ece(trials["advice_shown"], trials["label"], of_label=True),
        synergy=mean(synergy(score)),
    )
