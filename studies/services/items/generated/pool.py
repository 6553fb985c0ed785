"""A pool of generated items that suits a study's answer format, blocks and arms."""

from collections.abc import Iterator, Sequence
from random import Random

from analysis.errors import InputError
from studies.models import Arm, Item, Study
from studies.models.conditions import ADVICE_COLUMN, EXPLANATION_COLUMNS, Explanation, explanation_kind
from studies.models.design import GENERATED_MARK, ItemRole, StimulusKind
from studies.protocol.allocation import Pool
from studies.protocol.checks.shortfalls import allocation_of
from studies.protocol.conditions.condition import Condition
from studies.protocol.plan import Plan
from studies.services.access import Visitor
from studies.services.changes import changing
from studies.services.items.editing import delete_items
from studies.services.items.generated import puzzles, simulated_ai, sums
from studies.services.items.kept_back import choose_kept_back

# In each pool of a preview.
PREVIEW_ITEMS, TRAINING_ITEMS = 32, 8
STIMULUS_FOR = {
    Explanation.HIGHLIGHTS.value: StimulusKind.TEXT,
    Explanation.IMPORTANCE.value: StimulusKind.FIELDS,
    Explanation.IMAGE.value: StimulusKind.IMAGE,
}


def add_generated_items(study: Study, user: Visitor | None, count: int = PREVIEW_ITEMS) -> None:
    """They replace earlier generated items, and never the lab's own."""
    with changing(study, user, "Added generated items") as current:
        if not all(item.is_generated for item in current.items.only("study", "extra")):
            raise InputError("The study has items of its own, so none were generated.")
        delete_items(current)
        Item.objects.bulk_create(generated_items(current, list(current.arms.all()), count))
        choose_kept_back(current)


def generated_items(study: Study, arms: Sequence[Arm], count: int) -> Iterator[Item]:
    """They are not saved, but any images are stored."""
    allocation, rng = allocation_of(study, arms, []), Random(1)
    plan, arms_of = (
        allocation.plan,
        {Pool(ItemRole.TEST.value, ""): list(allocation.arms)} if not allocation.arms else {},
    )
    for slot in (slot for first in allocation.arms for slot in allocation.slots(first)):
        arms_of.setdefault(slot.pool, []).append(slot.arm)
    sizes = {pool: TRAINING_ITEMS if pool.role == ItemRole.TRAINING else count for pool in arms_of}
    for role, size in (
        (ItemRole.PRACTICE, 1),
        (ItemRole.ATTENTION, sum(each.attention_trials for each in plan.blocks)),
    ):
        arms_of[Pool(role.value, "")], sizes[Pool(role.value, "")] = list(allocation.arms), size
    for pool, size in sizes.items():
        for number, item in enumerate(_pool(plan, arms_of[pool], size, rng), start=1):
            item.study, item.role, item.group, item.extra = study, pool.role, pool.group, {GENERATED_MARK: "yes"}
            item.name = "-".join(filter(None, ["generated", pool.role, pool.group, str(number)]))
            yield _as_attention_check(item) if pool.role == ItemRole.ATTENTION else item


def _pool(plan: Plan, arms: list[Condition], size: int, rng: Random) -> list[Item]:
    explained = {arm.explained_by: arm.advice_column for arm in arms if arm.explained_by}
    needed = [STIMULUS_FOR[kind] for kind in map(explanation_kind, explained) if kind in STIMULUS_FOR]
    kinds = (
        [min(needed, key=lambda kind: kind == StimulusKind.IMAGE)]
        if needed
        else [StimulusKind.FIELDS, StimulusKind.TEXT]
    )
    columns = [ADVICE_COLUMN, *sorted({arm.advice_column for arm in arms} - {"", ADVICE_COLUMN})]
    items = [_unadvised(plan, kinds[n % len(kinds)], (n + 0.5) / size, rng) for n in range(size)]
    for column in columns:
        _advise(items, column, plan, rng)
    # Those that cost nothing are always there, so that an editor can try them.
    usual = {column: "" for kind, column in EXPLANATION_COLUMNS.items() if kind != Explanation.IMAGE}
    for item in items:
        for column, advice_column in (usual | explained).items():
            if given := simulated_ai.explain(item, explanation_kind(column), item.advice_in(advice_column), rng):
                item.explanations[column] = given
    return items


def _unadvised(plan: Plan, kind: str, hardness: float, rng: Random) -> Item:
    match plan.answer_format:
        case "choice":
            return sums.choice_item(kind, rng)
        case "estimate":
            return sums.estimate_item(plan.estimate, kind, rng)
    return puzzles.as_item(puzzles.puzzle(kind, hardness, rng), label=rng.randrange(2))


def _advise(items: list[Item], column: str, plan: Plan, rng: Random) -> None:
    toward_truth = simulated_ai.advice_toward_truth(len(items))
    if column != ADVICE_COLUMN:
        rng.shuffle(toward_truth)
    for item, signed in zip(items, toward_truth, strict=True):
        if plan.answer_format == "choice":
            item.other_advice[column] = simulated_ai.choice_advice(item, rng)
        elif plan.answer_format == "estimate":
            item.other_advice[column] = simulated_ai.estimate_advice(item, plan.estimate, rng)
        elif column == ADVICE_COLUMN:
            item.advice = signed if item.label else -signed
        else:
            item.other_advice[column] = signed if item.label else -signed


def _as_attention_check(item: Item) -> Item:
    item.question, item.kind, item.fields, item.explanations = "Are you reading these?", StimulusKind.TEXT, [], {}
    item.text = f"To show that you are, please answer: {item.right_answer}"
    return item
