"""What a study must own up to. The checklist asks for ethics approval of it, and the debrief tells participants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from studies.models import Study
from studies.protocol.compiled import Arms, Design
from studies.protocol.conditions.briefing import adviser
from studies.protocol.conditions.condition import Condition
from studies.protocol.item_summary import summarise_items
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.wording.language import speaking, translatable
from studies.protocol.wording.language import translate as _


@dataclass(frozen=True)
class Disclosure:
    applies: Callable[[Condition], bool]
    # Completes "Ethics approval for ..." in the checklist.
    practice: str
    debrief: str


DISCLOSURES = [
    Disclosure(
        lambda arm: arm.policy.alters_confidence,
        "altering the AI's confidence",
        translatable(
            "We altered the confidence of the advice that you saw. It did not always show how sure the "
            "advice really was: it could look surer, or less sure. We did this to learn which way of showing "
            "advice helps people most."
        ),
    ),
    Disclosure(
        lambda arm: arm.policy.needs_first_answer,
        "altering the AI's confidence",
        translatable("How sure it looked also depended on your own first answer."),
    ),
    Disclosure(
        lambda arm: arm.policy.changes_sides,
        "showing the advice on the side that the AI did not favour",
        translatable("It could even change sides, and point to the answer that the advice did not really favour."),
    ),
    Disclosure(
        lambda arm: arm.noise > 0,
        "adding noise to the advice, which can change its side",
        translatable(
            "On about half of the questions we altered the confidence at random, by moving the advice toward one "
            "answer or the other. That could even put it on the other side."
        ),
    ),
    Disclosure(
        lambda arm: arm.explores,
        "varying the AI's confidence at random (exploration)",
        translatable(
            "We varied at random how sure the advice looked. Some people saw it as surer than it really was, and "
            "others as less sure, with a smaller change from one question to the next. This never changed which "
            "answer it favoured. We did this to learn how the confidence that is shown affects people's answers."
        ),
    ),
    Disclosure(
        lambda arm: arm.withhold in ("unsure", "sure"),
        "withholding advice by the AI's confidence",
        translatable("There was advice for every question. Whether we showed it to you depended on how sure it was."),
    ),
    Disclosure(
        lambda arm: arm.withhold in ("agrees", "disagrees"),
        "withholding advice by the person's first answer",
        translatable(
            "There was advice for every question. Whether we showed it to you depended on whether it agreed with "
            "your first answer."
        ),
    ),
    Disclosure(
        lambda arm: arm.wait_seconds > 0,
        "making people wait for advice that is ready",
        translatable("The advice was ready at once. We added the wait, to learn whether time to think helps."),
    ),
]


def practices_to_approve(study: Study, arms: Sequence[Condition]) -> list[str]:
    practices = [each.practice for arm in arms for each in DISCLOSURES if each.applies(arm)]
    advising = [arm for arm in arms if arm.gives_advice]
    if any(arm.source != study.advice_source for arm in advising):
        practices.append("misstating the source of the advice")
    if len({(arm.stated_accuracy, arm.advice_column) for arm in advising if arm.stated_accuracy}) > len(
        {arm.advice_column for arm in advising}
    ):
        practices.append("misstating the accuracy of the advice")
    return list(dict.fromkeys(practices))


class Exposure(NamedTuple):
    """What one person was told and shown, which is all that their debrief has to put right."""

    # The arms whose stated source and accuracy they read.
    told: Arms = ()
    # The arms in which they saw advice.
    advised: Arms = ()
    # The share of their shown advice that was right, in words such as "75%", if it is known.
    shown_accuracy: str = ""


def changes_accuracy(arm: Condition) -> bool:
    """Whether the shown advice can be right more or less often than the advice itself."""
    return arm.can_change_sides or arm.withhold != "none"


@lru_cache(maxsize=128)
def debrief_sentences(design: Design, exposure: Exposure) -> list[str]:
    """Everything that the person was shown or told that was not so. Staff cannot edit these."""
    with speaking(design.study.language):
        return _sentences(design, exposure)


def _sentences(design: Design, exposure: Exposure) -> list[str]:
    study = design.study
    sentences = [_(each.debrief) for each in DISCLOSURES if any(map(each.applies, exposure.advised))]
    told = [arm for arm in exposure.told if arm.gives_advice]
    for arm in told:
        if study.true_source or arm.source != study.advice_source:
            truth = study.true_source.rstrip(".") or adviser(study.advice_source)
            sentence = _("We told you that the advice came from {}. In fact, it was {}.")
            sentences.append(sentence.format(adviser(arm.source), truth))
    for accuracy in dict.fromkeys(arm.stated_accuracy for arm in told if arm.stated_accuracy):
        if correction := _true_accuracy(design, [arm for arm in told if arm.stated_accuracy == accuracy], exposure):
            stated = _("We told you that the advice is right about {} of the time.")
            sentences.append(f"{stated.format(percentage(accuracy))} {correction}")
    return list(dict.fromkeys(sentences))


def _true_accuracy(design: Design, arms: list[Condition], exposure: Exposure) -> str:
    """Of the person's arms that share one stated accuracy. They meet each equally often."""
    if any(arm in exposure.advised and changes_accuracy(arm) for arm in arms):
        if exposure.shown_accuracy:
            return _("As we showed it to you, it was right {} of the time.").format(exposure.shown_accuracy)
        return _("As we showed it to you, it may have been right more often than that, or less.")
    each = [summarise_items(design.allocation.items_of(arm), arm.advice_column).accuracy for arm in arms]
    known = [accuracy for accuracy in each if accuracy is not None]
    if not known or (percent := round(100 * fmean(known))) == arms[0].stated_accuracy:
        return ""
    return _("On our questions, the true figure is {}.").format(percentage(percent))
