"""What a study's arms and blocks did, as an analysis is told it."""

import textwrap
from typing import Any

from analysis.records import context
from analysis.report.numbers import listed
from studies.models import Arm, Study
from studies.models.conditions import FeedbackTiming, Timing
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Block
from studies.protocol.spec import parse_protocol
from studies.services.design.study_settings import ARM_FIELDS

# An arm's fields other than its place in the study and the re-shaping of its advice.
PRESENTATION_FIELDS = [
    name
    for name in ARM_FIELDS
    if name not in ("name", "weight", "is_baseline", "levels", "policy", "noise", "explores")
]
ALWAYS_DESCRIBED = ("Advice", "Confidence shown")
STAFFS_OWN_WORDS = ("Also told", "Items", "Advice column")
LONGEST_TEXT = 200
VARIED = {
    "between": "Each participant was in one arm.",
    "by_block": "A participant's arm changed from block to block, in a counterbalanced order.",
    "by_trial": "A participant's arm changed from trial to trial.",
}


def presentation(arm: Arm) -> dict[str, Any]:
    return {name: getattr(arm, name) for name in PRESENTATION_FIELDS}


def conditions_of(pool: list[Study]) -> dict[str, context.Condition]:
    """By the arm's name. Imported arms have none. A name that means two things in the pool is not described."""
    arms = _arms(pool)
    differing = _aspects(arms)[1]
    found: dict[str, list[context.Condition]] = {}
    for arm in arms:
        found.setdefault(arm.name, []).append(_condition(arm, differing))
    return {
        name: first
        if all(each == first for each in rest)
        else context.Condition(feedback=any(each.feedback for each in (first, *rest)))
        for name, (first, *rest) in found.items()
    }


def design_of(study: Study, pool: list[Study]) -> str:
    """The blocks, how the arms varied, and what they share. Empty for a study that only holds imported trials."""
    arms = _arms(pool)
    own = [arm for arm in arms if arm.study == study]
    if not own:
        return ""
    protocol = parse_protocol(study.protocol)
    sentences = [VARIED[protocol.conditions_vary]] if len(own) > 1 else []
    if protocol.conditions_vary != "between" and protocol.between_factors:
        sentences.append(f"They kept one level of {listed(protocol.between_factors)} throughout.")
    blocks = list(map(_block, protocol.blocks))
    if len(blocks) > 1:
        sentences.append(f"There were {len(blocks)} blocks of trials: {listed(blocks)}.")
    elif protocol.blocks[0].feedback not in ("", FeedbackTiming.NONE):
        sentences.append(f"Everyone had feedback after each {protocol.blocks[0].feedback}.")
    shared = _aspects(arms)[0]
    if study.answer_format != "slider":
        # The advice may have had no confidence to show.
        shared.pop("Confidence shown", None)
    if shared:
        lead = "The arms shared these settings, where they apply." if len(own) > 1 else "The settings were these."
        sentences.append(f"{lead} {_in_words(shared)}")
    return " ".join(sentences)


def _arms(pool: list[Study]) -> list[Arm]:
    return list(Arm.objects.filter(study__in=pool, policy__isnull=False).select_related("study"))


def _aspects(arms: list[Arm]) -> tuple[dict[str, str], set[str]]:
    """What the arms share that is worth saying, and the names of the aspects in which they differ."""
    values: dict[str, set[str]] = {}
    for arm in arms:
        for aspect, words in Condition.of(arm, arm.study).describe().items():
            values.setdefault(aspect, set()).add(words)
    usual = Condition("", timing=Timing.AFTER.value).describe()
    shared = {aspect: min(words) for aspect, words in values.items() if len(words) == 1}
    told = {
        aspect: words for aspect, words in shared.items() if aspect in ALWAYS_DESCRIBED or words != usual.get(aspect)
    }
    return told, values.keys() - shared.keys()


def _in_words(aspects: dict[str, str]) -> str:
    def sentence(aspect: str, words: str) -> str:
        short = textwrap.shorten(words, LONGEST_TEXT, placeholder="…")
        if aspect in STAFFS_OWN_WORDS:
            return f"{aspect}: {short.rstrip('.')}."
        return f"{aspect}: {short[:1].lower()}{short[1:]}."

    # The report describes noise itself, from the trials.
    return " ".join(sentence(aspect, words) for aspect, words in aspects.items() if aspect != "Noise")


def _condition(arm: Arm, differing: set[str]) -> context.Condition:
    described = Condition.of(arm, arm.study).describe()
    # Empty for a plain arm, so that it can be pooled with imported trials.
    plain = presentation(Arm())
    unusual = {name: value for name, value in presentation(arm).items() if value != plain[name]}
    return context.Condition(
        description=_in_words({aspect: words for aspect, words in described.items() if aspect in differing}),
        adviser=arm.advice_column,
        presentation=repr(unusual) if unusual else "",
        feedback=parse_protocol(arm.study.protocol).has_feedback(arm.feedback),
    )


def _block(block: Block) -> str:
    traits = [
        "training, not analysed" if block.is_training else "",
        "" if block.gives_advice else "without advice",
        {"": "", "none": "without feedback"}.get(block.feedback, f"with feedback after each {block.feedback}"),
    ]
    return f"“{block.name}”" + (f" ({', '.join(filter(None, traits))})" if any(traits) else "")
