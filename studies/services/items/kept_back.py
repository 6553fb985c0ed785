"""Items that a study never shows, so that its validation study can test a policy on items that did not choose it."""

from collections import Counter, defaultdict
from secrets import SystemRandom

from django.db.models import QuerySet

from studies.models import Arm, Item, Participant, Study, Trial
from studies.models.design import ItemRole
from studies.protocol.checks.shortfalls import allocation_of

# The settings that decide how many items are kept back.
KEPT_BACK_SETTINGS = {"kept_back_share", "trials_per_participant", "advice_source", "protocol"}
KEYS_IN_A_QUERY = 900


def spare_items(study: Study) -> dict[frozenset[str], int]:
    """For each set of groups that trials are drawn from, how many of its items one person's trials do not need."""
    groups = study.items.filter(role=ItemRole.TEST).values_list("group", flat=True)
    items = [Item(group=group) for group in groups]
    allocation = allocation_of(study, list(study.arms.all()) or [Arm()], items)
    spare: dict[frozenset[str], int] = {}
    for first in allocation.arms:
        slots = allocation.slots(first)
        arms_in = Counter(slot.block.name for slot in slots)
        for pool, pooled in allocation.pools(first).items():
            blocks = [slot.block for slot in slots if slot.pool == pool]
            needed = sum(max((allocation.wanted_in(block) or 0) // arms_in[block.name], 1) for block in blocks)
            key = frozenset(item.group for item in pooled)
            spare[key] = min(spare.get(key, len(pooled)), max(len(pooled) - needed, 0))
    # A norming study has to norm them all.
    return spare if study.gives_advice else {frozenset(groups): 0}


def choose_kept_back(study: Study) -> None:
    """Keep back the study's share of each group of items. As few as possible change, and those are chosen at random.

    Call this inside `changing`, after any change to the items, the arms or `KEPT_BACK_SETTINGS`.
    """
    rows = list(study.items.filter(role=ItemRole.TEST).values_list("pk", "group", "is_kept_back"))
    before = {key for key, _, is_kept in rows if is_kept}
    if not study.kept_back_share and not before:
        return
    SystemRandom().shuffle(rows)
    spare, wanted, chosen = spare_items(study), round(study.kept_back_share * len(rows)), set[int]()
    for key, group in _in_turn(rows, study.kept_back_share):
        pools = [groups for groups in spare if group in groups]
        if len(chosen) < wanted and all(spare[groups] for groups in pools):
            chosen.add(key)
            spare |= {groups: spare[groups] - 1 for groups in pools}
    for keys, keep in ((list(chosen - before), True), (list(before - chosen), False)):
        for start in range(0, len(keys), KEYS_IN_A_QUERY):
            Item.objects.filter(pk__in=keys[start : start + KEYS_IN_A_QUERY]).update(is_kept_back=keep)


def _in_turn(rows: list[tuple[int, str, bool]], share: float) -> list[tuple[int, str]]:
    """Each group's share of its items, rounded up. Those that the rounding adds come last."""
    by_group = defaultdict(list)
    for key, group, is_kept in sorted(rows, key=lambda row: not row[2]):
        by_group[group].append((key, is_kept))
    turns = [
        ((place + 0.5) / len(members), not is_kept, key, group)
        for group, members in by_group.items()
        for place, (key, is_kept) in enumerate(members)
        if place < share * len(members)
    ]
    return [(key, group) for *_, key, group in sorted(turns, key=lambda turn: turn[:2])]


def kept_back_items(study: Study) -> QuerySet[Item]:
    """The items that took no part in the study's analysis. One that a pooled study has shown is not among them."""
    pooled = Participant.objects.counted().filter(study__in=study.pooled_with.all())
    return study.items.filter(is_kept_back=True).exclude(
        name__in=Trial.objects.filter(participant__in=pooled).values("item")
    )


def count_kept_back(study: Study) -> int:
    return kept_back_items(study).count()
