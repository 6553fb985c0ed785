"""What a study's arms and blocks did, as an analysis is told it."""

import textwrap
from typing import Any

from analysis.records import context
from analysis.report.numbers import counted, listed
from studies.models import Arm, Study
from studies.models.conditions import FeedbackTiming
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
# These are described even where they are as usual. The report itself describes noise, from the trials.
ALWAYS_DESCRIBED, NEVER_DESCRIBED = ("Advice", "Confidence shown", "Stated source"), ("Noise",)
LONGEST_TEXT = 200
VARIED = {
    "between": "Each participant was in one arm.",
    "by_block": "A participant's arm changed from block to block, in a counterbalanced order.",
    "by_trial": "A participant's arm changed from trial to trial.",
}


def presentation(arm: Arm) -> dict[str, Any]:
    return {name: getattr(arm, name) for name in PRESENTATION_FIELDS}


def conditions_of(pool: list[Study]) -> dict[str, context.Condition]:
    """By the arm's name. Imported arms have none, and neither does a name that means two things in the pool."""
    arms = Arm.objects.filter(study__in=pool, policy__isnull=False).select_related("study")
    found: dict[str, list[context.Condition]] = {}
    for arm in arms:
        found.setdefault(arm.name, []).append(_condition(arm))
    return {
        name: each[0]
        if all(other == each[0] for other in each)
        else context.Condition(feedback=any(c.feedback for c in each))
        for name, each in found.items()
    }


def design_of(study: Study) -> str:
    """The blocks, and how the arms varied. Empty for a study that only holds imported trials."""
    arms = study.arms.filter(policy__isnull=False).count()
    if not arms:
        return ""
    protocol = parse_protocol(study.protocol)
    sentences = [VARIED[protocol.conditions_vary]] if arms > 1 else []
    if protocol.conditions_vary != "between" and protocol.between_factors:
        sentences.append(f"They kept one level of {listed(protocol.between_factors)} throughout.")
    blocks = list(map(_block, protocol.blocks))
    if len(blocks) > 1:
        sentences.append(f"There were {counted(len(blocks), 'block')} of trials: {'; '.join(blocks)}.")
    elif protocol.blocks[0].feedback not in ("", FeedbackTiming.NONE):
        sentences.append(f"Everyone had feedback after each {protocol.blocks[0].feedback}.")
    return " ".join(sentences)


def _condition(arm: Arm) -> context.Condition:
    condition, usual = Condition.of(arm, arm.study), Arm(study=arm.study, states_accuracy=False)
    as_usual = Condition.of(usual, arm.study).describe()
    aspects = [
        f"{aspect}: {textwrap.shorten(words, LONGEST_TEXT, placeholder='…').rstrip('.')}."
        for aspect, words in condition.describe().items()
        if aspect not in NEVER_DESCRIBED and (aspect in ALWAYS_DESCRIBED or words != as_usual.get(aspect))
    ]
    # Empty for a plain arm, so that it can be pooled with imported trials.
    plain = presentation(Arm())
    unusual = {name: value for name, value in presentation(arm).items() if value != plain[name]}
    # Training without advice is the same in every arm, so its feedback lets no arm affect a first answer.
    blocks = [
        block for block in parse_protocol(arm.study.protocol).blocks if block.gives_advice or not block.is_training
    ]
    return context.Condition(
        description=" ".join(aspects),
        adviser=arm.advice_column,
        presentation=repr(unusual) if unusual else "",
        feedback=arm.feedback != FeedbackTiming.NONE
        or any(block.feedback not in ("", FeedbackTiming.NONE) for block in blocks),
    )


def _block(block: Block) -> str:
    traits = [
        "for training, and not analysed" if block.is_training else "",
        "" if block.gives_advice else "without advice",
        {"": "", "none": "without feedback"}.get(block.feedback, f"with feedback after each {block.feedback}"),
    ]
    return ", ".join(filter(None, [f"“{block.name}”", *traits]))
