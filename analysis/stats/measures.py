"""What we measure on a trial, and the observed means over a set of trials.

The per-trial functions take arrays on the signed scale, in the option frame, and broadcast.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

from analysis.data.scale import Floats, hundredths, probability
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


def ece(answer: Floats, label: Floats) -> float | None:
    """Expected calibration error: the gap between confidence and accuracy in each bin, weighted by count."""
    if not len(answer):
        return None
    gaps = np.bincount(calibration_bin(answer), probability(np.abs(answer)) - accuracy(answer, label))
    return float(np.abs(gaps).sum() / len(answer))


def scores(trials: Trials, settings: Settings) -> dict[str, Floats]:
    """Every measure that is a mean over trials, shape (trials,), with NaN on the trials that it leaves out."""
    label, first, second = trials["label"], trials["response_1"], trials["response_2"]
    before, after = correct_confidence(first, label), correct_confidence(second, label)
    shown = correct_confidence(trials["advice_shown"], label)
    return {
        "accuracy_before": accuracy(first, label, settings.midpoint),
        "accuracy_after": accuracy(second, label, settings.midpoint),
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
    """Each trial's final accuracy, less that of whichever is better alone over these trials: the people or the AI."""
    return score["accuracy_after"] - max(score["accuracy_before"], score["advice_accuracy"], key=np.sum)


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
    activation_rate: float | None
    confidence_before: float | None
    confidence_after: float | None
    log_loss_before: float | None
    log_loss_after: float | None
    ece: float | None
    human_ece: float | None
    rair: float | None
    rsr: float | None
    synergy: float | None


def observed(trials: Trials, settings: Settings) -> Observed:
    score = scores(trials, settings)
    return Observed(
        **{name: mean(values) for name, values in score.items()},
        ece=ece(trials["advice"], trials["label"]),
        human_ece=ece(trials["response_1"], trials["label"]),
        synergy=mean(synergy(score)),
    )
