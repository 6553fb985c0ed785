"""What a study must own up to. The checklist asks for ethics approval of it, and the debrief tells participants."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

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


@lru_cache(maxsize=128)
def debrief_sentences(design: Design, arm: Condition | None) -> list[str]:
    """Everything that someone in this arm was shown or told that was not so. Staff cannot edit these."""
    study = design.study
    if not study.gives_advice:
        return []
    sentences = [str(each.debrief) for each in DISCLOSURES if arm and each.applies(arm)]
    if study.true_source:
        sentence = _("We told you that the advice came from {}. In fact, it was {}.")
        sentences.append(sentence.format(adviser(study), study.true_source.rstrip(".")))
    accuracy = summarise_items(shown.item for shown in design.items.values()).accuracy
    if accuracy is not None and round(100 * accuracy) != study.stated_accuracy:
        sentence = _(
            "We told you that the advice is right about {} of the time. On our questions, the true figure is {}."
        )
        sentences.append(sentence.format(f"{study.stated_accuracy}%", f"{accuracy:.0%}"))
    return sentences
