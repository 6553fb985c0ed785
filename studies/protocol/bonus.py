"""The bonus that a person's answers earn, in exact arithmetic, and how it is explained to them."""

import math
from collections.abc import Sequence
from fractions import Fraction

from django.utils.translation import gettext as _

from studies.models import Study
from studies.models.study import BonusRule
from studies.protocol.money import money

Answers = tuple[int, int, int | None]


def rule_in_force(study: Study) -> str:
    if not study.bonus_max_cents:
        return BonusRule.NONE
    if study.bonus_rule == BonusRule.SECOND_ANSWER and not study.gives_advice:
        return BonusRule.FIRST_ANSWER
    return study.bonus_rule


def pays_bonus(study: Study) -> bool:
    return rule_in_force(study) != BonusRule.NONE


def bonus_cents(study: Study, trials: Sequence[Answers]) -> int:
    """Each trial is its label and its two answers, in hundredths. Half a cent rounds up."""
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


def bonus_rule(study: Study) -> list[str]:
    """The rule in force, as participants are told it."""
    rule, most = rule_in_force(study), money(study.bonus_max_cents, study.currency)
    threshold = round(study.bonus_threshold * 100)
    if rule == BonusRule.PROPER:
        scored = _("Both of your answers to each question are scored, before and after the advice.")
        scale = _(
            "An answer scores 100 points if you are certain and right, 75 in the middle, and 0 if you are certain "
            "and wrong. You can expect the most points by showing exactly how sure you are."
        )
        answer, points = 20, 84
    else:
        if rule == BonusRule.FIRST_ANSWER:
            scored = _("Only your first answer to each question is scored: the one that you give before the advice.")
        else:
            scored = _("Only your final answer to each question is scored: the one that you give after the advice.")
        scale = _(
            "An answer scores 100 points if you are certain and right, 0 in the middle, and minus 100 if you are "
            "certain and wrong. Places between score in proportion."
        )
        answer = points = max(50, threshold)
    # Work the example out with the code that pays, so that the two cannot disagree.
    amount = money(bonus_cents(study, [(1, answer, answer)]), study.currency)
    pay = _("Your bonus is your average score, as a percentage of {most}. An average of {points} earns {amount}.")
    sentences = [scored] if study.gives_advice else []
    sentences += [scale, pay.format(most=most, points=points, amount=amount)]
    if rule != BonusRule.PROPER:
        sentences.append(_("An average below {} earns no bonus.").format(threshold))
    return sentences
