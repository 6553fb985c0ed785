"""The bonus that a person's answers earn, in exact arithmetic, and how it is explained to them."""

import math
from collections.abc import Sequence
from fractions import Fraction

from studies.models import Study
from studies.models.study import BonusRule
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.base import AnswerFormat, Row, Which
from studies.protocol.formats.by_name import format_of
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.money import money


def rule_in_force(study: Study) -> str:
    if not study.bonus_max_cents:
        return BonusRule.NONE
    if study.bonus_rule == BonusRule.SECOND_ANSWER and not study.gives_advice:
        return BonusRule.FIRST_ANSWER
    return study.bonus_rule


def recruit_cents(study: Study) -> int:
    """The most that one more person costs, before the platform's fee."""
    return study.base_pay_cents + (0 if study.bonus_rule == BonusRule.NONE else study.bonus_max_cents)


def pays_bonus(study: Study) -> bool:
    return rule_in_force(study) != BonusRule.NONE


def bonus_cents(study: Study, trials: Sequence[Row]) -> int:
    """Takes the finished trials that count, with the columns of the study's answer format."""
    rule, answer_format = rule_in_force(study), format_of(study)
    points = [
        answer_format.points(trial, which, proper=rule == BonusRule.PROPER)
        for trial in trials
        for which in _scored(trial, rule, answer_format)
    ]
    return _cents_for(study, sum(points, Fraction(0)) / len(points)) if points else 0


def bonus_rule(study: Study, arms: Sequence[Condition]) -> list[str]:
    """The rule in force, as it is told to someone who meets these arms."""
    rule, threshold = rule_in_force(study), round(study.bonus_threshold * 100)
    scored = {
        BonusRule.PROPER.value: _("Both of your answers to each question are scored, before and after the advice."),
        BonusRule.FIRST_ANSWER.value: _(
            "Only your first answer to each question is scored: the one that you give before the advice."
        ),
        BonusRule.SECOND_ANSWER.value: _(
            "Only your final answer to each question is scored: the one that you give after the advice."
        ),
    }
    answers_twice = [arm.has_first_answer for arm in arms]
    sentences = [scored.get(rule, "")] if any(answers_twice) else []
    if any(answers_twice) and not all(answers_twice):
        sentences.append(_("Where you answer a question only once, that answer is scored."))
    sentences.append(format_of(study).scoring(proper=rule == BonusRule.PROPER))
    # Work the example out with the code that pays, so that the two cannot disagree.
    points = 84 if rule == BonusRule.PROPER else max(50, threshold)
    most, amount = (
        money(cents, study.currency) for cents in (study.bonus_max_cents, _cents_for(study, Fraction(points, 100)))
    )
    pay = _("Your bonus is your average score, as a percentage of {most}. An average of {points} earns {amount}.")
    sentences.append(pay.format(most=most, points=points, amount=amount))
    if rule != BonusRule.PROPER:
        sentences.append(_("An average below {} earns no bonus.").format(threshold))
    return sentences


def _scored(trial: Row, rule: str, answer_format: AnswerFormat) -> list[Which]:
    """A trial with one answer has that one scored, under any rule."""
    both: tuple[Which, Which] = (1, 2)
    given = [which for which in both if answer_format.has_answer(trial, which)]
    by_rule = {BonusRule.FIRST_ANSWER.value: given[:1], BonusRule.SECOND_ANSWER.value: given[-1:]}
    return given if rule == BonusRule.PROPER else by_rule.get(rule, [])


def _cents_for(study: Study, score: Fraction) -> int:
    """Half a cent rounds up. A threshold would reward gambling, so the proper rule has none."""
    if rule_in_force(study) != BonusRule.PROPER and score < Fraction(str(study.bonus_threshold)):
        return 0
    return math.floor(score * study.bonus_max_cents + Fraction(1, 2))
