"""The scores of choices among options. Those that need a probability are undefined for choices alone."""

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.stats.measures.answers import PROBABILITY_LIMITS, calibration_bin
from analysis.stats.measures.base import Calibration, OptionScores, only

CHOICES = {"advice": "advice_choice", "before": "choice_1", "after": "choice_2"}
CONFIDENCES = {
    "advice": "advice_confidence",
    "shown": "advice_confidence_shown",
    "before": "confidence_1",
    "after": "confidence_2",
}


class ChoiceScores(OptionScores):
    def _same(self, one: str, other: str) -> Floats:
        return self.column(f"{one} is {other}", lambda: pl.col(one) == pl.col(other))

    def _options(self) -> Floats:
        return self.column("options known", lambda: pl.col("options").fill_null(pl.col("label").n_unique()).clip(2))

    def _right(self, which: str) -> Floats:
        if which == "shown":
            return only(self._right("advice"), self.advice_rate() == 1)
        right = self._same(CHOICES[which], "label")
        # Had the label been any one of the other options, this is the chance of being right.
        return (1 - right) / (self._options() - 1) if self.flipped else right

    def _probabilities(self, which: str) -> tuple[Floats, Floats]:
        """Of the chosen option, and of each other option. What the choice leaves is taken to be spread evenly."""
        options = self._options()
        other = (1 - self.column(CONFIDENCES[which])) / options
        return 1 - (options - 1) * other, other

    def _log_loss(self, which: str) -> Floats:
        chosen, other = (-np.log(np.clip(each, *PROBABILITY_LIMITS)) for each in self._probabilities(which))
        return other + self._right(which) * (chosen - other)

    def _brier(self, which: str) -> Floats:
        """Half the sum over the options, so that with two it is the slider's Brier score."""
        chosen, other = self._probabilities(which)
        on_label = other + self._right(which) * (chosen - other)
        return (chosen**2 + (self._options() - 1) * other**2 + 1) / 2 - on_label

    def _met_advice_is_right(self) -> Floats:
        return self._right("advice")

    def calibration(self, of: str, *, of_label: bool = False) -> Calibration | None:
        gaps = self._probabilities(of)[0] - self._right(of)
        if of_label or not (known := ~np.isnan(gaps)).any():
            return None
        bins = calibration_bin(self.column(CONFIDENCES[of])[known])
        return Calibration(known, gaps[known], bins, self._right(of)[known])

    def accuracy_before(self) -> Floats:
        return self._right("before")

    def accuracy_after(self) -> Floats:
        return self._right("after")

    def advice_accuracy(self) -> Floats:
        return self._right("advice")

    def shown_accuracy(self) -> Floats:
        return self._right("shown")

    def base_rate(self) -> Floats:
        """The share of trials with label 1, where the labels are 0 and 1."""
        label = pl.col("label")
        return self.column("label is 1", lambda: pl.when(label.is_in(["0", "1"]).all()).then(label == "1"))

    def commoner_option_accuracy(self) -> Floats:
        label = self.column("label number", lambda: pl.col("label").rank("dense")).astype(np.int64)
        return (label == np.bincount(label, minlength=1).argmax()).astype(float)

    def log_loss_before(self) -> Floats:
        return self._log_loss("before")

    def log_loss_after(self) -> Floats:
        return self._log_loss("after")

    def advice_log_loss(self) -> Floats:
        return self._log_loss("advice")

    def brier_before(self) -> Floats:
        return self._brier("before")

    def brier_after(self) -> Floats:
        return self._brier("after")

    def advice_brier(self) -> Floats:
        return self._brier("advice")

    def own_advice(self) -> Floats:
        """A number that stands for the pick and its confidence. Picks are told apart only by whether they are right."""
        return 2 * self._right("advice") + np.nan_to_num(self.column("advice_confidence"))

    def sureness_before(self) -> Floats:
        return self.column("confidence_1")

    def switch_rate(self) -> Floats:
        return 1 - self._same("choice_1", "choice_2")

    def agreement_before(self) -> Floats:
        return self._same("choice_1", "advice_choice")

    def agreement_with_own_advice(self) -> Floats:
        return self.agreement_before()

    def agreement_rate(self) -> Floats:
        return self._same("choice_2", "advice_choice")

    def rair(self) -> Floats:
        return only(self._right("after"), (self._right("before") == 0) & (self._right("shown") == 1))

    def rsr(self) -> Floats:
        return only(self._right("after"), (self._right("before") == 1) & (self._right("shown") == 0))
