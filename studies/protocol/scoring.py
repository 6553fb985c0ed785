"""The bonus that a person's answers earn, in exact arithmetic."""

import math
from collections.abc import Sequence
from fractions import Fraction

from studies.models import Study
from studies.models.study import BonusRule

Answers = tuple[int, int, int | None]


def rule_in_force(study: Study) -> str:
    if not study.bonus_max_cents:
        return BonusRule.NONE
    if study.bonus_rule == BonusRule.SECOND_ANSWER and not study.gives_advice:
        return BonusRule.FIRST_ANSWER
    return study.bonus_rule


def bonus_cents(study: Study, trials: Sequence[Answers]) -> int:
    """From each trial's label and two answers, in hundredths. Half a cent rounds up."""
    rule = rule_in_force(study)
    scored = {BonusRule.FIRST_ANSWER.value: [0], BonusRule.SECOND_ANSWER.value: [1], BonusRule.PROPER.value: [0, 1]}
    toward_truth = [
        answer * (2 * label - 1)
        for label, *answers in trials
        for which in scored.get(rule, [])
        if (answer := answers[which]) is not None
    ]
    if not toward_truth:
        return 0
    if rule == BonusRule.PROPER:
        # One minus the Brier score. A threshold would reward gambling, so there is none.
        score = 1 - Fraction(sum((100 - answer) ** 2 for answer in toward_truth), 200**2 * len(toward_truth))
    else:
        score = Fraction(sum(toward_truth), 100 * len(toward_truth))
        if score < Fraction(str(study.bonus_threshold)):
            return 0
    return math.floor(score * study.bonus_max_cents + Fraction(1, 2))
