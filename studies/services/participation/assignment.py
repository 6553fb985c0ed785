"""Random assignment to an arm and a hand of items, balanced over those who have finished or are still active."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import Count

from studies.protocol.run import Run
from studies.services.participation.places import hold_places, place_holders


def draw_arm(weights: dict[int, int], counts: dict[int, int]) -> int:
    """Permuted-block randomisation: draw one of the unfilled places in the earliest block that has any."""
    unit = math.gcd(*weights.values())
    seats = {arm: weight // unit for arm, weight in weights.items()}
    block = 1 + min(counts.get(arm, 0) // size for arm, size in seats.items())
    return secrets.choice([arm for arm, size in seats.items() for _ in range(block * size - counts.get(arm, 0))])


@contextmanager
def drawing_assignment(run: Run) -> Iterator[dict[str, Any]]:
    """Draw the columns of the participant's assignment. Store them inside the block, while the counts still hold."""
    design = run.design
    weights = {pk: arm.weight for pk, arm in design.arms.items()}
    drawn: dict[str, Any] = {"seed": 1 + secrets.randbelow(2**63 - 1), "hand": None}
    if run.is_preview or (len(weights) == 1 and not design.deals_items):
        # Without a hand, the conditions that vary by trial would not be mixed.
        hand = 0 if design.allocation.vary == "by_trial" else None
        yield drawn | {"arm_id": run.arm_id or draw_arm(weights, {}), "hand": hand}
        return
    holders = place_holders(design.study)
    counts = holders.values_list("arm").annotate(Count("pk"))
    with transaction.atomic():
        hold_places(design.study)
        drawn["arm_id"] = draw_arm(weights, dict(counts))
        if design.deals_items:
            # Every arm is dealt the same hands in the same order, so the items that people see do not depend on
            # their arm. The hand of someone who has dropped out is dealt again.
            taken = set(holders.filter(arm=drawn["arm_id"]).values_list("hand", flat=True))
            drawn["hand"] = next(hand for hand in count() if hand not in taken)
        yield drawn
