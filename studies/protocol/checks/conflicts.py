"""Combinations of settings that make no sense, each with the reason. A change that leads to one is refused.

A design that is only unfinished can be saved. `shortfalls` says what it lacks.
"""

from collections.abc import Iterator, Sequence

from studies.models import Arm, Study
from studies.models.conditions import (
    ADVICE_COLUMN,
    EXPLANATION_COLUMNS,
    Display,
    Explanation,
    FeedbackTiming,
    Timing,
    Withhold,
    explanation_kind,
)
from studies.models.study import BonusRule
from studies.protocol.bonus import rule_in_force
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Plan
from studies.protocol.spec import parse_protocol
from studies.protocol.wording.texts import unknown_placeholders

MAX_ARMS = 36
MAX_FACTORS = 3
MAX_WORD_BANDS = 10
MAX_BAND_WORDS = 60


def conflicts(study: Study, arms: Sequence[Arm]) -> list[str]:
    """Takes the study and all its arms as they would be after a change, each valid by itself."""
    plan, arms = parse_protocol(study.protocol), [arm for arm in arms if arm.policy]
    found = [f"A study can have {MAX_ARMS} arms."] * (len(arms) > MAX_ARMS) + list(_in_the_study(study, plan))
    for arm in arms:
        causes = list(_malformed(arm))
        if not causes and study.gives_advice:
            condition = Condition.of(arm, study)
            causes = [*_in_the_arm(arm, condition, study), *_with_the_format(condition, plan)]
            causes += _with_the_blocks(condition, plan)
        found += [
            f"The arm \N{LEFT DOUBLE QUOTATION MARK}{arm}\N{RIGHT DOUBLE QUOTATION MARK} {each}." for each in causes
        ]
    return found


def _in_the_study(study: Study, plan: Plan) -> Iterator[str]:
    if rule_in_force(study) == BonusRule.PROPER and not _asks_confidence(plan):
        yield "The proper scoring rule scores confidence, which this study does not ask for. Choose another bonus rule."
    for block in plan.blocks:
        if unknown := unknown_placeholders(block.instructions):
            yield f"The instructions of the block {block.name!r} have {{{unknown[0]}}}, which is not a placeholder."
        if plan.conditions_vary != "between" and not (block.gives_advice or block.is_training):
            yield (
                f"The block {block.name!r} has no advice, so it would belong to none of the conditions that each "
                "person meets. Make it a training block, or add an arm in which advice never comes."
            )


def _malformed(arm: Arm) -> Iterator[str]:
    starts = [start for start, _ in arm.word_bands]
    if len(starts) == 1 or len(starts) > MAX_WORD_BANDS:
        yield f"needs from 2 to {MAX_WORD_BANDS} bands of words"
    if starts != sorted(set(starts)) or not all(0 <= start <= 100 for start in starts):
        yield "needs bands of words that begin at rising percentages, from 0 to 100"
    if not all(0 < len(words.strip()) <= MAX_BAND_WORDS for _, words in arm.word_bands):
        yield f"needs words for each band, of up to {MAX_BAND_WORDS} characters"
    if arm.explained_by and explanation_kind(arm.explained_by) != arm.explanation:
        yield f"needs an explanation column whose name begins with {EXPLANATION_COLUMNS[arm.explanation]!r}"
    if not f"{arm.advice_column or ADVICE_COLUMN}_".startswith(f"{ADVICE_COLUMN}_"):
        yield f"needs an advice column whose name begins with {ADVICE_COLUMN!r}"
    if unknown := unknown_placeholders(arm.note):
        yield f"tells people {{{unknown[0]}}}, which is not a placeholder"
    if len(arm.levels) > MAX_FACTORS:
        yield f"can have levels of {MAX_FACTORS} factors at most"


def _in_the_arm(arm: Arm, condition: Condition, study: Study) -> Iterator[str]:
    if arm.timing == Timing.NEVER and (arm.explanation != Explanation.NONE or arm.withhold != Withhold.NONE):
        yield "gives no advice, so there is none to explain or to withhold"
    if arm.timing == Timing.TOGETHER:
        lacks = "shows the advice together with the question, so there is no first answer for {}"
        if rule_in_force(study) == BonusRule.FIRST_ANSWER:
            yield lacks.format("the bonus to score. Choose another bonus rule in the settings first")
        if arm.withhold in (Withhold.AGREES, Withhold.DISAGREES):
            yield lacks.format("the advice to agree with")
        if condition.policy.needs_first_answer:
            yield lacks.format("its policy to use")
    if condition.display == Display.NONE and condition.alters_confidence:
        yield "shows no confidence, so a policy, noise or exploration would have nothing to change"
    if condition.explained_by and condition.can_change_sides:
        yield "can move the advice to the other side, which its explanation would then contradict"
    if condition.options_shown > 1 and condition.alters_confidence:
        yield "shows several options, whose probabilities would no longer add up once one was re-shaped"


def _with_the_format(arm: Condition, plan: Plan) -> Iterator[str]:
    if arm.options_shown > 1 and plan.answer_format != "choice":
        yield "shows several options, which needs a choice as the answer format"
    if arm.policy.needs_first_answer and not _asks_confidence(plan):
        yield "has a policy that uses the person's confidence, which this study does not ask for"
    if plan.answer_format == "estimate":
        if arm.alters_confidence or arm.withhold != Withhold.NONE:
            yield "alters or withholds advice by its confidence or its side, and an estimate has neither"
        if arm.display not in (Display.MARKER, Display.NONE):
            yield "shows a confidence, which an estimate lacks. Choose the marker, with its interval, or no confidence"


def _with_the_blocks(arm: Condition, plan: Plan) -> Iterator[str]:
    if arm.item_group and any(block.item_group and not block.is_training for block in plan.blocks):
        yield "has a group of items, and so has a block. Give groups to the arms or to the blocks"
    if plan.conditions_vary == "by_trial" and arm.feedback == FeedbackTiming.BLOCK:
        yield "gives feedback after each block, but a block holds every arm. Set the feedback on the blocks instead"
    if plan.conditions_vary != "between" and arm.explores:
        yield "explores, which needs each person to stay in one arm"


def _asks_confidence(plan: Plan) -> bool:
    return plan.answer_format == "slider" or (plan.answer_format == "choice" and plan.choice.confidence != "none")
