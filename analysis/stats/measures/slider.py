"""The scores of answers on the slider."""

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.stats.measures import answers
from analysis.stats.measures.base import Calibration, OptionScores, only

COLUMNS = {"advice": "advice", "shown": "advice_shown", "before": "response_1", "after": "response_2"}


class SliderScores(OptionScores):
    def _of(self, which: str) -> Floats:
        return self.column(COLUMNS[which])

    def _met_advice(self) -> Floats:
        if self.trials.table["advice_shown"].has_nulls():
            return self.column("met advice", lambda: pl.coalesce("advice_shown", "advice"))
        return self._of("shown")

    def _accuracy(self, which: str) -> Floats:
        return answers.accuracy(self._of(which), self.base_rate(), self.settings.midpoint)

    def _agreement(self, answer: Floats, advice: Floats) -> Floats:
        return only(np.maximum(np.sign(answer * advice), 0), advice != 0)

    def _met_advice_is_right(self) -> Floats:
        return only(answers.accuracy(self._met_advice(), self.base_rate()), self._met_advice() != 0)

    def calibration(self, of: str, *, of_label: bool = False) -> Calibration | None:
        answer, label = self._of(of), self.base_rate()
        if not (known := ~np.isnan(answer)).any():
            return None
        if not known.all():
            answer, label = answer[known], label[known]
        gaps, bins = answers.calibration_gaps(answer, label, of_label=of_label)
        return Calibration(known, gaps, bins, label if of_label else answers.accuracy(answer, label))

    def base_rate(self) -> Floats:
        return 1 - self.column("label") if self.flipped else self.column("label")

    def commoner_option_accuracy(self) -> Floats:
        label = self.base_rate()
        return label if 2 * label.sum() >= len(label) else 1 - label

    def accuracy_before(self) -> Floats:
        return self._accuracy("before")

    def accuracy_after(self) -> Floats:
        return self._accuracy("after")

    def advice_accuracy(self) -> Floats:
        return self._accuracy("advice")

    def shown_accuracy(self) -> Floats:
        return self._accuracy("shown")

    def sensitivity_before(self) -> Floats:
        return only(self.accuracy_before(), self.base_rate() == 1)

    def sensitivity_after(self) -> Floats:
        return only(self.accuracy_after(), self.base_rate() == 1)

    def specificity_before(self) -> Floats:
        return only(self.accuracy_before(), self.base_rate() == 0)

    def specificity_after(self) -> Floats:
        return only(self.accuracy_after(), self.base_rate() == 0)

    def confidence_before(self) -> Floats:
        return answers.correct_confidence(self._of("before"), self.base_rate())

    def confidence_after(self) -> Floats:
        return answers.correct_confidence(self._of("after"), self.base_rate())

    def advice_confidence(self) -> Floats:
        return answers.correct_confidence(self._of("advice"), self.base_rate())

    def shown_confidence(self) -> Floats:
        return answers.correct_confidence(self._of("shown"), self.base_rate())

    def log_loss_before(self) -> Floats:
        return answers.log_loss(self._of("before"), self.base_rate())

    def log_loss_after(self) -> Floats:
        return answers.log_loss(self._of("after"), self.base_rate())

    def advice_log_loss(self) -> Floats:
        return answers.log_loss(self._of("advice"), self.base_rate())

    def brier_before(self) -> Floats:
        return answers.brier(self._of("before"), self.base_rate())

    def brier_after(self) -> Floats:
        return answers.brier(self._of("after"), self.base_rate())

    def advice_brier(self) -> Floats:
        return answers.brier(self._of("advice"), self.base_rate())

    def own_advice(self) -> Floats:
        return self._of("advice")

    def sureness_before(self) -> Floats:
        return abs(self._of("before"))

    def distance_to_advice(self) -> Floats:
        return abs(self._of("advice") - self._of("before"))

    def activation_rate(self) -> Floats:
        first = self._of("before")
        return only(answers.activated(first, self._of("after"), self.settings.activation_threshold), ~np.isnan(first))

    def switch_rate(self) -> Floats:
        """From one side to the other. The midpoint is on neither."""
        return np.maximum(np.sign(-self._of("before") * self._of("after")), 0)

    def agreement_before(self) -> Floats:
        return self._agreement(self._of("before"), self._met_advice())

    def agreement_with_own_advice(self) -> Floats:
        """Of the first answer, with the advice before any policy or noise, which belong to the arm."""
        return np.sign(self._of("before") * self._of("advice"))

    def agreement_rate(self) -> Floats:
        return self._agreement(self._of("after"), self._met_advice())

    def weight_of_advice(self) -> Floats:
        return answers.weight_of_advice(self._of("before"), self._of("shown"), self._of("after"))

    def rair(self) -> Floats:
        """Relative AI reliance (Schemmer et al., IUI 2023)."""
        return only(self.confidence_after() > 0, (self.confidence_before() < 0) & (self.shown_confidence() > 0))

    def rsr(self) -> Floats:
        """Relative self-reliance."""
        return only(self.confidence_after() > 0, (self.confidence_before() > 0) & (self.shown_confidence() < 0))
