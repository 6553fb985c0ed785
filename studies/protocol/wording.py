"""Sentences that follow from the design, and that staff cannot edit or switch off."""

from functools import lru_cache

from django.utils.translation import gettext as _

from studies.models import Study
from studies.models.study import BonusRule
from studies.protocol.compiled import Design, LiveArm, adviser
from studies.protocol.item_summary import summarise_items
from studies.protocol.money import money
from studies.protocol.scoring import bonus_cents, rule_in_force


def stated_source(study: Study) -> str:
    sentence = _("After each answer you will see advice from {}. It is right about {} of the time.")
    return sentence.format(adviser(study), f"{study.stated_accuracy}%")


def bonus_rule(study: Study) -> list[str]:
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
    # The example is worked by the code that pays, from one answer that scores those points.
    amount = money(bonus_cents(study, [(1, answer, answer)]), study.currency)
    pay = _("Your bonus is your average score, as a percentage of {most}. An average of {points} earns {amount}.")
    sentences = [scored] if study.gives_advice else []
    sentences += [scale, pay.format(most=most, points=points, amount=amount)]
    if rule != BonusRule.PROPER:
        sentences.append(_("An average below {} earns no bonus.").format(threshold))
    return sentences


@lru_cache(maxsize=128)
def disclosures(design: Design, arm: LiveArm | None) -> list[str]:
    """Everything that this person was shown or told that was not so."""
    study, sentences = design.study, []
    if not study.gives_advice:
        return []
    if arm and arm.policy.alters_confidence:
        sentences.append(
            _(
                "We altered the confidence of the advice that you saw. The marker did not always show how sure the "
                "advice really was: it could look surer, or less sure. We did this to learn which way of showing "
                "advice helps people most."
            )
        )
    if arm and arm.policy.needs_first_answer:
        sentences.append(_("Where the marker appeared also depended on your own first answer."))
    if arm and arm.noise:
        sentences.append(
            _(
                "On about half of the questions we altered the confidence at random, by moving the marker left or "
                "right. That could even put it on the other side."
            )
        )
    if study.true_source:
        sentence = _("We told you that the advice came from {}. In fact, it was {}.")
        sentences.append(sentence.format(adviser(study), study.true_source.rstrip(".")))
    accuracy = summarise_items(card.item for card in design.cards).accuracy
    if accuracy is not None and round(100 * accuracy) != study.stated_accuracy:
        sentence = _(
            "We told you that the advice is right about {} of the time. On our questions, the true figure is {}."
        )
        sentences.append(sentence.format(f"{study.stated_accuracy}%", f"{accuracy:.0%}"))
    return sentences
