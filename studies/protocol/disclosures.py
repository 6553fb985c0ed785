"""What a study must own up to. The checklist asks for ethics approval of it, and the debrief tells participants."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from studies.protocol.compiled import Condition, Design, adviser
from studies.protocol.item_summary import summarise_items


@dataclass(frozen=True)
class Disclosure:
    applies: Callable[[Condition], bool]
    # Completes "Ethics approval for ..." in the checklist.
    practice: str
    debrief: str | Promise


@lru_cache(maxsize=128)
def can_change_sides(arm: Condition) -> bool:
    """Whether the shown advice can be right more or less often than the advice itself."""
    return arm.noise > 0 or arm.policy.changes_sides


DISCLOSURES = [
    Disclosure(
        lambda arm: arm.policy.alters_confidence,
        "altering the AI's confidence",
        gettext_lazy(
            "We altered the confidence of the advice that you saw. The marker did not always show how sure the "
            "advice really was: it could look surer, or less sure. We did this to learn which way of showing "
            "advice helps people most."
        ),
    ),
    Disclosure(
        lambda arm: arm.policy.needs_first_answer,
        "altering the AI's confidence",
        gettext_lazy("Where the marker appeared also depended on your own first answer."),
    ),
    Disclosure(
        lambda arm: arm.policy.changes_sides,
        "showing the advice on the side that the AI did not favour",
        gettext_lazy("The marker could even change sides, and point to the answer that the advice did not favour."),
    ),
    Disclosure(
        lambda arm: arm.noise > 0,
        "adding noise to the advice, which can change its side",
        gettext_lazy(
            "On about half of the questions we altered the confidence at random, by moving the marker left or "
            "right. That could even put it on the other side."
        ),
    ),
    Disclosure(
        lambda arm: arm.explores,
        "varying the AI's confidence at random (exploration)",
        gettext_lazy(
            "We varied at random how sure the advice looked. Some people saw it as surer than it really was, and "
            "others as less sure, with a smaller change from one question to the next. This never changed which "
            "answer it favoured. We did this to learn how the confidence that is shown affects people's answers."
        ),
    ),
]


def practices_to_approve(arms: Iterable[Condition]) -> list[str]:
    return list(dict.fromkeys(each.practice for arm in arms for each in DISCLOSURES if each.applies(arm)))


class Exposure(NamedTuple):
    """What one person was told and shown, which is all that their debrief has to put right."""

    # Whether they read the stated source and accuracy.
    was_told: bool = True
    # Their arm, if they saw any advice in it.
    arm: Condition | None = None
    # The share of their shown advice that was right, in words such as "75%", if it is known.
    shown_accuracy: str = ""


@lru_cache(maxsize=128)
def debrief_sentences(design: Design, exposure: Exposure) -> list[str]:
    """Everything that the person was shown or told that was not so. Staff cannot edit these."""
    study, arm = design.study, exposure.arm
    if not study.gives_advice:
        return []
    sentences = [str(each.debrief) for each in DISCLOSURES if arm and each.applies(arm)]
    if not exposure.was_told:
        return sentences
    if study.true_source:
        sentence = _("We told you that the advice came from {}. In fact, it was {}.")
        sentences.append(sentence.format(adviser(study), study.true_source.rstrip(".")))
    if correction := _true_accuracy(design, exposure):
        told = _("We told you that the advice is right about {} of the time.").format(f"{study.stated_accuracy}%")
        sentences.append(f"{told} {correction}")
    return sentences


def _true_accuracy(design: Design, exposure: Exposure) -> str:
    if exposure.arm and can_change_sides(exposure.arm):
        if exposure.shown_accuracy:
            return _("As we showed it to you, it was right {} of the time.").format(exposure.shown_accuracy)
        return _("As we showed it to you, it may have been right more often than that, or less.")
    accuracy = summarise_items(shown.item for shown in design.items.values()).accuracy
    if accuracy is None or round(100 * accuracy) == design.study.stated_accuracy:
        return ""
    return _("On our questions, the true figure is {}.").format(f"{accuracy:.0%}")
